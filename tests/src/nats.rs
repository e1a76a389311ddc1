//! A nats-server of the test's own.

use std::{fs, net::SocketAddr, process::Command};

use tempfile::NamedTempFile;

use crate::{Process, Signal, eventually, free_address, get, machine::required, repository};

#[derive(Debug)]
pub struct Nats {
    pub process: Process,
    pub address: SocketAddr,
    monitor: SocketAddr,
    config: NamedTempFile,
}

impl Nats {
    /// Starts `count` servers as one cluster, with the deployed settings and then `settings`.
    pub async fn start(count: usize, settings: &str) -> Vec<Self> {
        let deployed = fs::read_to_string(repository().join("deploy/nats/tuning.conf"));
        let deployed = deployed.expect("the deployed NATS settings");
        let peers: Vec<SocketAddr> = (0..count).map(|_| free_address()).collect();
        let routes: Vec<String> = peers.iter().map(|peer| format!("\"nats://{peer}\"")).collect();
        let mut servers = Vec::new();
        for peer in &peers {
            let (address, monitor) = (free_address(), free_address());
            let mut text = format!("listen: \"{address}\"\nhttp: \"{monitor}\"\n{deployed}\n");
            if count > 1 {
                let routes = routes.join(", ");
                text +=
                    &format!("cluster {{ name: pampa, listen: \"{peer}\", routes: [{routes}] }}\n");
            }
            let config = NamedTempFile::new().expect("a file for the settings");
            fs::write(&config, text + settings).expect("writing the settings");
            servers.push(Self { process: spawn(&config).await, address, monitor, config });
        }
        for server in servers.iter().filter(|_| count > 1) {
            let routed = async || server.monitor("varz").await["remotes"] == count - 1;
            eventually("NATS to form a cluster", async || routed().await.then_some(())).await;
        }
        servers
    }

    /// Kills the server if it runs, and starts it again on the same ports.
    pub async fn restart(&mut self) {
        self.process.kill();
        self.process = spawn(&self.config).await;
    }

    /// Replaces `old` in the settings, and has the running server read them again.
    pub fn reconfigure(&mut self, old: &str, new: &str) {
        let settings = fs::read_to_string(&self.config).expect("reading the settings");
        fs::write(&self.config, settings.replace(old, new)).expect("writing the settings");
        self.process.signal(Signal::SIGHUP);
    }

    pub fn url(&self) -> String {
        format!("nats://{}", self.address)
    }

    /// A page of the server's monitoring, such as `varz`, `subsz` or `connz?subs=1`.
    pub async fn monitor(&self, page: &str) -> serde_json::Value {
        let answer = get(&format!("http://{}/{page}", self.monitor), &[]).await;
        serde_json::from_str(&answer.expect("NATS's monitoring").1).expect("JSON from NATS")
    }
}

async fn spawn(config: &NamedTempFile) -> Process {
    let mut command = Command::new(required("nats-server"));
    let mut process = Process::spawn("nats", command.arg("-c").arg(config.path()));
    process.wait_for("Server is ready").await;
    process
}
