//! Generates the Rust types of the `.proto` files, without `protoc`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=pampa");
    let files =
        ["pampa/client.proto", "pampa/feed.proto", "pampa/region.proto", "pampa/shard.proto"];
    tonic_prost_build::configure().bytes(".").compile_fds(protox::compile(files, ["."])?)?;
    Ok(())
}
