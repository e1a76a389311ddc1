//! Commands, events and effects. `docs/game.md` explains the first two.

mod command;
mod effect;
mod event;
mod menu;
mod text;

pub use command::{Command, Destination, Request};
pub use effect::{Blow, Effect, Happening, Kill, Order, PartyRequest, Roster, TradeStep};
pub use event::{Event, Friend, Goal, Mail, Member, Quest, Stack, TradeResult};
pub use menu::{Action, Asks, Menu, MenuOption};
pub use text::Text;
