//! Makes all that a hook can reach read-only. A table that one hook changed would differ from shard to shard.

use std::collections::HashSet;

use mlua::{Function, Lua, Result, Value, ffi};

/// Freezes every table that can be reached from `waiting`, also through the variables that functions have captured.
pub fn freeze(lua: &Lua, mut waiting: Vec<Value>) -> Result<()> {
    let mut seen = HashSet::new();
    while let Some(value) = waiting.pop() {
        match value {
            _ if !seen.insert(value.to_pointer()) => {}
            Value::Table(table) => {
                table.set_readonly(true);
                waiting.extend(table.metatable().map(Value::Table));
                table.for_each(|key: Value, value: Value| {
                    waiting.extend(
                        [key, value].into_iter().filter(|it| it.is_table() || it.is_function()),
                    );
                    Ok(())
                })?;
            }
            Value::Function(function) if function.info().what == "Lua" => {
                for index in 1..=function.info().num_upvalues {
                    waiting.push(captured(lua, &function, index)?);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

#[expect(unsafe_code, reason = "mlua has no other way to read a captured variable")]
fn captured(lua: &Lua, function: &Function, index: u8) -> Result<Value> {
    // SAFETY: the function is the only value on the stack, which has room for three more. Neither call
    // raises an error or unwinds, and an index that the function lacks pushes nothing.
    unsafe {
        lua.exec_raw(function, |state| {
            ffi::lua_getupvalue(state, 1, index.into());
            ffi::lua_remove(state, 1);
        })
    }
}
