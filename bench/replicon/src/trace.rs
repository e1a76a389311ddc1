//! The movement trace that every contender replays.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use bevy::prelude::Resource;
use serde::{Deserialize, Deserializer, de::Error};

use crate::{
    grid::{RegionSize, Step, Tile},
    protocol::MAX_CLIENTS,
};

#[derive(Resource, Deserialize)]
pub struct Trace {
    pub region_size: RegionSize,
    pub interval_ns: u64,
    /// A player's index here is its netcode client id.
    pub players: Vec<Player>,
}

#[derive(Deserialize)]
pub struct Player {
    #[serde(flatten)]
    pub start: Tile,
    pub phase_ns: u64,
    /// One entry for each scheduled turn; `None` stands still.
    #[serde(rename = "steps", deserialize_with = "turns")]
    pub turns: Vec<Option<Step>>,
}

impl Trace {
    pub fn load(path: &Path) -> Result<Self> {
        let text = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let trace: Self = serde_json::from_slice(&text)
            .with_context(|| format!("{} is not a trace", path.display()))?;
        ensure!(
            trace.players.len() <= MAX_CLIENTS,
            "the trace has {} players, but renet's netcode transport holds at most {MAX_CLIENTS}",
            trace.players.len()
        );
        Ok(trace)
    }
}

fn turns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Option<Step>>, D::Error> {
    let turn = |letter| match letter {
        'N' => Ok(Some(Step::North)),
        'E' => Ok(Some(Step::East)),
        'S' => Ok(Some(Step::South)),
        'W' => Ok(Some(Step::West)),
        '.' => Ok(None),
        _ => Err(D::Error::custom(format!("`{letter}` is not one of N, E, S, W and `.`"))),
    };
    String::deserialize(deserializer)?.chars().map(turn).collect()
}
