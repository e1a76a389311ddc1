//! `pampa world`, on the real worlds and against a cluster.

use std::{fs, path::Path, process::Command};

use pampa_client::Client;
use pampa_tests::{
    Cluster, Plan, Process, Signal, assert_clean, eventually, pampa, program, real_world,
    repository, run, skip, wander,
};
use pampa_world::Tile;
use serde_json::{Value, json};
use tempfile::TempDir;

const ARGENTUM: [&str; 5] = ["ao-013", "ao-libre", "imperium-clasico", "winter", "gs-zone"];

/// `pampa world` with `args`, on a database in `folder` and with that as its working folder.
fn world(folder: &TempDir, args: &[&str]) -> Command {
    let mut command = pampa();
    command
        .current_dir(folder.path())
        .env("PAMPA_DATABASE", "sqlite://pampa.db")
        .arg("world")
        .args(args);
    command
}

async fn import(folder: &TempDir, path: &Path) -> Value {
    Process::spawn("import", world(folder, &["import", "--json"]).arg(path)).json().await
}

async fn failure(command: &mut Command) -> Process {
    let mut process = Process::spawn("pampa", command);
    assert!(!process.wait().await.success(), "{}", process.output());
    process
}

/// Only the very same world is `unchanged`, as a world's version is a hash of all of it.
async fn assert_round_trip(folder: &TempDir, name: &str) {
    run(&mut world(folder, &["export", "out"])).await;
    let again = import(folder, Path::new(&format!("out/{name}.world"))).await;
    assert_eq!(again["outcome"], "unchanged", "{name}: {}", again["changes"]);
}

#[tokio::test]
async fn argentum_worlds_match_the_truth_and_survive_a_trip_through_tiled() {
    for name in ARGENTUM {
        let Some(path) = real_world(name).await else { return };
        let truth =
            fs::read(repository().join(format!("../shared/worlds/truth/{name}.json"))).unwrap();
        let (truth, folder) =
            (serde_json::from_slice::<Value>(&truth).unwrap(), TempDir::new().unwrap());
        let report = import(&folder, &path).await;

        let ours = |row: &Value| json!([row["blocked"], row["water"], row["walkable"]]);
        let theirs = |row: &Value| json!([row["blocked"], row["water_unblocked"], row["walkable"]]);
        assert_eq!(
            report["region_size"],
            json!([truth["region"]["width"], truth["region"]["height"]])
        );
        assert_eq!(ours(&report["tiles"]), theirs(&truth["totals"]["playable"]), "{name}");
        let maps = report["maps"].as_array().unwrap();
        assert_eq!(truth["map_count"], maps.len());
        for row in maps {
            let expected = &truth["maps"][row["number"].to_string()];
            assert_eq!(ours(row), theirs(&expected["playable"]), "{name}: {row}");
            assert_eq!(
                [&row["plane"], &row["grid"]],
                [&expected["plane"], &expected["grid"]],
                "{name}: {row}"
            );
        }
        // The trip takes longer than all the rest.
        if matches!(name, "ao-013" | "gs-zone") {
            assert_round_trip(&folder, name).await;
        }
    }
}

#[tokio::test]
async fn mana_world_maps_have_their_open_tiles_and_survive_the_trip() {
    let Some(path) = real_world("mana-world").await else { return };
    for (name, open) in [("010-1", 4920), ("013-1", 4460), ("018-1", 4442)] {
        let folder = TempDir::new().unwrap();
        let report = import(&folder, &path.join(format!("maps/{name}.tmx"))).await;
        assert_eq!(report["tiles"]["walkable"], open);
        assert_round_trip(&folder, name).await;
    }
}

/// The pixels that Tiled draws for `file`, without `hidden` layers.
async fn rasterize(
    folder: &TempDir,
    file: &Path,
    flags: &str,
    hidden: &[&str],
) -> Option<image::RgbaImage> {
    let Some(rasterizer) = program("tmxrasterizer") else {
        skip("tmxrasterizer is not installed");
        return None;
    };
    let mut command = Command::new(rasterizer);
    command.current_dir(folder.path()).env("QT_QPA_PLATFORM", "offscreen").args(flags.split(' '));
    command.args(hidden.iter().flat_map(|layer| ["--hide-layer", layer]));
    run(command.arg(file).arg("drawn.png")).await;
    Some(image::open(folder.path().join("drawn.png")).unwrap().into_rgba8())
}

#[tokio::test]
async fn tiled_draws_an_exported_world() {
    let folder = TempDir::new().unwrap();
    run(&mut world(&folder, &["generate", "--columns", "4", "--rows", "3"])).await;
    assert_round_trip(&folder, "pampa").await;
    failure(&mut world(&folder, &["export", "out"])).await;
    let file = Path::new("out/pampa.world");
    let Some(drawn) = rasterize(&folder, file, "--scale 0.0625", &[]).await else { return };
    assert_eq!(drawn.dimensions(), ((4 + 1 + 2 + 1 + 1) * 82 * 2, 3 * 86 * 2));
    let [red, _, blue, alpha] = drawn.get_pixel(1, 1).0;
    assert!(alpha == 255 && blue / 2 > red, "the corner is not sea");
}

