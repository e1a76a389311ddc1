//! The spawns and zones that `game.toml` adds to a world.

use pampa_world::{Kind, Terrain};

use crate::fixtures::{
    Questions, assert_has,
    game::{self, keyed},
    tiled::object,
};

#[test]
fn a_spawn_lands_on_the_nearest_free_tile() {
    let settings = "spawns = [
        { item = 'pie', amount = 3, map = 'A', x = 5, y = 5 },
        { creature = 'rat', count = 2, map = 'a', x = 4, y = 4, offset = [1, 1] },
        { creature = 'fish', at = 'start' },
    ]";
    let folder = game::tiled(settings, &[object("type=\"water\"", [19, 19, 1, 1], &[])]);
    let read = folder.define("[items.pie]\n[creatures.rat]\n[creatures.fish]\nswims = true").game();
    let [pie, rat, fish] = ["pie", "rat", "fish"].map(|key| keyed(&read, key).0);
    assert_eq!(read.placed(Kind::Item), [(pie, ("a", 5, 5))]);
    assert!(read.source.placements.iter().any(|placed| placed.amount == 3));
    let creatures = [(rat, ("a", 5, 4)), (rat, ("a", 6, 5)), (fish, ("a", 19, 19))];
    assert_eq!(read.placed(Kind::Creature), creatures);
}

#[test]
fn adding_a_spawn_moves_no_other() {
    let spawn = |what, at| format!("[[spawns]]\ncreature = '{what}'\ncount = 3\nat = '{at}'\n");
    let before = game::generated(&spawn("guard", "OMBÚ")).game().source.placements;
    let more = spawn("wolf", "start") + "offset = [20, 0]\n";
    let more = more + &spawn("guard", "OMBÚ") + &spawn("6", "Ombú");
    let after = game::generated(&more).game().source.placements;
    assert_eq!(after.len(), before.len() + 6);
    assert!(before.iter().all(|placed| after.contains(placed)));
}

#[test]
fn a_zone_is_centred_and_the_smaller_wins() {
    let settings = "spawns = [{ item = 'pie', at = 'town' }]
    zones = [
        { name = 'Ring', map = 'a', x = 10, y = 10, size = [1, 1], safe = false },
        { name = 'Town', at = 'ring', size = [5, 3], safe = true, music = 'lute' },
    ]";
    let read = game::tiled(settings, &[object("type=\"start\"", [1; 4], &[])])
        .define("[items.pie]")
        .game();
    let safe = [7, 8, 10, 12, 13].map(|x| read.terrain(("a", x, 10)).has(Terrain::SAFE));
    assert_eq!(safe, [false, true, false, true, false]);
    let said = |key| read.source.world.property(read.tile(("a", 10, 10)), key);
    assert_eq!(["name", "music", "size", "at"].map(said), ["Ring", "lute", "", ""]);
    assert_eq!(read.placed(Kind::Item)[0].1, ("a", 10, 10));
}

#[test]
fn a_mistake_names_its_line() {
    for (text, cause) in [
        ("spawns = [{ creature = 'cat', at = 'start' }]", "\"cat\", which is not among"),
        ("spawns = [{ creature = 'fish', at = 'start' }]", "no free tile"),
        ("spawns = [{ creature = 'fish', at = 'Rome' }]", "no city or zone called \"Rome\""),
        ("spawns = [{ creature = 'fish', at = 'start', offset = [99, 0] }]", "on no map"),
        ("spawns = [{ creature = 'fish', map = 6, x = 1, y = 1 }]", "no map \"6\""),
        ("spawns = [{ creature = 'fish', map = 'a', x = 1, y = 20 }]", "to (19, 19)"),
        ("spawns = [{ creature = 'fish', at = 'start', count = 0 }]", "from 1 to 1000"),
        ("spawns = [{ creature = 'fish', at = 'start', amount = 2 }]", "either `creature`"),
        ("spawns = [{ creature = 'fish', near = 'start' }]", "unknown key `near`"),
        ("[[spawns]]\ncreature = 'fish'", "give a place"),
        ("[[zones]]\nat = 'start'\nsize = [1, 1]", "`name` is missing"),
        ("zones = [{ name = 'a', at = 'start', size = [0, 1] }]", "[width, height]"),
    ] {
        let folder = game::tiled(&format!("\n{text}"), &[]);
        let refusal = folder.define("[creatures.fish]\nswims = true").game_refusal();
        assert_has(&refusal, &["game.toml:2: ", cause]);
    }
}
