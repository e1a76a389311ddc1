//! A child process whose output is kept, and that ends with its owner.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::Duration,
};

use nix::{
    sys::{
        signal::{Signal, kill},
        wait::{Id, WaitPidFlag, waitid},
    },
    unistd::Pid,
};
use tempfile::{Builder, NamedTempFile};

use crate::{PATIENCE, eventually};

const LINES_SHOWN: usize = 30;

/// Dropping it kills the process. If the test is failing, the log is kept and its end is printed.
#[derive(Debug)]
pub struct Process {
    name: String,
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn spawn(name: &str, command: &mut Command) -> Self {
        let file = |suffix| {
            let file = Builder::new().prefix(&format!("pampa-{name}-")).suffix(suffix).tempfile();
            file.expect("a file for the output")
        };
        let (stdout, stderr) = (file(".out"), file(".log"));
        let child = command
            .stdin(Stdio::null())
            .stdout(stdout.reopen().expect("the output file"))
            .stderr(stderr.reopen().expect("the log file"))
            .spawn()
            .unwrap_or_else(|error| panic!("starting {name}: {error}"));
        Self { name: name.into(), child, stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.status().is_none()
    }

    /// Does nothing once the process has ended, as its id may by then be another's.
    ///
    /// After SIGSTOP it waits until every thread has stopped. On a busy machine they run on for a while.
    pub fn signal(&mut self, signal: Signal) {
        if !self.is_running() {
            return;
        }
        let pid = Pid::from_raw(self.pid() as i32);
        kill(pid, signal).expect("signalling a child");
        if signal == Signal::SIGSTOP {
            let until = WaitPidFlag::WSTOPPED | WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT;
            waitid(Id::Pid(pid), until).expect("waiting for a child to stop");
        }
    }

    /// Sends SIGKILL, and waits until the process is gone.
    pub fn kill(&mut self) {
        self.signal(Signal::SIGKILL);
        _ = self.child.wait();
    }

    /// Sends SIGTERM, and panics unless the process then exits with success.
    pub async fn stop(&mut self) {
        self.signal(Signal::SIGTERM);
        self.succeed().await;
    }

    pub async fn wait(&mut self) -> ExitStatus {
        self.wait_at_most(PATIENCE).await
    }

    pub async fn wait_at_most(&mut self, limit: Duration) -> ExitStatus {
        let give_up = tokio::time::Instant::now() + limit;
        loop {
            if let Some(status) = self.status() {
                return status;
            }
            assert!(tokio::time::Instant::now() < give_up, "{} did not end", self.name);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Waits for the end, panics unless it is a success, and returns the standard output.
    pub async fn succeed(&mut self) -> String {
        let status = self.wait().await;
        assert!(status.success(), "{} ended with {status}\n{}", self.name, self.output());
        self.output()
    }

    /// Like [`Process::succeed`], for a command that was given `--json`.
    pub async fn json(&mut self) -> serde_json::Value {
        serde_json::from_str(&self.succeed().await).expect("one JSON object and nothing else")
    }

    /// Like [`Process::json`], but it does not wait for the end.
    pub async fn early_json(&mut self) -> serde_json::Value {
        self.wait_for("}\n").await;
        let read = async || serde_json::from_str(&self.output()).ok();
        eventually(&format!("{} to print JSON", self.name), read).await
    }

    /// Waits until standard output or the log holds `text`. Panics if the process ends first.
    pub async fn wait_for(&mut self, text: &str) {
        eventually(&format!("{} to say {text:?}", self.name), async || {
            let running = self.is_running();
            let said = self.log().contains(text) || self.output().contains(text);
            assert!(said || running, "{} ended without saying {text:?}", self.name);
            said.then_some(())
        })
        .await;
    }

    /// Standard output so far.
    pub fn output(&self) -> String {
        read(self.stdout.path())
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        read(self.stderr.path())
    }

    /// The memory that it holds now, in bytes, less its code, which the kernel may page out.
    pub fn resident(&self) -> u64 {
        self.memory("RssAnon:")
    }

    /// The most memory that it has held, in bytes.
    pub fn peak_resident(&self) -> u64 {
        self.memory("VmHWM:")
    }

    fn memory(&self, field: &str) -> u64 {
        let status = read(format!("/proc/{}/status", self.pid()).as_ref());
        let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        value.and_then(|kb| kb.trim().parse::<u64>().ok()).expect("a running process") * 1024
    }

    pub fn log_path(&self) -> PathBuf {
        self.stderr.path().into()
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("asking after a child")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        let log = if thread::panicking() { self.log() } else { String::new() };
        if !log.is_empty() {
            self.stderr.disable_cleanup(true);
            let lines: Vec<&str> = log.lines().collect();
            let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
            eprintln!("---- {} ({})\n{end}", self.name, self.log_path().display());
        }
    }
}

/// Runs a command to its end, panics unless it succeeds, and returns the standard output.
pub async fn run(command: &mut Command) -> String {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_owned();
    Process::spawn(&name.to_string_lossy(), command).succeed().await
}

/// Runs a command to its end, panics unless it fails, and returns the standard error.
pub async fn fail(command: &mut Command) -> String {
    let mut process = Process::spawn("failing", command);
    assert!(!process.wait().await.success(), "{command:?} succeeded\n{}", process.output());
    process.log()
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