#[tokio::test]
async fn tiled_draws_an_exported_map_as_it_draws_the_original() {
    let Some(path) = real_world("mana-world").await else { return };
    let (folder, original) = (TempDir::new().unwrap(), path.join("maps/010-1.tmx"));
    import(&folder, &original).await;
    run(&mut world(&folder, &["export", "out"])).await;
    let (flags, hidden) =
        ("--scale 0.25 --no-smoothing", ["Collision", "Objects", "Ground", "Features"]);
    let Some(expected) = rasterize(&folder, &original, flags, &hidden).await else { return };
    let drawn = rasterize(&folder, Path::new("out/maps/010-1.tmx"), flags, &hidden).await;
    assert!(expected.pixels().any(|pixel| pixel.0[1] > 100) && drawn == Some(expected));
}

#[tokio::test]
async fn a_stored_world_outlasts_a_damaged_import_and_if_empty() {
    let folder = TempDir::new().unwrap();
    let generate = async |args: &[&str]| {
        let mut command = world(&folder, &["generate", "--json", "--columns", "1", "--rows", "1"]);
        Process::spawn("generate", command.args(args)).json().await["outcome"].clone()
    };
    assert_eq!(generate(&["--if-empty"]).await, "stored");
    assert_eq!(generate(&["--if-empty", "--seed", "2"]).await, "kept");
    assert_eq!(generate(&["--dry-run", "--seed", "2"]).await, "dry_run");
    fs::write(folder.path().join("Mapa1.csm"), "half a map").unwrap();
    let refused = failure(&mut world(&folder, &["import", ".", "--json"])).await;
    assert!(refused.log().contains("Mapa1.csm is damaged") && refused.output().is_empty());
    assert_eq!(generate(&[]).await, "unchanged");
}

#[tokio::test]
async fn check_lists_the_same_faults_from_files_and_from_the_database() {
    let Some(path) = real_world("ao-013").await else { return };
    let folder = TempDir::new().unwrap();
    import(&folder, &path).await;
    let stored = failure(&mut world(&folder, &["check"])).await.output();
    assert_eq!(stored, failure(world(&folder, &["check"]).arg(path)).await.output());
    for line in [
        "seam: map 19 (92, 8): its east side leads to map 261",
        "unreachable: map 276 (10, 8): ",
        "in a wall: map 34 (32, 72): creature 144",
    ] {
        assert!(stored.contains(line), "{line} is not in {stored}");
    }
}

/// `ao-013` is walked in `bots`.
#[tokio::test]
#[ignore = "long: scripts/soak"]
async fn soak_bots_keep_true_views_on_the_other_worlds() {
    for (name, count) in [
        ("ao-libre", 200),
        ("imperium-clasico", 200),
        ("winter", 200),
        ("gs-zone", 100),
        ("mana-world", 50),
    ] {
        let Some(path) = real_world(name).await else { return };
        let cluster = Cluster::start(Plan { world: Some(path), ..Plan::default() }).await;
        let report = cluster.bots(&format!("--count {count} --seconds 3 --check")).json().await;
        assert_clean(&report, count);
        assert!(report["steps"].as_u64().unwrap() > count, "{name}: {report:#}");
    }
}

#[tokio::test]
async fn a_running_cluster_refuses_a_new_world_and_a_frozen_one_is_fenced() {
    let files = TempDir::new().unwrap();
    let ground = vec!["0"; 100 * 40].join(",");
    let map = format!(
        r#"<map orientation="orthogonal" width="100" height="40" tilewidth="1" tileheight="1">
           <layer name="Collision" width="100" height="40"><data encoding="csv">{ground}</data></layer></map>"#
    );
    let entry = |name: &str, x: i32| {
        fs::write(files.path().join(name), &map).unwrap();
        json!({"fileName": name, "x": x, "y": 0})
    };
    let listing = files.path().join("land.world");
    fs::write(&listing, json!({"maps": [entry("home.tmx", 0)]}).to_string()).unwrap();
    let mut cluster =
        Cluster::start(Plan { world: Some(listing.clone()), shards: 1, ..Plan::default() }).await;
    let token = cluster.enlist("ana", Tile::new(0, 90, 20)).await;
    let mut bea = cluster.player("bea", Tile::new(0, 10, 10)).await;

    fs::write(
        &listing,
        json!({"maps": [entry("home.tmx", 0), entry("west.tmx", -100)]}).to_string(),
    )
    .unwrap();
    let mut import = cluster.pampa(&["world", "import", "--json", listing.to_str().unwrap()]);
    assert!(failure(&mut import).await.log().contains("a cluster is running"));
    wander(&mut bea).await;

    let signal = |cluster: &mut Cluster, signal| {
        cluster.shards[0].process.signal(signal);
        cluster.gateways[0].process.signal(signal);
    };
    signal(&mut cluster, Signal::SIGSTOP);
    // A last heartbeat may still be on its way.
    let mut done = eventually("the import to be let through", async || {
        let mut attempt = Process::spawn("import", &mut import);
        attempt.wait().await;
        Some(attempt).filter(|it| !it.log().contains("a cluster is running"))
    })
    .await;
    assert_eq!(done.json().await["outcome"], "replaced");
    signal(&mut cluster, Signal::SIGCONT);
    // Neither may go on with the world that it loaded: the shard ends, and the gateway loads the new one.
    assert!(!cluster.shards[0].process.wait().await.success());
    cluster.add_shard(&[]);
    let world = cluster.store.load_world().await.unwrap().unwrap();
    let mut ana = eventually("the gateway to serve the new world", async || {
        let client = Client::connect(cluster.gateway_list()).await.ok()?;
        (client.view().welcome()?.world_version == world.version).then_some(client)
    })
    .await;
    ana.resume(&token).await.unwrap();
    assert_eq!(world.place("home", 90, 20), Some(Tile::new(0, 164 + 90, 20)));
    assert_eq!(ana.view().tile(), world.place("home", 90, 20));
}
