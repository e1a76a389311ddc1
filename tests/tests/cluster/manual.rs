//! The manual's pages for studios, followed as a reader would.

use std::{fs, path::Path};

use pampa_client::{Client, Gateways};
use pampa_rules::Kind;
use pampa_tests::{
    Compose, GameFolder, Process, eventually, free_address, outcome, pampa, repository, run, within,
};
use serde_json::json;
use tempfile::TempDir;

use crate::releases::event;

struct Block {
    language: String,
    /// The file that the text before it says to save it as.
    file: Option<String>,
    code: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let text = fs::read_to_string(repository().join("docs").join(page)).unwrap();
    let parts = Vec::from_iter(text.split("```"));
    let block = |pair: &[&str]| {
        let (language, code) = pair[1].split_once('\n').unwrap();
        let saved = pair[0].rsplit_once("Save this as `").and_then(|it| it.1.split_once('`'));
        let named = code.strip_prefix("-- ").and_then(|it| it.split_once('\n'));
        let file = saved.or(named.filter(|it| it.0.ends_with(".luau"))).map(|it| it.0.into());
        Block { language: language.into(), file, code: code.into() }
    };
    parts.chunks_exact(2).map(block).collect()
}

#[tokio::test]
async fn the_examples_are_sound_and_pass_their_tests() {
    for page in ["scripts.md", "content.md"] {
        let game = GameFolder::new("valley").await;
        let examples = Vec::from_iter(blocks(page).into_iter().filter(|it| it.language == "luau"));
        assert!(examples.len() > 1, "{page}");
        for (number, Block { file, code, .. }) in examples.into_iter().enumerate() {
            game.write(&file.unwrap_or(format!("scripts/example_{number}.luau")), code);
        }
        run(pampa().arg("test").arg(game.path())).await;
    }
}

#[tokio::test]
async fn the_tutorial_ends_with_a_quest_on_a_cluster() {
    let Some(mut compose) = Compose::prepare().await else { return };
    let home = TempDir::new().unwrap();
    let (mut server, mut player, mut news) = (None, None, Vec::new());
    for Block { language, file, code } in blocks("tutorial.md") {
        if language != "sh" {
            let file = file.expect("the tutorial says where to save each file");
            fs::write(home.path().join("my-game").join(&file), code).unwrap();
            if let (Some((_, ana)), "scripts/rats.luau") = (&mut server, file.as_str()) {
                is_offered_the_quest(ana).await;
            }
            continue;
        }
        server = None;
        for line in code.lines() {
            match Vec::from_iter(line.split(' '))[..] {
                ["pampa", "--game", folder] => server = Some(serve(home.path(), folder).await),
                ["pampa", ref words @ ..] => _ = run(pampa().current_dir(&home).args(words)).await,
                ["export", setting] => {
                    let (name, value) = setting.split_once('=').unwrap();
                    let value =
                        value.trim_matches('"').replace("$PWD", home.path().to_str().unwrap());
                    compose.env.push((name.into(), value));
                }
                ["cd", _] => {}
                ["docker", "compose", "up", "-d"] => {
                    compose.run("up -d --scale jaeger=0").await;
                    let ana = player.insert(register(Gateways::plain([compose.tcp])).await);
                    is_offered_the_quest(ana).await;
                    news.push(has_news(ana).await);
                }
                ["docker", "compose", ref words @ ..] => {
                    let ana = player.as_mut().unwrap();
                    let words = words.join(" ");
                    tokio::select! {
                        _ = compose.run(&words) => {}
                        lost = ana.wait_until(|_| false) => panic!("Ana lost her connection: {lost:?}"),
                    }
                    news.push(has_news(ana).await);
                }
                _ => panic!("this test cannot follow {line:?}"),
            }
        }
    }
    assert_eq!(
        news,
        [false, true, false],
        "at the start, after the publish and after the rollback"
    );
}

/// With a player who is there from before the first change.
async fn serve(home: &Path, folder: &str) -> (Process, Client) {
    let (mut command, tcp) = (pampa(), free_address());
    command.current_dir(home).args(["--game", folder, "--http", "127.0.0.1:0", "--listen"]);
    (Process::spawn("pampa", command.arg(tcp.to_string())), register(Gateways::plain([tcp])).await)
}

async fn register(gateways: Gateways) -> Client {
    eventually("the world", async || {
        let mut client = Client::connect(gateways.clone()).await.ok()?;
        client.register("Ana", "correct horse").await.ok().map(|_| client)
    })
    .await
}

async fn is_offered_the_quest(ana: &mut Client) {
    eventually("the farmer's quest", async || {
        // Reading up to an answer brings the view up to date.
        has_news(ana).await;
        let start = ana.view().tile()?;
        let mut all = ana.view().entities().iter();
        let (&farmer, _) =
            all.find(|(_, it)| it.kind == Kind::Creature && it.tile == start.offset(2, 0))?;
        ana.command(json!({"type": "talk", "target": farmer}).to_string()).await.unwrap();
        event(ana, "menu").await.to_string().contains("Too many rats").then_some(())
    })
    .await;
}

async fn has_news(ana: &mut Client) -> bool {
    let number = ana.command(json!({"type": "news"}).to_string()).await.unwrap();
    within("an answer", outcome(ana, number)).await.is_ok()
}
