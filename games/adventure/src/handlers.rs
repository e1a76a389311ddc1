//! Where scripts can attach to this game, besides the places that every game has.

use pampa_rules::{EntityId, Item};
use pampa_scripts::{Entity, Handler, Subject};
use serde_json::Value;

pampa_scripts::handlers! {
    pub fn bind;
    REFRESH: () => () = Handler::on("refresh", Subject::None, &[],
        &["A client has connected, and knows nothing yet. Send it the quest log."]);
    TALK: (Entity,) => () = Handler::on("talk", Subject::Creature, &["creature"],
        &["A character talks to such a creature. This replaces its usual conversation."]).single();
    CHOICE: (Value, u32, String) => () = Handler::on("choice", Subject::Word, &["data", "amount", "text"],
        &["The player has chosen an option with this `choice`. The menu closes, unless another is opened."]).single();
    USE: (Item,) => () = Handler::on("use", Subject::Item, &["stack"],
        &["A character uses such an item. This replaces what it usually does, so nothing is used up."]).single();
    CAST: (Option<Entity>,) => () = Handler::on("cast", Subject::Spell, &["target"],
        &["A character has paid for this spell, and any target is in range. This replaces what it usually does."]).single();
    SAY: (String,) => () = Handler::on("say", Subject::None, &["text"], &["A character has spoken to those in view."]);
    KILL: (u32,) => () = Handler::on("kill", Subject::None, &["creature"],
        &["A character has killed such a creature, or a member of its party in view has."]);
    LEVEL: (u32,) => () = Handler::on("level", Subject::None, &["level"], &["A character has reached a higher level."]);
    DEATH: (EntityId,) => () = Handler::on("death", Subject::None, &["by"], &["A character has died."]);
    HURT: (u32, EntityId) => () = Handler::on("hurt", Subject::Creature, &["damage", "by"],
        &["Such a creature has been hit, and was not killed by that."]);
    SLAIN: (EntityId,) => () = Handler::on("slain", Subject::Creature, &["by"], &["Such a creature has died."]);

    DAMAGE: (u32, u32) => f64 = Handler::formula("damage", &["force", "defence"],
        &["What a blow does to this entity. Usually `math.max(force - defence, 1)`. A formula can only read, and its result is rounded down."]);
    FORCE: (u32, u32) => f64 = Handler::formula("force", &["roll", "level"],
        &["The force of this character's blow. Usually `roll + level - 1`."]);
    MAX_HP: (u32,) => f64 = Handler::formula("max_hp", &["level"], &["A character's. Usually `90 + 10 * level`."]);
    MAX_MANA: (u32,) => f64 = Handler::formula("max_mana", &["level"], &["Usually `25 + 25 * level`."]);
    XP_FOR: (u32,) => f64 = Handler::formula("xp_for", &["level"],
        &["The experience, in all, that a level takes. Usually `100 * (level - 1) ^ 3`."]);
    EXPERIENCE: (u32, u32) => f64 = Handler::formula("experience", &["worth", "sharers"],
        &["What each sharer earns for a kill. Usually `math.ceil(worth / sharers)`."]);
    PRICE: (u32, u32, bool) => f64 = Handler::formula("price", &["item", "value", "is_sale"],
        &["Gold for one item. Usually its `value`, and a third of that when the player sells. 0 is no deal."]);
}
