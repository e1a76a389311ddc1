use pampa_maps::generate;
use pampa_proto::shard::SavedState;
use pampa_world::{
    Area, Definition, Geometry, Kind, Placement, Source, SourceMap, Terrain, Tile, World,
};
use prost::Message;
use sqlx::AssertSqlSafe;

use super::{Changes, Consent, Replacement};
use crate::Store;

const APPLE: u32 = 1;
const SWORD: u32 = 2;

/// Open maps from west to east. Each has a wolf at (5, 5) and three apples at (6, 6).
fn row_of(keys: &[&str]) -> Source {
    let map = |(key, column): (&&str, i32)| SourceMap {
        key: key.to_string(),
        area: Area::new(Tile::new(0, 82 * column, 0), 82, 86),
        first: [0, 0],
        properties: Definition::default(),
    };
    let mut source = Source::new(World::walled(
        "row",
        Geometry::default(),
        keys.iter().zip(0..).map(map).collect(),
    ));
    let world = &mut source.world;
    let named = |name| Definition::from_iter([("name", name)]);
    world.definitions.creatures.insert(1, named("Wolf"));
    world.definitions.objects.extend([(APPLE, named("Apple")), (SWORD, named("Sword"))]);
    for (map, key) in world.maps.clone().iter().zip(keys) {
        map.area.tiles().for_each(|tile| world.set_terrain(tile, Terrain::OPEN));
        world.set_terrain(map.tile(key.len() as i32, 80), Terrain::WATER);
        for (kind, amount, at) in [(Kind::Creature, 0, 5), (Kind::Item, 3, 6)] {
            source.placements.push(Placement {
                kind,
                definition: 1,
                amount,
                tile: map.tile(at, at),
            });
        }
    }
    source
}

/// `mid` and `east`, with Ana at (20, 30) of `east`. She has taken its apples, and has a sword.
async fn inhabited() -> Store {
    let (store, source) = (Store::in_memory().await.unwrap(), row_of(&["mid", "east"]));
    assert!(store.save_world(&source).await.unwrap());
    let tile = source.world.place("east", 20, 30).unwrap();
    let ana = store.create_character(&source.world.layout, "Ana", tile).await.unwrap().0;
    let saved_state =
        SavedState { home: Some(tile.into()), private: "diary".into(), ..SavedState::default() };
    let save = "UPDATE entities SET carried = $1 WHERE name = 'Ana'";
    store.write(save, &[&saved_state.encode_to_vec()]).await.unwrap();
    let take = format!(
        "UPDATE items SET holder = {ana}, region = NULL WHERE x = 88;
         INSERT INTO items (id, definition, amount, holder) VALUES (900, {SWORD}, 1, {ana})"
    );
    store.pool.acquire().await.unwrap().script(AssertSqlSafe(take)).await.unwrap();
    store
}

async fn numbers(store: &Store, select: &'static str) -> Vec<(i64, i64, i64)> {
    store.read(select, &[]).await.unwrap()
}

async fn ana(store: &Store) -> Vec<(i64, i64, i64)> {
    numbers(store, "SELECT region, x, y FROM entities WHERE name = 'Ana'").await
}

