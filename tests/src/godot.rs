//! The Godot client, in the real engine.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use crate::{PATIENCE, Process, eventually, program, repository, run, skip};

/// A copy of `clients/godot` that Godot has not opened yet.
pub struct Godot {
    pub project: PathBuf,
    screen: Option<Process>,
}

impl Godot {
    /// None, with the test skipped, if Godot is not installed.
    pub async fn copy_to(folder: &Path) -> Option<Self> {
        if program("godot").is_none() {
            skip("godot is not installed");
            return None;
        }
        let project = folder.join("godot");
        run(Command::new("cp").arg("-r").arg(repository().join("clients/godot")).arg(&project))
            .await;
        _ = std::fs::remove_dir_all(project.join(".godot"));
        Some(Self { project, screen: None })
    }

    /// Starts a script of its `tests`, in a window if it is to draw.
    pub async fn start(&mut self, script: &str, draws: bool, arguments: &[&str]) -> Process {
        if !self.project.join(".godot").exists() {
            let mut import = Command::new("godot");
            import.args(["--headless", "--import", "--path"]).arg(&self.project);
            Self::work(&mut import).await;
        }
        let mut command = Command::new("godot");
        if draws {
            let flags = ["-displayfd", "1", "-screen", "0", "1280x800x24"];
            let screen =
                self.screen.insert(Process::spawn("xvfb", Command::new("Xvfb").args(flags)));
            eventually("the screen", async || screen.output().ends_with('\n').then_some(())).await;
            command.env("DISPLAY", format!(":{}", screen.output().trim()));
        } else {
            command.arg("--headless");
        }
        command.args(["--audio-driver", "Dummy", "--max-fps", "30", "--language", "en", "--path"]);
        command.arg(&self.project).args(["--script", &format!("tests/{script}.gd"), "--"]);
        Process::spawn("godot", command.args(arguments))
    }

    /// Runs a command that opens the project, which is much work, and returns its output.
    pub async fn work(command: &mut Command) -> String {
        let mut process = Process::spawn("godot", command);
        let status = process.wait_at_most(4 * PATIENCE).await;
        assert!(status.success(), "{}{}", process.output(), process.log());
        process.output()
    }

    /// Godot goes on after an error in a script, and its exit code does not tell.
    pub async fn finish(mut script: Process) {
        let status = script.wait_at_most(4 * PATIENCE).await;
        let log = script.log();
        let has_failed = log.contains("SCRIPT ERROR") || log.contains("Failed: ");
        assert!(status.success() && !has_failed, "{}{log}", script.output());
    }
}
