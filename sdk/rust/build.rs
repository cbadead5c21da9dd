use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    // A bot's own folder has a copy of the protocol. The starter in the arena's repository has none.
    let folder = ["proto", "../../proto"]
        .into_iter()
        .find(|folder| Path::new(folder).join("arena.proto").exists())
        .ok_or("proto/arena.proto is missing: copy it from a folder made by `elevators new`")?;
    println!("cargo::rerun-if-changed={folder}/arena.proto");
    tonic_prost_build::configure()
        .build_server(false)
        .build_transport(false)
        .compile_fds(protox::compile(["arena.proto"], [folder])?)?;
    Ok(())
}
