//! The clients for Godot and TypeScript, against real servers.

use std::{fs, net::SocketAddr, path::Path, process::Command};

use pampa_client::{Client, Event};
use pampa_tests::{
    Cluster, Godot, PATIENCE, Plan, Process, Relay, certificates, fail, program, python_client,
    repository, run, skip, within,
};

fn one_shard() -> Plan {
    Plan { shards: 1, sqlite: true, ..Plan::default() }
}

fn url(address: SocketAddr) -> String {
    format!("http://{address}")
}

/// Where a test leaves a picture to look at.
fn picture(name: &str) -> String {
    let folder = repository().join("target/pictures");
    fs::create_dir_all(&folder).unwrap();
    folder.join(name).display().to_string()
}

/// Runs a `stroll` as Ana, while Bo watches.
async fn check_stroll(cluster: &Cluster, stroll: impl Fn() -> Command) {
    let mut bo: Client = cluster.player("Bo", cluster.world.start.offset(0, 6)).await;
    let address = url(cluster.gateways[0].http);
    assert_eq!(Godot::work(stroll().args([&address, "Ana"])).await, "Bo\n");

    let heard = bo.wait_for(|event| match event {
        Event::Passing { entity, payload } if payload.ends_with(br#""hola"}"#) => Some(*entity),
        _ => None,
    });
    let ana = within("the greeting", heard).await.unwrap();
    let stepped = bo.wait_for(|event| match event {
        Event::Moved { id, from, to } => (*id == ana && from != to).then_some(()),
        _ => None,
    });
    within("a step", stepped).await.unwrap();
    assert!(fail(stroll().args([&address, "Ana"])).await.contains("name_taken"));
}

#[tokio::test]
async fn the_godot_client_strolls() {
    let cluster = Cluster::start(one_shard()).await;
    let Some(godot) = Godot::copy_to(cluster.folder.path()).await else { return };
    check_stroll(&cluster, || Command::new(godot.project.join("stroll"))).await;
}

#[tokio::test]
async fn the_typescript_client_strolls() {
    let cluster = Cluster::start(one_shard()).await;
    check_stroll(&cluster, || Command::new(repository().join("clients/typescript/stroll"))).await;
}

#[tokio::test]
async fn the_packed_typescript_client_compiles_and_runs_the_guides_example() {
    if program("npm").is_none() || program("tsc").is_none() {
        return skip("npm or tsc is not installed");
    }
    let cluster = Cluster::start(one_shard()).await;
    let (source, app) = (cluster.folder.path().join("source"), cluster.folder.path().join("app"));
    let inside = |folder: &Path, line: &str| {
        let mut command = Command::new("sh");
        // conda-forge's tsc finds itself by the first.
        command.env("CONDA_PREFIX", repository().join("target/tools"));
        command.env("npm_config_offline", "true").args(["-c", line]).current_dir(folder);
        command
    };
    run(Command::new("cp").arg("-r").arg(repository().join("clients/typescript")).arg(&source))
        .await;
    run(&mut inside(&source, "npm pack")).await;

    let guide = fs::read_to_string(source.join("README.md")).unwrap();
    let example = guide.split("```ts\n").nth(1).unwrap().split("```").next().unwrap();
    let example = example.replace("http://127.0.0.1:8080", &url(cluster.gateways[0].http));
    fs::create_dir(&app).unwrap();
    fs::write(app.join("package.json"), r#"{"type": "module"}"#).unwrap();
    fs::write(app.join("good.ts"), &example).unwrap();
    fs::write(app.join("bad.ts"), example.replace("text: \"", "words: \"")).unwrap();
    run(&mut inside(&app, "npm install --no-audit ../source/pampa-client-*.tgz")).await;
    let compile = "tsc --strict --module nodenext --target es2023";
    run(&mut inside(&app, &format!("{compile} good.ts"))).await;
    let mistake = fail(&mut inside(&app, &format!("{compile} bad.ts >&2"))).await;
    assert!(mistake.contains("'words' does not exist"), "{mistake}");
    let output = run(&mut inside(&app, "node --experimental-websocket good.js")).await;
    assert!(output.contains("Ana says Hola"), "{output}");
}

#[tokio::test]
async fn godot_resumes_over_tcp_and_websocket_with_and_without_tls() {
    for has_tls in [false, true] {
        let mut cluster = Cluster::start(Plan { gateways: 0, ..one_shard() }).await;
        let Some(mut godot) = Godot::copy_to(cluster.folder.path()).await else { return };
        let [authority, cert, key] = ["authority.crt", "cert", "key"]
            .map(|name| cluster.folder.path().join(name).display().to_string());
        for (file, text) in [&authority, &cert, &key].into_iter().zip(certificates(&["localhost"]))
        {
            fs::write(file, text).unwrap();
        }
        let flags = ["--tls-cert", &cert, "--tls-key", &key];
        let gateway = cluster.add_gateway(if has_tls { &flags } else { &[] });
        let (http, tcp) = (Relay::to(gateway.http).await, Relay::to(gateway.tcp).await);
        cluster.settle().await;

        let schemes = if has_tls { ["https", "tls"] } else { ["http", "tcp"] };
        let web = format!("{}://localhost:{}", schemes[0], http.address.port());
        let port = format!("{}://localhost:{}", schemes[1], tcp.address.port());
        let arguments = [&*web, &port, &authority];
        let mut script = godot.start("transports", false, &arguments[..2 + has_tls as usize]).await;
        for (cue, is_cut) in [("cut the connections", true), ("mend the connections", false)] {
            script.wait_for(cue).await;
            http.set_cut(is_cut);
            tcp.set_cut(is_cut);
        }
        Godot::finish(script).await;
    }
}

#[tokio::test]
async fn godot_draws_a_tiled_map_and_live_tiles_in_a_window() {
    let world = Some(repository().join("tests/browser/flips/flips.tmx"));
    let cluster = Cluster::start(Plan { world, ..one_shard() }).await;
    let Some(mut godot) = Godot::copy_to(cluster.folder.path()).await else { return };
    let arguments = [&*url(cluster.gateways[0].http), &picture("godot-tiles.png")];
    let mut script = godot.start("art", true, &arguments).await;
    script.wait_for("make Gala staff").await;
    run(&mut cluster.pampa(&["account", "role", "Gala", "staff"])).await;
    Godot::finish(script).await;
}

#[tokio::test]
async fn the_godot_guides_example_runs_and_the_starter_banks_trades_and_reads_mail() {
    let game = Some(repository().join("games/adventure/content"));
    let cluster = Cluster::start(Plan { game, ..one_shard() }).await;
    let Some(mut godot) = Godot::copy_to(cluster.folder.path()).await else { return };
    for script in ["guide", "affairs"] {
        Godot::finish(godot.start(script, false, &[&url(cluster.gateways[0].http)]).await).await;
    }
}

#[tokio::test]
async fn godot_firefox_and_python_meet_and_talk_in_a_window() {
    if program("geckodriver").is_none() {
        return skip("geckodriver is not installed");
    }
    let game = Some(repository().join("games/adventure/content"));
    let cluster = Cluster::start(Plan { game, ..one_shard() }).await;
    let Some(mut godot) = Godot::copy_to(cluster.folder.path()).await else { return };
    let (address, port) = (url(cluster.gateways[0].http), cluster.gateways[0].tcp.port());
    let mut gala = godot.start("meeting", true, &[&address, &picture("godot.png")]).await;
    gala.wait_for("Gala is ready").await;

    let python = python_client(cluster.folder.path()).await;
    let mut command = python();
    command.arg(repository().join("tests/browser/meeting.py"));
    command.args([address, port.to_string(), picture("firefox.png")]);
    let mut others = Process::spawn("firefox", &mut command);
    let status = others.wait_at_most(4 * PATIENCE).await;
    assert!(status.success(), "{}{}", others.log(), gala.log());
    Godot::finish(gala).await;
}
