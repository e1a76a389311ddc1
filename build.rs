//! Finds the commit for `pampa --version`.

use std::{env, fs, path::Path, process::Command};

fn main() {
    println!("cargo:rerun-if-env-changed=PAMPA_COMMIT");
    let given = env::var("PAMPA_COMMIT").ok().filter(|commit| !commit.is_empty());
    let commit = given.or_else(packaged).or_else(checked_out).unwrap_or("unknown".into());
    println!("cargo:rustc-env=PAMPA_COMMIT={commit:.12}");
}

/// `cargo package` writes this file.
fn packaged() -> Option<String> {
    let file = fs::read_to_string(".cargo_vcs_info.json").ok()?;
    Some(file.split('"').skip_while(|word| *word != "sha1").nth(2)?.into())
}

fn checked_out() -> Option<String> {
    let git = |words: &[&str]| {
        let output = Command::new("git").arg("rev-parse").args(words).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    // A copy inside a studio's own repository must not take that one's commit.
    Path::new(".git").exists().then_some(())?;
    let log = git(&["--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists());
    log.inspect(|log| println!("cargo:rerun-if-changed={log}"));
    git(&["HEAD"])
}
