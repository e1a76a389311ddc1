//! The creatures, items and spells of a game's folder.

use pampa_world::Kind;

use crate::{
    fixtures::{
        Questions, assert_has,
        game::{self, keyed},
        tiled::object,
    },
    round_trip::assert_survives,
};

const SHOP: &str = r#"
[creatures.Trader]
name = { es = "Mercader", en = "Trader" }
greeting = { pt = "Olá", es = "Hola" }
sells = ["Fire Scroll", "potion"]
banker = true

[items.potion]
number = 40
price = 15

[items.scroll]
number = 41
name = "Fire Scroll"
teaches = "fire"

[spells.fire]
mana = 10
damage = [3, 8]

[spells.mend]
heals = 5
"#;

#[test]
fn friendly_keys_stand_for_argentums() {
    let read = game::tiled("", &[]).define(SHOP).game();
    let check = |key, pairs: &[(&str, &str)]| {
        pairs.iter().for_each(|&(name, value)| assert_eq!(keyed(&read, key).1.text(name), value));
    };
    check("trader", &[("comercia", "1"), ("nroitems", "2"), ("obj1", "41-1"), ("obj2", "40-1")]);
    check("trader", &[("npctype", "4"), ("name", "Trader"), ("name_es", "Mercader")]);
    check("trader", &[("desc", "Olá"), ("desc_es", "Hola"), ("name_en", "")]);
    check("potion", &[("valor", "15")]);
    let fire = keyed(&read, "fire").0.to_string();
    check("scroll", &[("objtype", "24"), ("look", "scroll"), ("hechizoindex", &fire)]);
    check("fire", &[("manarequerido", "10"), ("subehp", "2"), ("minhp", "3"), ("maxhp", "8")]);
    check("mend", &[("name", "mend"), ("subehp", "1"), ("minhp", "5"), ("maxhp", "5")]);
    assert_eq!(read.source.world.public_keys, vec!["name_es".to_owned()].into());
    assert_survives(&read.source);
}

#[test]
fn a_table_changes_only_the_keys_that_it_gives() {
    let text = "[creatures.17]\nhealth = 99\ndrops = ['2 healing potion']\n\
        [items.knife]\nnumber = 5\ntype = 'weapon'\n[creatures.rat]\nsells = [1]";
    let read = game::generated("").define(text).game();
    let keys = ["name", "maxhp", "movement", "drop1", "drop2"];
    assert_eq!(keys.map(|key| keyed(&read, "17").1.text(key)), ["Goblin", "99", "3", "4-2", ""]);
    assert_eq!(["name", "look"].map(|key| keyed(&read, "knife").1.text(key)), ["Dagger", "dagger"]);
    assert_eq!(keyed(&read, "rat").1.text("obj1"), "1-1");
    assert_eq!(read.source.world.definitions.creatures[&11].text("key"), "");

    let read = game::argentum("").define("[creatures.1]\nname = 'Bob'\nsells = ['manzana']").game();
    let keys = ["name", "look", "maxhp", "obj1"];
    assert_eq!(keys.map(|key| keyed(&read, "1").1.text(key)), ["Bob", "spider", "30", "1-1"]);
}

#[test]
fn an_exported_world_keeps_its_own_definitions() {
    let folder = game::generated("");
    let source = folder.game().source;
    pampa_maps::export(&source, &folder.path("game/maps"), &mut |_, _, _| {}).unwrap();
    assert!(folder.write("game/game.toml", "").game().source == source);
    assert_eq!(keyed(&folder.define("[items.1]\nprice = 2").game(), "1").1.name(), "Apple");
}

#[test]
fn a_mistake_names_its_line() {
    for (text, cause) in [
        ("[creatures.a]\nsells = ['pie']", "a: it sells \"pie\", which is not among the items"),
        ("creatures.a.drops = [\n'5 pie']", "it drops \"pie\""),
        ("[items.a]\nteaches = 'ice'", "not among the spells"),
        ("[items.a]\nprice = -1", "price is -1"),
        ("[items.a]\nname = {}", "at least one language"),
        ("[items.a]\nname = ", ""),
        ("[items]\na = 1", "must be a table"),
        ("\n[monsters.a]", "unknown key `monsters`"),
        ("[items.a]\n[items.A]", "defined twice"),
    ] {
        let refusal = game::tiled("", &[]).define(text).game_refusal();
        assert_has(&refusal, &["definitions/a.toml:2: ", cause]);
    }
}

#[test]
fn a_key_in_two_files_names_both() {
    let folder = game::tiled("", &[]);
    folder.define("[items.pie]").write("game/definitions/b/c.toml", "\n[items.Pie]");
    assert_eq!(
        folder.game_refusal(),
        "definitions/b/c.toml:2: items.pie is defined twice: also at definitions/a.toml:1"
    );
}

#[test]
fn an_object_must_name_something_that_is_defined() {
    let folder = game::tiled("", &[object("id=\"4\" type=\"spawn\" name=\"Rat\"", [1; 4], &[])]);
    assert_has(&folder.game_refusal(), &["maps/a.tmx:11: ", "\"Rat\", which is not among"]);
    let read = folder.define("[creatures.rat]\nname = 'Big Rat'").game();
    assert_eq!(read.placed(Kind::Creature), [(keyed(&read, "rat").0, ("a", 1, 1))]);
}

#[test]
fn argentums_spells_are_read_and_exported() {
    let folder = game::argentum("");
    assert!(folder.game().findings.iter().all(|it| !it.text.contains("Hechizos")));
    folder.write("game/maps/Dat/HECHIZOS.DAT", "[INIT]\n[HECHIZO2]\nNombre=Dardo\nSubeHP=2\n");
    let plain = folder.import("game/maps").source;
    assert_eq!(plain.world.definitions.spells[&2].name(), "Dardo");
    assert_survives(&plain);
    let read = folder.define("[items.scroll]\nteaches = 'dardo'").game();
    assert_eq!(keyed(&read, "scroll").1.number("hechizoindex"), 2);
}

#[test]
fn likely_slips_are_told_with_their_lines() {
    let folder = game::tiled("", &[]);
    let read = folder
        .define(
            "[items.rod]\nprise = 20\ntype = 'wepon'\nreach = 2\n[creatures.a]\nsells = ['rod']",
        )
        .game();
    read.assert_told(":2: the game does not read `prise`: is it `price`?");
    read.assert_told(":3: the game has no type \"wepon\": is it \"weapon\"?");
    read.assert_told(":6: rod has no `price`, so a does not sell it");
    assert!(read.findings.iter().all(|it| !it.text.contains("reach")));
}
