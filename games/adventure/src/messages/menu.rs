//! What a menu shows, and what its options do.

use pampa_rules::EntityId;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::text::Text;

/// All that a client needs to draw it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Menu {
    pub id: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<Text>,
    /// The speaker's definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creature: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<Text>,
    pub options: Vec<MenuOption>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct MenuOption {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Text>,
    /// An object to draw and name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition: Option<u32>,
    /// How many there are, and so the most that may be chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<u32>,
    /// Gold for one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asks: Option<Asks>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<_>")]
    pub disabled: bool,
}

impl MenuOption {
    pub fn labelled(english: &str, spanish: &str) -> Self {
        Self { label: Some(Text::new(english, spanish)), ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Asks {
    Amount,
    Text,
}

/// What choosing an option does. It never leaves the server. A number is a creature's definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Close,
    Greet(u32),
    ShowStock(u32),
    ShowBids(u32),
    ShowBank,
    /// The option's object, at the option's price.
    Buy(u32),
    Sell(u32, EntityId),
    /// Runs the `on.choice` of this name.
    Script(pampa_scripts::Message),
}
