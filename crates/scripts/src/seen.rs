//! Another entity, as a script has it.

use mlua::{Error, Lua, MetaMethod, Result, UserData, UserDataMethods, Value};
use pampa_rules::{Game, Item, Seen, host::EntityInfo};
use serde_json::Value as Json;

use crate::value::Write;

/// Each field is made when it is read, as a script looks at little of most that it sees.
#[derive(Debug)]
pub struct Entity {
    info: EntityInfo,
    name: String,
    item: Option<Item>,
    decode: fn(&[u8]) -> serde_json::Result<Json>,
}

impl Entity {
    pub fn new<G: Game>(seen: &Seen<G>) -> Self {
        let decode = |state: &[u8]| {
            serde_json::to_value(serde_json::from_slice::<G::Public>(state).unwrap_or_default())
        };
        Self { info: seen.info().clone(), name: seen.name().into(), item: seen.item(), decode }
    }

    fn field(
        lua: &Lua,
        Self { info, name, item, decode }: &Self,
        key: mlua::LuaString,
    ) -> Result<Value> {
        match &*key.as_bytes() {
            b"id" => info.id.write(lua),
            b"kind" => info.kind.write(lua),
            b"name" => name.clone().write(lua),
            b"definition" => info.definition.write(lua),
            b"tile" => info.tile.write(lua),
            b"heading" => info.heading.write(lua),
            b"is_solid" => info.solid.write(lua),
            b"is_hidden" => (!info.seen_by.is_empty()).write(lua),
            b"pace" => info.pace().write(lua),
            // An item's state is its data.
            b"public" => decode(if item.is_some() { b"" } else { &info.state })
                .map_err(Error::runtime)?
                .write(lua),
            b"item" => item.clone().write(lua),
            _ => Err(Error::runtime(format!("an Entity has no field {}", key.display()))),
        }
    }
}

impl UserData for Entity {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, Self::field);
    }
}
