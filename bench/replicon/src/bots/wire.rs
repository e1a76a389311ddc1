//! Reads the replication messages of bevy_replicon 0.44, as far as this server uses them.
//!
//! The format is private to replicon: its `client.rs` is the reference.

use anyhow::{Result, ensure};
use bevy_replicon::postcard;
use serde::de::DeserializeOwned;

use crate::{grid::Tile, protocol::Welcome};

const DESPAWNS: u8 = 0b100;
const CHANGES: u8 = 0b1_0000;
const MUTATIONS: u8 = 0b100;

/// The index of a server entity. Nobody leaves during a run, so the generation is not needed.
pub type EntityIndex = usize;

/// Far above what a full server uses. It bounds the tables that are indexed by entity.
const MAX_ENTITY_INDEX: EntityIndex = 1 << 14;

/// The reliable message: entities that left or entered the view.
pub struct Update<'a> {
    pub tick: u32,
    pub despawns: Vec<EntityIndex>,
    pub spawns: Tiles<'a>,
}

impl<'a> Update<'a> {
    pub fn read(mut bytes: &'a [u8]) -> Result<Self> {
        let (flags, tick): (u8, u32) = take(&mut bytes)?;
        ensure!(flags & !(DESPAWNS | CHANGES) == 0, "an update has the flags {flags:#b}");
        let mut despawns = Vec::new();
        if flags & DESPAWNS != 0 {
            // The last array of a message has no length, and runs to the end.
            let count = if flags & CHANGES != 0 { take(&mut bytes)? } else { usize::MAX };
            while despawns.len() < count && !bytes.is_empty() {
                despawns.push(entity(&mut bytes)?);
            }
        }
        Ok(Self { tick, despawns, spawns: Tiles(bytes) })
    }
}

/// The unreliable message: tiles that changed since the client last acknowledged them.
pub struct Mutations<'a> {
    /// What the client sends back as its acknowledgement.
    pub index: [u8; 2],
    /// The update that must be applied first.
    pub update_tick: u32,
    pub tick: u32,
    pub tiles: Tiles<'a>,
}

impl<'a> Mutations<'a> {
    pub fn read(mut bytes: &'a [u8]) -> Result<Self> {
        let (flags, index, update_tick, tick): (u8, _, _, _) = take(&mut bytes)?;
        ensure!(flags == MUTATIONS, "a mutate message has the flags {flags:#b}");
        Ok(Self { index, update_tick, tick, tiles: Tiles(bytes) })
    }
}

pub struct Tiles<'a>(&'a [u8]);

impl Tiles<'_> {
    pub fn read(&mut self) -> Result<Option<(EntityIndex, Tile)>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let entity = entity(&mut self.0)?;
        let (_size, _component, tile): (usize, usize, Tile) = take(&mut self.0)?;
        Ok(Some((entity, tile)))
    }
}

pub fn welcome(mut bytes: &[u8]) -> Result<EntityIndex> {
    let Welcome(index) = take(&mut bytes)?;
    bounded(index)
}

fn entity(bytes: &mut &[u8]) -> Result<EntityIndex> {
    let flagged: u32 = take(bytes)?;
    if flagged & 1 != 0 {
        let _generation: u32 = take(bytes)?;
    }
    bounded(flagged >> 1)
}

fn bounded(index: u32) -> Result<EntityIndex> {
    let index = index as EntityIndex;
    ensure!(index <= MAX_ENTITY_INDEX, "the entity index {index} is too large");
    Ok(index)
}

fn take<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T> {
    let (value, rest) = postcard::take_from_bytes(bytes)?;
    *bytes = rest;
    Ok(value)
}
