//! The deployment as `docker compose` runs it, on stand-ins for the official images.

use std::{
    env, fs,
    net::SocketAddr,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    FAILOVER, Process, eventually, free_address, machine::without_settings, pampa_binary, program,
    repository, run, skip,
};

/// For a build from nothing, on a small machine.
const BUILD_LIMIT: Duration = Duration::from_secs(30 * 60);

const IMAGE: &str = "pampa-under-test";

const FILES: [&str; 2] = ["docker-compose.yml", "tests/stand-ins/compose.yml"];

/// One compose project. Dropping it removes its containers, networks and volumes.
#[derive(Debug)]
pub struct Compose {
    /// The players' ports.
    pub tcp: SocketAddr,
    pub http: SocketAddr,
    /// The operators' ports.
    pub map: SocketAddr,
    pub prometheus: SocketAddr,
    /// Variables for compose. A change holds from the next command on.
    pub env: Vec<(String, String)>,
    project: String,
    /// Whether compose is a program of its own, and not a plug-in of `docker`.
    standalone: bool,
}

impl Compose {
    /// Builds the images and starts nothing. Without Docker it reports the test as skipped.
    ///
    /// `PAMPA_TEST_IMAGE` names an image of Pampa to use in place of building one.
    pub async fn prepare() -> Option<Self> {
        let works = |words: &[&str]| {
            let output = Command::new(words[0]).args(&words[1..]).stderr(Stdio::null()).output();
            output.is_ok_and(|out| out.status.success() && !out.stdout.starts_with(b"1."))
        };
        let standalone = !works(&["docker", "compose", "version", "--short"]);
        let lacking = if !works(&["docker", "info"]) {
            Some("no Docker engine answers")
        } else if standalone && !works(&["docker-compose", "version", "--short"]) {
            Some("there is no docker compose of version 2 or later")
        } else {
            program("apt-cache").is_none().then_some("the stand-in images need Debian's packages")
        };
        if let Some(why) = lacking {
            skip(why);
            return None;
        }

        let (tcp, http) = (free_address(), free_address());
        let (map, prometheus) = (free_address(), free_address());
        let project = format!("pampa-test-{}", tcp.port());
        let ready_made = env::var("PAMPA_TEST_IMAGE").ok();
        let env = [
            ("PAMPA_IMAGE", ready_made.as_deref().unwrap_or(IMAGE)),
            ("PAMPA_PROFILE", "dev"),
            ("PAMPA_BUILDER_IMAGE", "pampa-stand-in/rust"),
            ("PAMPA_RUNTIME_IMAGE", "pampa-stand-in/runtime"),
            ("PAMPA_NATS_IMAGE", "pampa-stand-in/nats"),
            ("PAMPA_POSTGRES_IMAGE", "pampa-stand-in/postgres"),
            ("PAMPA_HAPROXY_IMAGE", "pampa-stand-in/haproxy"),
            ("PAMPA_PROMETHEUS_IMAGE", "pampa-stand-in/prometheus"),
            // No package has Jaeger 2, so it is scaled to none. Compose still wants an image.
            ("PAMPA_JAEGER_IMAGE", "pampa-stand-in/runtime"),
            ("PAMPA_FAILOVER_MS", &FAILOVER.as_millis().to_string()),
            ("PAMPA_MAP_PORT", &map.port().to_string()),
            ("PAMPA_PROMETHEUS_PORT", &prometheus.port().to_string()),
            ("PAMPA_TCP_PORT", &tcp.port().to_string()),
            ("PAMPA_HTTP_PORT", &http.port().to_string()),
            // BuildKit needs a plug-in, and cannot always see images that were never pulled.
            ("DOCKER_BUILDKIT", "0"),
        ];
        let env = env.map(|(name, value)| (name.into(), value.into())).into();
        let compose = Self { tcp, http, map, prometheus, env, project, standalone };

        // The second test that gets here finds the images in Docker's cache.
        let lock = fs::File::create(pampa_binary().with_file_name("images.lock"));
        let lock = lock.expect("a lock file");
        lock.lock().expect("the lock on building images");
        build(&mut stand_ins()).await;
        if ready_made.is_none() {
            build_from_binary().await;
        }
        Some(compose)
    }

