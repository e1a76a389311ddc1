//! What tests take from the machine: programs and ports.

use std::{
    env,
    fs::{self, File},
    io::{Write, stderr},
    net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket},
    path::{Path, PathBuf},
    process::Command,
    sync::{LazyLock, Mutex},
};

/// The top of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in the workspace")
}

/// The folder of the caller's build, such as `target/release`. Panics unless `pampa` is in it.
pub fn build_folder() -> PathBuf {
    let exe = env::current_exe().expect("the path of this program");
    let found = exe.ancestors().skip(1).take(2).find(|folder| folder.join("pampa").is_file());
    found.expect("there is no pampa binary: run `cargo build` first").into()
}

/// A folder that is made once for each build folder and shared by all tests.
/// `make` gets a path with nothing there yet, which also ends in `name`.
pub(crate) async fn kept(name: &str, make: impl AsyncFnOnce(&Path)) -> PathBuf {
    let all = build_folder().join("kept");
    let folder = all.join(name);
    if !folder.is_dir() {
        fs::create_dir_all(&all).expect("a folder for what tests share");
        let draft = tempfile::TempDir::new_in(&all).expect("a folder to work in");
        make(&draft.path().join(name)).await;
        // It fails if another test got there first.
        _ = fs::rename(draft.path().join(name), &folder);
        assert!(folder.is_dir(), "no folder {name} was made");
    }
    folder
}

/// The `pampa` of the same build as the caller. Panics if it is missing, or older than its source.
pub fn pampa_binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let binary = build_folder().join("pampa");
        // Cargo does not build one package's binary for another's tests.
        let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
        let sources = fs::read_to_string(binary.with_extension("d")).unwrap_or_default();
        let newer = sources.split_whitespace().find(|s| modified(s.as_ref()) > modified(&binary));
        assert!(newer.is_none(), "pampa is older than {newer:?}: run `cargo build` first");
        binary
    });
    &BINARY
}

/// A command for [`pampa_binary`] that takes no setting from the caller's environment.
pub fn pampa() -> Command {
    without_settings(pampa_binary())
}

/// A command without the caller's settings for Pampa, and without what cargo tells a test about
/// its package, which would make a nested cargo run build scripts again.
pub fn without_settings(program: &Path) -> Command {
    const PREFIXES: [&str; 5] = ["PAMPA_", "OTEL_", "CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let is_setting = PREFIXES.iter().any(|it| name.to_string_lossy().starts_with(it));
        if is_setting && name != "PAMPA_LOG" {
            command.env_remove(name);
        }
    }
    command
}

/// Finds an installed program, also where Debian keeps it off the `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = versions.map(|version| version.path().join("bin")).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders.push("/usr/sbin".into());
    folders.into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

pub(crate) fn required(name: &str) -> PathBuf {
    program(name).unwrap_or_else(|| panic!("{name} is not installed: scripts/test installs it"))
}

/// Says that the calling test cannot run here. With `CI=true` that is a failure.
pub fn skip(why: &str) {
    let line = format!("{}: {why}\n", std::thread::current().name().unwrap_or("a test"));
    assert!(!env::var("CI").is_ok_and(|ci| ci == "true"), "CI skips nothing. {line}");
    // Not `eprintln!`, which a passing test's harness would swallow.
    _ = write!(stderr(), "skipped {line}");
    if let Some(list) = env::var_os("PAMPA_SKIPPED") {
        let file = File::options().create(true).append(true).open(list);
        file.and_then(|mut file| file.write_all(line.as_bytes())).expect("noting a skipped test");
    }
}

/// A loopback address that nothing listens on, and that no running test has been given.
pub fn free_address() -> SocketAddr {
    // The UDP port of the same number is held as a claim that other test processes can see.
    static CLAIMS: Mutex<Vec<UdpSocket>> = Mutex::new(Vec::new());
    for _ in 0..1000 {
        // Below the ports of outgoing connections, which could take one while its server restarts.
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, rand::random_range(11_000..31_000)));
        if let Ok(claim) = UdpSocket::bind(address)
            && TcpListener::bind(address).is_ok()
        {
            CLAIMS.lock().expect("the claimed ports").push(claim);
            return address;
        }
    }
    panic!("there is no free port");
}
