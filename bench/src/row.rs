//! What is measured: a contender under a workload.

use std::{fmt, str::FromStr};

use anyhow::{Context, Error, Result, bail, ensure};
use pampa_bots::Scenario;
use serde::{Deserialize, Serialize};

pub const SHARDS: usize = 3;
/// The share of the land that a [`Variant::Dense`] row uses.
pub const DENSE_LAND: f64 = 0.1;

pub const SPREAD: Row = Row::pampa(Scenario::Spread, 3000);
pub const FLOOR: Row = SPREAD.by(Contender::Floor);
/// Fewer than `SPREAD`, as the bots do their side of TLS on the same cores.
pub const BESIDE_BROWSER: Row = Row::pampa(Scenario::Spread, 2000);
pub const BROWSER: Row = BESIDE_BROWSER.with(Variant::Wss);
pub const CROWD: Row = Row::pampa(Scenario::Crowd, 1000);
pub const HIDDEN_CROWD: Row = CROWD.with(Variant::Hidden);
pub const BORDER: Row = Row::pampa(Scenario::Border, 1000);
pub const IDLE: Row = Row::pampa(Scenario::Idle, 10_000);
pub const QUIET: Row = Row::pampa(Scenario::Spread, 100);
pub const FULL: Row = Row::pampa(Scenario::Spread, 5000);
/// As dense as [`FULL`].
pub const DENSE: Row = Row::pampa(Scenario::Spread, 500).with(Variant::Dense);
pub const ONE_SHARD: Row = SPREAD.with(Variant::Shards(1));
pub const EIGHT_SHARDS: Row = SPREAD.with(Variant::Shards(8));
pub const EMPTY: Row = Row::pampa(Scenario::Idle, 0);

/// Its name, such as `spread-3000-wss` or `nats-crowd-200`, says all about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Row {
    pub workload: Scenario,
    pub players: u32,
    pub variant: Variant,
    pub contender: Contender,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contender {
    Pampa,
    Floor,
    Nats,
    Replicon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variant {
    Plain,
    /// WebSocket over TLS.
    Wss,
    Dense,
    /// Every tenth player is hidden staff.
    Hidden,
    Shards(usize),
}

impl Row {
    pub const fn pampa(workload: Scenario, players: u32) -> Self {
        Self { workload, players, variant: Variant::Plain, contender: Contender::Pampa }
    }

    pub const fn by(self, contender: Contender) -> Self {
        Self { contender, ..self }
    }

    const fn with(self, variant: Variant) -> Self {
        Self { variant, ..self }
    }

    /// As `pampa bots --scenario` has it.
    pub fn workload_name(self) -> String {
        format!("{:?}", self.workload).to_lowercase()
    }

    pub fn shards(self) -> usize {
        if let Variant::Shards(count) = self.variant { count } else { SHARDS }
    }
}

impl Contender {
    pub const PEERS: [Self; 2] = [Self::Nats, Self::Replicon];

    pub fn title(self) -> &'static str {
        match self {
            Self::Pampa => "Pampa",
            Self::Floor => "the floor",
            Self::Nats => "plain NATS",
            Self::Replicon => "bevy_replicon",
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (workload, players) = (self.workload_name(), self.players);
        match self.contender {
            _ if *self == EMPTY => write!(f, "empty"),
            Contender::Pampa => write!(f, "{workload}-{players}"),
            Contender::Floor => write!(f, "floor-{players}"),
            Contender::Nats => write!(f, "nats-{workload}-{players}"),
            Contender::Replicon => write!(f, "replicon-{workload}-{players}"),
        }?;
        match self.variant {
            Variant::Plain => Ok(()),
            Variant::Wss => write!(f, "-wss"),
            Variant::Dense => write!(f, "-dense"),
            Variant::Hidden => write!(f, "-hidden"),
            Variant::Shards(count) => write!(f, "-shards-{count}"),
        }
    }
}

impl FromStr for Row {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let words: Vec<&str> = name.split('-').collect();
        let (contender, workload, rest) = match words[..] {
            ["empty"] => return Ok(EMPTY),
            ["floor", ref rest @ ..] => (Contender::Floor, "spread", rest),
            ["nats", workload, ref rest @ ..] => (Contender::Nats, workload, rest),
            ["replicon", workload, ref rest @ ..] => (Contender::Replicon, workload, rest),
            _ => (Contender::Pampa, words[0], &words[1..]),
        };
        let workload = match workload {
            "spread" => Scenario::Spread,
            "crowd" => Scenario::Crowd,
            "border" => Scenario::Border,
            "idle" => Scenario::Idle,
            _ => bail!("the workload is spread, crowd, border or idle"),
        };
        let (players, rest) = rest.split_first().context("a number of players must follow")?;
        let players = players.parse().ok().filter(|&players| players > 0);
        let players = players.context("a number of players must follow the workload")?;
        let variant = match rest {
            [] => Variant::Plain,
            ["wss"] => Variant::Wss,
            ["dense"] if workload == Scenario::Spread => Variant::Dense,
            ["hidden"] => Variant::Hidden,
            ["shards", count] if *count != "0" => Variant::Shards(count.parse()?),
            _ => {
                bail!("only -wss, -hidden, -shards-N or, in spread, -dense may follow the players")
            }
        };
        let is_compared =
            variant == Variant::Plain && matches!(workload, Scenario::Spread | Scenario::Crowd);
        ensure!(contender == Contender::Pampa || is_compared, "only Pampa runs that");
        Ok(Self { workload, players, variant, contender })
    }
}

impl Default for Row {
    fn default() -> Self {
        EMPTY
    }
}

impl From<Row> for String {
    fn from(row: Row) -> Self {
        row.to_string()
    }
}

impl TryFrom<String> for Row {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_row_back() {
        for row in [
            SPREAD,
            FLOOR,
            BROWSER,
            DENSE,
            HIDDEN_CROWD,
            EIGHT_SHARDS,
            EMPTY,
            CROWD.by(Contender::Nats),
        ] {
            assert_eq!(row.to_string().parse::<Row>().unwrap(), row);
        }
        for name in ["", "spread", "spread-0", "walk-5", "nats-idle-5", "floor-5-wss"] {
            assert!(name.parse::<Row>().is_err(), "{name}");
        }
    }
}
