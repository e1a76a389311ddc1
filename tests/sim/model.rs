//! The part of the simulator's rules that uses the world model: pace, sight, instances and so on.

use std::time::Duration;

use pampa_rules::*;
use serde::{Deserialize, Serialize};

use crate::game::{self, COIN, Effect, Event, Tag, Trail};

/// Creatures' definitions. Only those who hold the tag [`SIGHTS`]`[0]` see a ghost.
pub const GHOST: u32 = 4;
pub const PET: u32 = 5;
/// Items of this definition expire.
pub const EMBER: u32 = 2;

pub const SIGHTS: [&str; 2] = ["ghosts", "thieves"];
/// The actor that passes letters on, each after a timer and with a webhook.
pub const POST_OFFICE: &str = "post";
/// The channel of the characters who are [`blind`](is_blind).
const CHANNEL: &str = "blind";
const DUNGEON: &str = "dungeon";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    Pace(u64),
    Shove(EntityId, Way),
    /// These name some of [`SIGHTS`].
    Hide(Option<usize>),
    See(usize, bool),
    Publish(Tag),
    /// Copies who is online into the character's state.
    Who,

    // These are committed.
    /// Goes to a tile of the shared copy of plane 1. With `true` it opens a new one first.
    Delve(Tag, Tile, bool),
    /// Raises a live tile's graphic by one. An odd one is a wall.
    Build(Tag, Tile),
    /// Makes a wall and an item that soon expire.
    Kindle(Tag, Tile),
    Stash(Tag),
    Loot(Tag),
    /// Changes the data of one coin.
    Stamp(Tag),
    /// Sends a letter to a character, by way of the post office.
    Post(Tag, EntityId),
    /// Starts an actor, whose name several ask for.
    Found(Tag),
    Tame(Tag),
}

impl Command {
    pub fn durable_tag(&self) -> Option<Tag> {
        use Command::*;
        match *self {
            Delve(tag, ..)
            | Build(tag, _)
            | Kindle(tag, _)
            | Stash(tag)
            | Loot(tag)
            | Stamp(tag)
            | Post(tag, _)
            | Found(tag)
            | Tame(tag) => Some(tag),
            Pace(_) | Shove(..) | Hide(_) | See(..) | Publish(_) | Who => None,
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Private {
    /// Coins that it has taken from the ground of instances, less those that it has left there.
    pub imported: i64,
    pub sight: Vec<String>,
    pub built: Vec<Tile>,
    pub posted: Vec<(Tag, EntityId)>,
    pub letters: Vec<Tag>,
    pub founded: Vec<String>,
    pub online: Vec<EntityId>,
    /// Of a pet, or of an actor that a character founded.
    pub owner: Option<EntityId>,
}

/// Such a character never holds a tag.
pub fn is_blind(character: EntityId) -> bool {
    character.0.is_multiple_of(2)
}

pub fn enter<const S: bool, const V: u32, const M: bool>(ctx: &mut Ctx<Trail<S, V, M>>) {
    match ctx.kind() {
        Kind::Character if is_blind(ctx.id()) => assert!(ctx.join_channel(CHANNEL)),
        Kind::Character => {}
        _ => {
            let is_owned =
                ctx.actor().map_or(ctx.definition_number() == PET, |it| it != POST_OFFICE);
            assert_eq!(ctx.private().model.owner.is_some(), is_owned, "its owner");
        }
    }
}

pub fn command<const S: bool, const V: u32, const M: bool>(
    ctx: &mut Ctx<Trail<S, V, M>>,
    command: Command,
) -> Result<(), Refusal> {
    let (me, chest) = (Place::Held(ctx.id()), Container::new("chest"));
    let owned = || {
        let model = Private { owner: Some(ctx.id()), ..Private::default() };
        game::Private { model, ..game::Private::default() }
    };
    match command {
        Command::Pace(millis) => ctx.set_pace(Duration::from_millis(millis)),
        Command::Shove(target, way) => ctx.send(target, Effect::Shove(way)),
        Command::Hide(sight) => ctx.set_seen_by(sight.map(|it| SIGHTS[it])),
        Command::See(sight, holds) => {
            ctx.set_sight(SIGHTS[sight], holds);
            ctx.private_mut().model.sight = ctx.sight().to_vec();
        }
        Command::Publish(tag) => ctx.publish(CHANNEL, Event::Line(tag)),
        Command::Who => {
            ctx.private_mut().model.online = ctx.all_online().map(|it| it.id).collect();
        }
        Command::Delve(_, tile, is_new) => {
            let plane = ctx.record(DUNGEON).filter(|_| !is_new).unwrap_or_else(|| {
                let plane = ctx.open_instance(1, ctx.tile(), Duration::ZERO);
                ctx.set_record(DUNGEON, &plane);
                plane
            });
            ctx.save();
            ctx.teleport(Tile { plane, ..tile });
        }
        Command::Build(_, tile) => {
            ctx.sees(tile).then_some(()).ok_or("nothing")?;
            let graphic = ctx.live_tile(tile).map_or(0, |it| it.graphic) + 1;
            let terrain = if graphic % 2 == 1 { Terrain::WALL } else { Terrain::OPEN };
            ctx.set_tile(tile, LiveTile { terrain, graphic, ..LiveTile::default() });
            ctx.private_mut().model.built.push(tile);
        }
        Command::Kindle(tag, tile) => {
            let time = Duration::from_millis(tag);
            ctx.set_tile_for(tile, LiveTile::new(Terrain::WALL, Feature::Wall), time);
            let places = [me.into(), Place::Ground(ctx.tile()).into(), Location::from(&chest)];
            places.into_iter().for_each(|to| ctx.create_item_for(&Item::new(EMBER, 1), time, to));
        }
        Command::Stash(_) => ctx.move_item(&game::one_coin(ctx)?, me, &chest),
        Command::Loot(_) => {
            let coins =
                Vec::from_iter(ctx.items_in(&chest).into_iter().filter(|it| it.definition == COIN));
            coins.first().ok_or("nothing")?;
            coins.iter().for_each(|item| ctx.move_item(item, &chest, me));
        }
        Command::Stamp(tag) => ctx.set_item_data(&game::one_coin(ctx)?, me, &(tag % 3)),
        Command::Post(tag, to) => {
            ctx.post_to_actor(POST_OFFICE, Effect::Letter(tag, to));
            ctx.private_mut().model.posted.push((tag, to));
        }
        Command::Found(tag) => {
            let name = format!("club/{}", tag % 6);
            ctx.spawn_actor(&name, owned());
            ctx.private_mut().model.founded.push(name);
        }
        Command::Tame(_) => {
            (!ctx.tile().is_in_instance()).then_some(()).ok_or("nothing")?;
            let pet =
                ctx.spawn_with(Kind::Creature, PET, ctx.tile(), (Default::default(), owned()));
            ctx.private_mut().spawned.push(pet);
        }
    }
    Ok(())
}

pub fn letter<const S: bool, const V: u32, const M: bool>(
    ctx: &mut Ctx<Trail<S, V, M>>,
    tag: Tag,
    to: EntityId,
) {
    ctx.private_mut().model.letters.push(tag);
    if ctx.actor().is_some() {
        ctx.after(Duration::from_millis(tag / 2), Effect::Letter(tag, to));
    }
}

pub fn pass_on<const S: bool, const V: u32, const M: bool>(
    ctx: &mut Ctx<Trail<S, V, M>>,
    tag: Tag,
    to: EntityId,
) {
    ctx.post(to, Effect::Letter(tag, to));
    ctx.webhook("passed", &tag);
}
