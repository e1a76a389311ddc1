//! The rules API's own types, as scripts have them. `shapes.d.luau` declares them.

use mlua::{Lua, Result, Value};
use pampa_rules::{
    Container, DIRECTIONS, Definition, Direction, EntityId, Feature, Ground, Item, Kind, LiveTile,
    Location, Online, Place, Recovery, Terrain, Tile, WAYS, Way,
};
use serde_json::Value as Json;

use crate::seen::Entity;
use crate::value::{Read, Typed, Write, field, table, typed};

pub(crate) const DECLARATIONS: &str = include_str!("shapes.d.luau");

const WAY_WORDS: [&str; 8] =
    ["north", "east", "south", "west", "north_east", "south_east", "south_west", "north_west"];
const KINDS: [(Kind, &str); 4] = [
    (Kind::Character, "character"),
    (Kind::Creature, "creature"),
    (Kind::Item, "item"),
    (Kind::Fixture, "fixture"),
];
const RECOVERIES: [(Recovery, &str); 3] = [
    (Recovery::TryAgain, "try_again"),
    (Recovery::SendBack, "send_back"),
    (Recovery::GiveUp, "give_up"),
];
const FLAGS: [(Terrain, &str); 5] = [
    (Terrain::WALL, "wall"),
    (Terrain::WATER, "water"),
    (Terrain::SAFE, "safe"),
    (Terrain::NO_CREATURES, "no_creatures"),
    (Terrain::UNDER_ROOF, "roof"),
];

/// Where items are.
#[derive(Clone, Debug)]
pub enum Holder {
    Place(Place),
    Container(Container),
}

/// A container. It is no table, so that no client's command can pass for one.
pub(crate) struct Named(pub Container);

/// What a function returns that never returns.
pub(crate) enum Never {}

/// The name of a definition, or its number.
pub(crate) struct Reference(pub String);

typed! {
    // A text, as Luau's numbers cannot hold every id. A number is refused, as it would never equal one.
    EntityId = "Id", "an id (use tostring on a number from a client)",
        read |value| String::read(value.clone()).ok()?.parse().ok().map(EntityId),
        write |it, lua| it.to_string().write(lua)?;
    Reference = "string | number", "a name or a number",
        read |value| value.as_u32().map(|it| it.to_string()).or_else(|| String::read(value.clone()).ok()).map(Reference),
        write |it, lua| it.0.write(lua)?;
    Tile = "Tile", "a tile",
        read |value| Some(Tile::new(field(value, "plane")?, field(value, "x")?, field(value, "y")?)),
        write |it, lua| table!(lua; plane = it.plane, x = it.x, y = it.y);
    Way = "Way", "a way, such as \"north\" or \"south_east\"",
        read |value| named(WAYS.into_iter().zip(WAY_WORDS), value),
        write |it, lua| name(WAYS.into_iter().zip(WAY_WORDS), it, lua)?;
    Direction = "Direction", "\"north\", \"east\", \"south\" or \"west\"",
        read |value| named(DIRECTIONS.into_iter().zip(WAY_WORDS), value),
        write |it, lua| Way::from(it).write(lua)?;
    Kind = "Kind", "\"character\", \"creature\", \"item\" or \"fixture\"",
        read |value| named(KINDS, value),
        write |it, lua| name(KINDS, it, lua)?;
    Recovery = "Recovery", "\"try_again\", \"send_back\" or \"give_up\"",
        read |value| named(RECOVERIES, value),
        write |it, lua| name(RECOVERIES, it, lua)?;
    Terrain = "Terrain", "a table of flags",
        read |value| {
            let set = FLAGS.into_iter().filter(|(_, word)| field(value, word) == Some(true));
            value.is_table().then(|| set.fold(Terrain::OPEN, |all, (flag, _)| all.with(flag)))
        },
        write |it, lua| Value::Table(lua.create_table_from(FLAGS.map(|(flag, word)| (word, it.has(flag))))?);
    LiveTile = "LiveTile", "a live tile, with a ground and a feature that exist",
        read |value| {
            let word = |key| field::<Option<String>>(value, key).map(|it| it.map(|word| format!("{key}_{word}").to_uppercase()));
            Some(LiveTile {
                terrain: field::<Option<_>>(value, "terrain")?.unwrap_or_default(),
                ground: word("ground")?.map_or(Some(None), |word| Ground::from_str_name(&word).map(Some))?,
                feature: word("feature")?.map_or(Some(Feature::None), |word| Feature::from_str_name(&word))?,
                graphic: field::<Option<_>>(value, "graphic")?.unwrap_or(0),
            })
        },
        write |it, lua| {
            let word = |name: &str| name.split_once('_').map(|(_, word)| word.to_lowercase());
            let (ground, feature) = (it.ground.and_then(|it| word(it.as_str_name())), word(it.feature.as_str_name()));
            table!(lua; terrain = it.terrain, ground = ground, feature = feature, graphic = it.graphic)
        };
    // `state` is the data as the database has it, by which a stack is told from a changed one.
    Item = "Item", "an item, as ctx:inventory() or ctx:items_in() gives it",
        read |value| Some(Item {
            id: field(value, "id")?,
            definition: field(value, "definition")?,
            amount: field(value, "amount")?,
            state: field(value, "state")?,
        }),
        write |it, lua| table!(lua; id = it.id, definition = it.definition, amount = it.amount, data = it.data::<Json>(), state = it.state);
}

