//! Channels, and who is online. Neither needs the database.

use super::{Ctx, MESSAGE_LIMIT};
use crate::{
    call::{Message, Online},
    json::write,
    types::GameTypes,
};

/// How many channels a character can be in.
pub const CHANNEL_LIMIT: usize = 32;
const NAME_LIMIT: usize = 256;

/// These panic if a channel's name has over 256 bytes.
impl<'a, G: GameTypes> Ctx<'a, G> {
    /// The channels that this character is in, in order. They are saved with it.
    pub fn channels(&self) -> impl Iterator<Item = &str> {
        self.channels.iter().map(String::as_str)
    }

    /// Has this character's player get the channel's events, from a moment after the hook. False,
    /// with no change, if it is in [`CHANNEL_LIMIT`](crate::CHANNEL_LIMIT) others.
    pub fn join_channel(&mut self, channel: &str) -> bool {
        if !self.channels.contains(channel) && self.channels.len() < CHANNEL_LIMIT {
            self.channels.to_mut().insert(checked(channel));
        }
        self.channels.contains(channel)
    }

    /// False if it was not in the channel.
    pub fn leave_channel(&mut self, channel: &str) -> bool {
        self.channels.contains(channel) && self.channels.to_mut().remove(channel)
    }

    /// Sends an event to every player who is in the channel. Any entity can, without being in it.
    pub fn publish(&mut self, channel: &str, event: G::Event) {
        let (channel, payload) = (checked(channel), write("event", &event, MESSAGE_LIMIT));
        self.outcome.messages.push(Message::Line { channel, payload });
    }

    /// The character of this name, however it is typed, if it is in the world and not hidden from this entity.
    ///
    /// Panics unless the game has [`LISTS_ONLINE`](crate::Game::LISTS_ONLINE).
    pub fn online(&self, name: &str) -> Option<&'a Online> {
        assert!(G::HAS_ROSTER, "the game lacks LISTS_ONLINE");
        self.call.surroundings.online(name).filter(|it| self.may_list(it))
    }

    /// All of whom [`online`](Self::online) tells, in the order of their names.
    pub fn all_online(&self) -> impl Iterator<Item = &'a Online> {
        assert!(G::HAS_ROSTER, "the game lacks LISTS_ONLINE");
        self.call.surroundings.all_online().filter(|it| self.may_list(it))
    }

    fn may_list(&self, other: &Online) -> bool {
        other.id == self.id() || self.sight.sees(&other.seen_by)
    }
}

fn checked(channel: &str) -> String {
    assert!(channel.len() <= NAME_LIMIT, "a channel's name has over 256 bytes");
    channel.into()
}
