//! Cargo cannot see by itself that an embedded folder has gained a file.

fn main() {
    println!("cargo:rerun-if-changed=web/static");
    println!("cargo:rerun-if-changed=typescript/src");
}