async fn replace(store: &Store, source: &Source, consent: Consent) -> Changes {
    match store.replace_world(source, &[], consent).await.unwrap() {
        Replacement::Done(changes) => changes,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn a_world_reads_back_as_it_was_saved_and_only_the_first_is_kept() {
    let (store, mut source) = (Store::in_memory().await.unwrap(), generate(1, 2, 2));
    assert_eq!(store.load_world().await.unwrap(), None);
    assert!(store.save_world(&source).await.unwrap());
    assert!(!store.save_world(&generate(2, 1, 1)).await.unwrap());
    source.world.version = store.world_version().await.unwrap().unwrap();
    source.world.base = source.world.version.clone();
    assert!(store.load_source().await.unwrap().unwrap() == source);

    let files = store.world_files().await.unwrap();
    let file = |path: &str| files.iter().find(|file| file.path == path).unwrap();
    let manifest = file("manifest.json");
    let json: serde_json::Value = serde_json::from_slice(&manifest.content().unwrap()).unwrap();
    assert!(!manifest.immutable && json["version"] == source.world.version);
    assert!(file(json["regions"][8]["file"].as_str().unwrap()).immutable);
}

#[tokio::test]
async fn a_save_that_fails_half_way_leaves_nothing() {
    let (store, mut source) = (Store::in_memory().await.unwrap(), row_of(&["mid"]));
    source.placements[1].tile.plane = 7;
    assert!(store.save_world(&source).await.is_err());
    assert_eq!(
        (store.world_version().await.unwrap(), store.world_files().await.unwrap()),
        (None, vec![])
    );
}

#[tokio::test]
async fn a_map_added_to_the_west_leaves_everyone_in_place_with_what_they_have() {
    let store = inhabited().await;
    let changes = replace(&store, &row_of(&["w", "mid", "east"]), Consent::WithoutLoss).await;
    assert_eq!(
        changes,
        Changes { regions_changed: 1, characters: 1, placed: 2, ..Changes::default() }
    );
    assert_eq!(ana(&store).await, [(2, 2 * 82 + 20, 30)]);
    let read = "SELECT carried FROM entities WHERE name = 'Ana'";
    let saved_state: Vec<u8> = store.read(read, &[]).await.unwrap().remove(0);
    let saved_state = SavedState::decode(&saved_state[..]).unwrap();
    assert_eq!(
        (saved_state.home.unwrap().x, &saved_state.private[..]),
        (2 * 82 + 20, &b"diary"[..])
    );

    let wolves =
        numbers(&store, "SELECT id, region, x FROM entities WHERE kind = 1 ORDER BY x").await;
    assert_eq!(wolves, [(6, 0, 5), (1, 1, 87), (3, 2, 169)]);
    // The apples that Ana took are not laid out again.
    let items = "SELECT id, COALESCE(holder, 0), COALESCE(region, -1) FROM items ORDER BY id";
    assert_eq!(numbers(&store, items).await, [(2, 0, 1), (4, 5, -1), (7, 0, 0), (900, 5, -1)]);

    let changes = replace(&store, &row_of(&["mid", "east"]), Consent::WithoutLoss).await;
    assert_eq!((changes.removed, ana(&store).await), (2, vec![(1, 102, 30)]));
    assert_eq!(numbers(&store, items).await, [(2, 0, 0), (4, 5, -1), (900, 5, -1)]);
}

#[tokio::test]
async fn whoever_now_stands_in_a_wall_or_the_sea_is_moved() {
    let (store, mut source) = (inhabited().await, row_of(&["mid", "east"]));
    source.world.set_terrain(Tile::new(0, 102, 30), Terrain::WALL);
    source.world.set_terrain(Tile::new(0, 102, 29), Terrain::WATER);
    assert_eq!(replace(&store, &source, Consent::WithoutLoss).await.characters_moved, 1);
    assert_eq!(ana(&store).await, [(1, 103, 30)]);
}

#[tokio::test]
async fn a_loss_is_told_first_and_needs_consent() {
    let (store, mut source) = (inhabited().await, row_of(&["mid"]));
    source.world.definitions.objects.remove(&SWORD);
    let before = store.world_version().await.unwrap();
    let losses = [
        "1 x item 2 (Sword), whose definition is gone",
        "1 x the place of Ana, as map east is gone: sent to the start",
    ];
    for consent in [Consent::DryRun, Consent::WithoutLoss] {
        let outcome = store.replace_world(&source, &[], consent).await.unwrap();
        assert!(
            matches!(&outcome, Replacement::Withheld(told) if told.losses == losses),
            "{outcome:?}"
        );
        assert_eq!(
            (store.world_version().await.unwrap(), ana(&store).await),
            (before.clone(), vec![(1, 102, 30)])
        );
    }
    assert_eq!(replace(&store, &source, Consent::WithLoss).await.losses, losses);
    assert_eq!(ana(&store).await, [(0, 1, 1)]);
    assert_eq!(
        numbers(&store, "SELECT id, definition, amount FROM items WHERE holder = 5").await,
        [(4, 1, 3)]
    );
    assert_eq!(
        store.replace_world(&source, &[], Consent::WithoutLoss).await.unwrap(),
        Replacement::Unchanged
    );
}

#[tokio::test]
async fn a_new_world_closes_instances_and_keeps_actors_containers_and_live_tiles() {
    let (store, source) = (inhabited().await, row_of(&["w", "mid", "east"]));
    let old = row_of(&["mid", "east"]).world;
    let plane = old.layout.instance_plane(0, pampa_world::RegionId(0), 7).unwrap();
    let (actor, bank) =
        (old.layout.actor_tile("clock"), pampa_world::EntityId::of_container("bank"));
    // Ana is in an instance, whose exit is at (20, 30) of `east`. So are a wolf, its apple and a live tile.
    let fill = format!(
        "INSERT INTO instances VALUES ({plane}, 0, 0, 102, 30, 1, 5000);
         UPDATE entities SET plane = {plane}, region = 0, x = 9, y = 9 WHERE name = 'Ana';
         INSERT INTO entities (id, kind, name, definition, region, plane, x, y, presence)
             VALUES (800, 1, '', 1, 0, {plane}, 5, 5, 1), (801, 3, 'clock', 0, 0, {}, {}, {}, 1);
         INSERT INTO items (id, definition, amount, holder, container)
             VALUES (901, {APPLE}, 1, 800, NULL), (902, {APPLE}, 1, {bank}, 'bank');
         INSERT INTO live_tiles VALUES (0, 3, 4, 0, 700, 15, NULL, 1, 0, 0), ({plane}, 3, 4, 0, 701, 15, NULL, 1, 0, 0)",
        actor.plane, actor.x, actor.y
    );
    store.pool.acquire().await.unwrap().script(AssertSqlSafe(fill)).await.unwrap();
    replace(&store, &source, Consent::WithoutLoss).await;

    assert_eq!(ana(&store).await, [(2, 2 * 82 + 20, 30)]);
    assert_eq!(numbers(&store, "SELECT plane, anchor, 0 FROM instances").await, []);
    assert_eq!(numbers(&store, "SELECT id, region, x FROM live_tiles").await, [(700, 1, 85)]);
    let actor = source.world.layout.actor_tile("clock");
    let anchor = source.world.layout.region_at(actor).unwrap().0;
    let others = "SELECT id, region, plane FROM entities WHERE id >= 800";
    assert_eq!(numbers(&store, others).await, [(801, anchor.into(), actor.plane.into())]);
    let items = "SELECT id, 0, 0 FROM items WHERE id >= 900 ORDER BY id";
    assert_eq!(numbers(&store, items).await, [(900, 0, 0), (902, 0, 0)]);
}
