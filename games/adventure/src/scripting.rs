//! How the game hosts scripts, and what they can do with its core.

mod menus;

use std::time::Duration;

use pampa_rules::{Direction, EntityId, Kind, Tile};
use pampa_scripts::{Api, Data, Host, Message, State, Stop, bind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Adventure, Command, Ctx, Effect, Event, Private, Public, Quest, Text, blow, catalogue::Species,
    character, combat, context::catalogue, creature, formulas, handlers, health, messages::Blow,
    party, social, speech, spells, ways::Habitat,
};

impl Host for Adventure {
    const CHANNEL_PREFIX: &str = social::SCRIPTS_PREFIX;

    fn wrap_effect(message: Message) -> Effect {
        Effect::Script(message)
    }

    fn unwrap_effect(effect: Effect) -> Option<Message> {
        let Effect::Script(message) = effect else { return None };
        Some(message)
    }

    fn wrap_event(json: Value) -> Event {
        Event::Script(json)
    }

    fn state(private: &Private) -> &State {
        &private.script
    }

    fn state_mut(private: &mut Private) -> &mut State {
        &mut private.script
    }

    fn shown(public: &Public) -> &Value {
        &public.script
    }

    fn shown_mut(public: &mut Public) -> &mut Value {
        &mut public.script
    }

    fn has_command(name: &str) -> bool {
        !Command::deserialize(json!({"type": name}))
            .is_err_and(|error| error.to_string().starts_with("unknown variant"))
    }

    fn bind(api: &mut Api<Self>) {
        api.declare(include_str!("scripting/game.d.luau"));
        handlers::bind(api);
        menus::bind(api);
        bind_speech(api);
        bind_fighting(api);
        bind_characters(api);
        bind_creatures(api);
    }
}

#[derive(Serialize, Deserialize)]
struct Party {
    id: String,
    members: Vec<Value>,
}

impl Data for Party {
    const NAME: &str = "Party";
}

impl Data for Text {
    const NAME: &str = "Text";
}

impl Data for Quest {
    const NAME: &str = "Quest";
}

fn bind_speech(api: &mut Api<Adventure>) {
    bind!(api.actor, |ctx, _| {
        /// Shows a line to this character's player.
        fn notify(text: Text) {
            ctx.tell(Event::Notice { text })
        }
        /// Shows a line to every player.
        fn announce(text: Text) {
            ctx.broadcast(Event::Notice { text })
        }
        /// Speaks to all in view.
        fn say(text: Text) {
            ctx.emit(Event::Spoke { text })
        }
        /// A player's text, cleaned to be passed on. It refuses the command if the player is muted, or speaks too fast.
        fn utter(text: String) -> String {
            speech::utter(ctx, &text)?
        }
        /// Replaces the quest log that the player sees.
        fn show_quests(quests: Vec<Quest>) {
            ctx.tell(Event::Quests { quests })
        }
    });
}

fn bind_fighting(api: &mut Api<Adventure>) {
    bind!(api.reader, |ctx, _| {
        /// 0 for the dead, and for what cannot be attacked.
        fn hp() -> u32 {
            ctx.public().hp
        }
        fn max_hp() -> u32 {
            ctx.public().max_hp
        }
        /// Whether this entity sees the target, and no safe zone stands between them.
        fn may_fight(target: EntityId) -> bool {
            ctx.entity(target).is_some_and(|it| {
                let duel = [ctx.kind(), it.kind()] == [Kind::Character; 2];
                blow::may_fight(ctx, it.tile(), duel)
            })
        }
        /// The items that a character wears and wields.
        fn equipment() -> Vec<u32> {
            let Public { weapon, armour, shield, helmet, .. } = *ctx.public();
            [weapon, armour, shield, helmet].into_iter().flatten().collect()
        }
    });
    bind!(api.actor, |ctx, _| {
        /// Heals this entity, unless it is dead.
        fn heal(amount: u32) {
            health::heal(ctx, amount)
        }
        /// Hurts this entity, as a trap or a poison does. Armour does not help.
        fn harm(amount: u32) {
            let blow = Blow { force: amount, from: ctx.tile(), by_player: false, is_spell: true };
            if amount > 0 {
                combat::suffer(ctx, catalogue(ctx), ctx.id(), blow)
            }
        }
        /// Strikes an entity on the next tile. Its defence counts, and so do safe zones.
        fn strike(target: EntityId, force: u32) {
            ctx.stay(blow::IN_A_FIGHT);
            blow::strike(ctx, Some(target), force, 0)
        }
        /// Hurts an entity within 8 steps, as a spell does. Safe zones count.
        fn blast(target: EntityId, force: u32) {
            ctx.stay(blow::IN_A_FIGHT);
            blow::send(ctx, target, force, true)
        }
    });
}

fn bind_characters(api: &mut Api<Adventure>) {
    bind!(api.reader, |ctx, _| {
        fn level() -> u32 {
            formulas::rank(ctx.private()).level
        }
        fn xp() -> f64 {
            ctx.private().xp as f64
        }
        fn mana() -> u32 {
            spells::mana(ctx.private()).0
        }
        fn knows(spell: u32) -> bool {
            ctx.private().spells.contains(&spell)
        }
        /// The character's party, if it is in one. The members include itself.
        fn party() -> Option<Party> {
            let members = Vec::from_iter(
                party::members(ctx)
                    .iter()
                    .map(|it| json!({"id": it.id.to_string(), "name": it.name})),
            );
            ctx.private()
                .party
                .as_ref()
                .filter(|_| !members.is_empty())
                .map(|it| Party { id: it.party.clone(), members })
        }
    });
    bind!(api.actor, |ctx, _| {
        fn give_xp(amount: u32) {
            only(ctx, Kind::Character)?;
            character::give_experience(ctx, amount.into())
        }
        /// False, with no change, if the character has less.
        fn spend_mana(amount: u32) -> bool {
            spells::spend_mana(ctx, amount).is_ok()
        }
        /// False if the character knows the spell already.
        fn teach(spell: u32) -> bool {
            catalogue(ctx).spell(spell).ok_or_else(|| format!("there is no spell {spell}"))?;
            spells::teach(ctx, catalogue(ctx), spell).is_ok()
        }
    });
}

fn bind_creatures(api: &mut Api<Adventure>) {
    bind!(api.reader, |ctx, _| {
        /// Whom this creature is chasing or fleeing.
        fn foe() -> Option<EntityId> {
            ctx.private().foe
        }
        /// A creature's first step on a way to within `near` steps of `goal`, round walls and bodies.
        fn path_to(goal: Tile, near: Option<u32>) -> Option<Direction> {
            Habitat::of(ctx, species(ctx)?).way_to(ctx, goal, near.unwrap_or(0))
        }
    });
    bind!(api.actor, |ctx, _| {
        fn set_foe(foe: Option<EntityId>) {
            ctx.private_mut().foe = foe
        }
        /// In `on.turn`, does what the creature would do with no script. Return what it returns.
        fn usual_turn() -> Option<Duration> {
            creature::usual_turn(ctx, catalogue(ctx), species(ctx)?)
        }
    });
}

fn species<'a>(ctx: &Ctx<'a>) -> Result<&'a Species, Stop> {
    only(ctx, Kind::Creature).map(|()| catalogue(ctx).species(ctx.definition_number()))
}

fn only(ctx: &Ctx, kind: Kind) -> Result<(), Stop> {
    let word = |kind: Kind| kind.as_str_name().to_lowercase();
    if ctx.kind() == kind {
        Ok(())
    } else {
        Err(format!("this is for a {}, but the hook runs for a {}", word(kind), word(ctx.kind()))
            .into())
    }
}
