//! Data that a released version stored, opened by this one. See `tests/released/README.md`.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use futures::future::join_all;
use pampa_client::{Client, ClientError, View};
use pampa_tests::{Postgres, Solo, pampa_on, program, repository, run, skip, sqlite_url, within};
use pampa_world::{Kind, Tile};
use serde::Deserialize;
use serde_json::{Map, Value};
use tempfile::TempDir;

use crate::public_files::fetch_json;

const COINS: u32 = 12;

#[derive(Deserialize)]
struct Expected {
    password: String,
    players: BTreeMap<String, Player>,
    banned: String,
    on_the_ground: Coins,
}

#[derive(Deserialize)]
struct Player {
    tile: (u32, i32, i32),
    inventory: Vec<(u32, u32)>,
    state: Map<String, Value>,
    sheet: Map<String, Value>,
}

#[derive(Deserialize)]
struct Coins {
    x: i32,
    y: i32,
    amount: u32,
}

#[tokio::test]
async fn the_fixtures_open_whole() {
    open_both(&repository().join("tests/released")).await;
}

#[tokio::test]
async fn the_shared_data_opens_whole() {
    let folder = repository().join("../shared/released");
    if !folder.is_dir() {
        return skip("there is no ../shared/released");
    }
    open_both(&folder).await;
}

async fn open_both(data: &Path) {
    let expected = fs::read(data.join("expect.json")).unwrap();
    let expected: BTreeMap<String, Expected> = serde_json::from_slice(&expected).unwrap();
    let folder = TempDir::new().unwrap();
    let unpack = async |name: &str| {
        let (packed, file) = (format!("{name}.xz"), folder.path().join(name));
        fs::write(folder.path().join(&packed), fs::read(data.join(&packed)).unwrap()).unwrap();
        run(Command::new("xz").arg("--decompress").arg(folder.path().join(packed))).await;
        file
    };
    // The one-process run migrates by itself.
    find(&sqlite_url(&unpack("sqlite.db").await), &expected["sqlite"]).await;

    let postgres = Postgres::start().await;
    let mut psql = Command::new(program("psql").unwrap());
    psql.args(["-Xq", "--set=ON_ERROR_STOP=1", &postgres.url(), "--file"]);
    run(psql.arg(unpack("postgres.sql").await)).await;
    run(&mut pampa_on(&postgres.url(), "migrate")).await;
    find(&postgres.url(), &expected["postgres"]).await;
}

async fn find(database: &str, expected: &Expected) {
    let solo = Solo::start(database).await;
    let log_in = async |name: &String| {
        let mut client = solo.connect().await;
        within("a login", client.login(name, &expected.password)).await.map(|()| client)
    };
    // All at once, as the first wakes the creatures, which could wander onto the others' tiles.
    let clients = join_all(expected.players.keys().map(log_in)).await;
    for ((name, player), client) in expected.players.iter().zip(clients) {
        let mut client = client.unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_is(&client, name, player);
        let Coins { x, y, amount } = expected.on_the_ground;
        let coins = (Kind::Item, COINS, Tile::new(0, x, y), amount);
        let sees_them = |view: &View| {
            view.entities().values().any(|it| (it.kind, it.definition, it.tile, it.amount) == coins)
        };
        within("the coins on the ground", client.wait_until(sees_them)).await.unwrap();
    }
    let refusal = log_in(&expected.banned).await.err();
    assert!(matches!(&refusal, Some(ClientError::LoginFailed(it)) if it.code == "banned"));

    let [_, definitions] = fetch_json(solo.http).await;
    let wolf = &definitions["creatures"]["13"];
    assert!(wolf["name"] == "Wolf" && wolf.get("drop1").is_none(), "{wolf}");
}

fn assert_is(client: &Client, name: &str, expected: &Player) {
    let (player, (plane, x, y)) = (client.view().player().unwrap(), expected.tile);
    assert_eq!((&*player.name, player.tile), (name, Some(Tile::new(plane, x, y))));
    let details = &player.details;
    let mut held = Vec::from_iter(details.inventory.iter().map(|it| (it.definition, it.amount)));
    held.sort();
    assert_eq!(held, expected.inventory, "{name}");
    for (json, fields) in [(&details.state, &expected.state), (&details.sheet, &expected.sheet)] {
        let found: Map<String, Value> = serde_json::from_slice(json).unwrap();
        // A later game may add fields, but must not arm the unarmed.
        for key in fields.keys().map(String::as_str).chain(["weapon"]) {
            assert_eq!(found.get(key), fields.get(key), "{name}'s {key}");
        }
    }
}