impl Holder {
    pub fn location(&self) -> Location<'_> {
        match self {
            Self::Place(place) => (*place).into(),
            Self::Container(container) => container.into(),
        }
    }
}

impl Typed for Holder {
    fn luau() -> String {
        "Holder".into()
    }
}

impl Read for Holder {
    fn read(value: Value) -> Result<Self> {
        if let Some(named) = value.as_userdata().and_then(|it| it.borrow::<Named>().ok()) {
            return Ok(Self::Container(named.0.clone()));
        }
        let held = EntityId::read(value.clone()).map(Place::Held);
        let place = held.or_else(|_| Tile::read(value.clone()).map(Place::Ground));
        place
            .map(Self::Place)
            .map_err(|_| crate::value::wrong("an id, a tile or a container(NAME)", &value))
    }
}

/// Implements [`Typed`] and [`Write`], for what a script only gets.
macro_rules! given {
    ($($type:ty = $name:literal, |$it:ident, $lua:pat_param| $write:expr;)*) => {$(
        impl Typed for $type {
            fn luau() -> String {
                $name.into()
            }
        }

        impl Write for $type {
            fn write(self, $lua: &Lua) -> Result<Value> {
                let $it = self;
                Ok($write)
            }
        }
    )*};
}

given! {
    Entity = "Entity", |it, lua| Value::UserData(lua.create_userdata(it)?);
    Named = "Container", |it, lua| Value::UserData(lua.create_any_userdata(it)?);
    Online = "Online", |it, lua| table!(lua; id = it.id, name = it.name);
    Definition = "Definition", |it, lua| Value::Table(lua.create_table_from(it.0)?);
}

impl Typed for Never {
    fn luau() -> String {
        "never".into()
    }
}

impl Write for Never {
    fn write(self, _: &Lua) -> Result<Value> {
        match self {}
    }
}

fn named<T>(words: impl IntoIterator<Item = (T, &'static str)>, value: &Value) -> Option<T> {
    let text = value.as_string()?;
    words.into_iter().find(|(_, word)| *text == *word).map(|(it, _)| it)
}

fn name<T: PartialEq>(
    words: impl IntoIterator<Item = (T, &'static str)>,
    wanted: T,
    lua: &Lua,
) -> Result<Value> {
    let (_, word) = words.into_iter().find(|(it, _)| *it == wanted).expect("each has a word");
    lua.create_string(word).map(Value::String)
}
