//! The browser client is embedded, and cargo cannot see by itself that it has gained a file.

fn main() {
    println!("cargo:rerun-if-changed=../clients/web/static");
}
