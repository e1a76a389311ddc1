//! What tests take from the machine: programs, ports and its cores.

use std::{
    cell::RefCell,
    env,
    fs::{self, File},
    io::{Write, stderr},
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::{Path, PathBuf},
    process::Command,
    sync::{
        Arc, LazyLock, Weak,
        atomic::{AtomicU32, Ordering},
    },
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

pub(crate) fn without_settings(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    for (name, _) in env::vars_os() {
        let is_setting =
            ["PAMPA_", "OTEL_"].iter().any(|it| name.to_string_lossy().starts_with(it));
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

/// A loopback address that nothing listens on, and that this process has not been given before.
pub fn free_address() -> SocketAddr {
    // Below the ports of outgoing connections, which could take one while its server restarts.
    static NEXT: LazyLock<AtomicU32> = LazyLock::new(|| rand::random_range(0..20_000).into());
    std::iter::repeat_with(|| 11_000 + NEXT.fetch_add(1, Ordering::Relaxed) % 20_000)
        .map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port as u16)))
        .take(1000)
        .find(|address| TcpListener::bind(address).is_ok())
        .expect("a free port")
}

/// The right to load the machine. One test of a checkout has it at a time, whatever runs them.
#[derive(Clone, Debug)]
pub struct Turn {
    _lock: Arc<File>,
}

impl Turn {
    /// Blocks until no other test has the turn. The thread that has it may take it again.
    pub fn take() -> Self {
        thread_local!(static HELD: RefCell<Weak<File>> = const { RefCell::new(Weak::new()) });
        let lock = HELD.with_borrow(Weak::upgrade).unwrap_or_else(|| {
            let file = File::create(build_folder().join("pampa-tests.lock"));
            let file = file.expect("making the lock file");
            file.lock().expect("taking the lock");
            Arc::new(file)
        });
        HELD.set(Arc::downgrade(&lock));
        Self { _lock: lock }
    }
}
