//! The game's value: its settings, and what it has read of the world.

use std::sync::OnceLock;

use pampa_rules::{World, host::Rules};
use pampa_scripts::Scripts;

use crate::{catalogue::Catalogue, kit::Kit};

/// The game's own flags.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Settings {
    /// What a new character holds: objects by number, name or sort (boat, weapon, armour, shield,
    /// helmet, potion, food, gold), each with an amount after a colon
    #[arg(long, env = "PAMPA_STARTING_KIT", value_name = "LIST", default_value = Kit::DEFAULT)]
    pub starting_kit: Kit,
    /// Let players step diagonally
    #[arg(long, env = "PAMPA_DIAGONALS")]
    pub diagonals: bool,
}

/// The game. One value serves one release, whose definitions it reads once.
#[derive(Debug, Default)]
pub struct Adventure {
    pub(crate) settings: Settings,
    pub(crate) scripts: Scripts<Self>,
    catalogue: OnceLock<Catalogue>,
}

impl Adventure {
    pub fn new(settings: Settings) -> Self {
        Self::with_scripts(settings, Scripts::default())
    }

    pub(crate) fn with_scripts(settings: Settings, scripts: Scripts<Self>) -> Self {
        Self { settings, scripts, catalogue: OnceLock::new() }
    }

    /// The game for a shard. So its hooks are compiled with this crate, and optimised as it is.
    pub fn rules(settings: Settings) -> Rules {
        Self::new(settings).into()
    }

    pub(crate) fn catalogue(&self, world: &World) -> &Catalogue {
        self.catalogue.get_or_init(|| Catalogue::new(&world.definitions))
    }
}