    /// Runs the whole Dockerfile, and returns the image's name.
    pub async fn build_from_source(&self) -> &'static str {
        const NAME: &str = "pampa-under-test:from-source";
        build(stand_ins().arg("rust")).await;
        build(self.command("build").env("PAMPA_IMAGE", NAME)).await;
        NAME
    }

    /// `docker compose` with `words`, which are split at spaces.
    pub fn command(&self, words: &str) -> Command {
        let mut command =
            without_settings(if self.standalone { "docker-compose" } else { "docker" }.as_ref());
        command.args((!self.standalone).then_some("compose"));
        // Named outright, so that an operator's own .env and override file play no part.
        command.args(FILES.iter().flat_map(|file| ["--file", file]));
        command.args(["--env-file", "/dev/null"]);
        command.args(["--project-name", &self.project]).args(words.split_whitespace());
        command.current_dir(repository()).envs(self.env.iter().cloned());
        command
    }

    /// A script of `deploy/`, for this project. `overlay` is a further compose file.
    pub fn script(&self, name: &str, overlay: Option<&Path>) -> Command {
        let mut command = without_settings(&repository().join("deploy").join(name));
        let files = FILES.map(Path::new).into_iter().chain(overlay);
        command.env("COMPOSE_FILE", env::join_paths(files).expect("paths without colons"));
        command.env("COMPOSE_ENV_FILES", "/dev/null").env("COMPOSE_PROJECT_NAME", &self.project);
        command.envs(self.env.iter().cloned());
        command
    }

    /// Runs `docker compose` to its end, and returns its output. Panics if it fails.
    pub async fn run(&self, words: &str) -> String {
        run(&mut self.command(words)).await
    }

    /// The ids of a service's running containers.
    pub async fn containers(&self, service: &str) -> Vec<String> {
        self.run(&format!("ps --quiet {service}")).await.lines().map(Into::into).collect()
    }

    /// The full name of one of the project's networks.
    pub fn network(&self, name: &str) -> String {
        format!("{}_{name}", self.project)
    }

    /// Waits until `pampa status` shows so many shards, which all have regions and leave none over.
    pub async fn wait_for_shards(&self, count: usize) -> Value {
        eventually(&format!("{count} shards to share the world"), async || {
            let status = self.run("exec -T gateway pampa status --json").await;
            let status: Value = serde_json::from_str(&status).expect("JSON from pampa status");
            let shards = status["shards"].as_array()?;
            let shared = shards.len() == count && shards.iter().all(|shard| shard["regions"] != 0);
            (shared && status["unowned_regions"] == 0).then_some(status)
        })
        .await
    }
}

impl Drop for Compose {
    fn drop(&mut self) {
        if thread::panicking()
            && let Ok(logs) = self.command("logs --no-color --tail 30").output()
        {
            eprintln!("{}", String::from_utf8_lossy(&logs.stdout));
        }
        _ = self.command("--profile * kill --remove-orphans").output();
        _ = self.command("--profile * down --volumes --remove-orphans --timeout 0").output();
    }
}

fn stand_ins() -> Command {
    without_settings(&repository().join("tests/stand-ins/build"))
}

/// Runs the Dockerfile's last stage, with the workspace's own `pampa` in place of one that it compiles.
async fn build_from_binary() {
    let folder = TempDir::new().expect("a build context");
    run(Command::new("strip").arg("-o").arg(folder.path().join("pampa")).arg(pampa_binary())).await;
    let dockerfile = fs::read_to_string(repository().join("deploy/Dockerfile"));
    let dockerfile = dockerfile.expect("the Dockerfile");
    let (_, last) = dockerfile.split_once("FROM ${RUNTIME_IMAGE}").expect("its last stage");
    let recipe = format!(
        "FROM pampa-stand-in/runtime AS builder
         RUN mkdir -p /secrets/database /secrets/cluster /etc/ssl/certs
         RUN touch /etc/ssl/certs/ca-certificates.crt
         COPY pampa /pampa
         FROM pampa-stand-in/runtime{last}"
    );
    fs::write(folder.path().join("Dockerfile"), recipe).expect("writing a Dockerfile");
    let mut docker = Command::new("docker");
    build(docker.env("DOCKER_BUILDKIT", "0").args(["build", "--tag", IMAGE]).arg(folder.path()))
        .await;
}

async fn build(command: &mut Command) {
    let mut process = Process::spawn("build", command);
    let status = process.wait_at_most(BUILD_LIMIT).await;
    assert!(status.success(), "building an image failed\n{}", process.output());
}
