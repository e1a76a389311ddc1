fn main() {
    // `rust-embed` does not notice a new file.
    println!("cargo::rerun-if-changed=content");
    println!("cargo::rerun-if-changed=valley");
}
