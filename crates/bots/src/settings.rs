//! What a run is asked to do.

use std::{error::Error, time::Duration};

use clap::builder::{RangedI64ValueParser, TypedValueParser};
use pampa_client::Gateways;
use pampa_proto::rpc::Rpc;

/// Where the bots stand and what they do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Scenario {
    /// Wander over all the land of the main plane
    Spread,
    /// Wander inside one view
    Crowd,
    /// Walk back and forth across shard borders
    Border,
    /// Stand still, all over the main plane's land
    Idle,
    /// Drop, grab and hand over items on shard borders, in the game that ships
    Items,
    /// Wander near where new players appear
    Stroll,
}

#[derive(Clone, Debug, clap::Args)]
#[group(skip)]
pub struct Settings {
    #[arg(skip)]
    pub gateways: Gateways,
    /// How many bots
    #[arg(long, env = "PAMPA_COUNT", default_value_t = 100, value_name = "N")]
    #[arg(value_parser = RangedI64ValueParser::<usize>::new().range(1..=100_000))]
    pub count: usize,
    /// With `None` they walk until they are stopped.
    #[arg(help = "How long they walk once all are in the world. Ctrl-C ends the walk early")]
    #[arg(long = "seconds", env = "PAMPA_SECONDS", default_value = "60")]
    #[arg(value_name = "S", value_parser = seconds())]
    pub duration: Option<Duration>,
    /// How long they walk before that, with only faults counted
    #[arg(long, env = "PAMPA_WARM_UP", default_value = "0")]
    #[arg(value_name = "S", value_parser = seconds())]
    pub warm_up: Duration,
    /// The share of the main plane's land that `spread` and `idle` start on
    #[arg(long, env = "PAMPA_LAND", default_value_t = 1.0, value_name = "SHARE")]
    #[arg(value_parser = share)]
    pub land: f64,
    /// Where they stand and what they do
    #[arg(long, env = "PAMPA_SCENARIO", default_value = "spread")]
    pub scenario: Scenario,
    /// Fixes where they start. Runs at the same time need different seeds or scenarios
    #[arg(long, env = "PAMPA_SEED", default_value_t = 1, value_name = "N")]
    pub seed: u64,
    /// How to reach the shards, to compare each view with what they hold at the end.
    #[arg(skip)]
    pub check: Option<Rpc>,
    /// How long a view may take to become true in the check
    #[arg(long = "settle-seconds", env = "PAMPA_SETTLE_SECONDS", default_value = "15")]
    #[arg(value_name = "S", value_parser = seconds())]
    pub settle: Duration,
}

fn seconds() -> impl TypedValueParser<Value = Duration> {
    clap::value_parser!(u32).map(|seconds| Duration::from_secs(seconds.into()))
}

fn share(text: &str) -> Result<f64, Box<dyn Error + Send + Sync>> {
    let share = text.trim().parse()?;
    if 0.0 < share && share <= 1.0 {
        Ok(share)
    } else {
        Err("a share is above 0 and at most 1".into())
    }
}

impl Scenario {
    pub(crate) fn is_on_borders(self) -> bool {
        matches!(self, Self::Border | Self::Items)
    }

    /// Runs that differ in scenario or seed have different characters, and can share a world.
    pub fn bot_name(self, seed: u64, index: usize) -> String {
        match (self, seed) {
            (Self::Stroll, 0) => format!("Gaucho#{}", index + 1),
            _ => format!("{self:?}#{seed}.{}", index + 1),
        }
    }
}
