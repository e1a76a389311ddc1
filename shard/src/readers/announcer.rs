//! Tells every shard who is in the world here, for a game that lists who is online.

use std::time::Duration;

use bytes::Bytes;
use pampa_feed::{BusRequest, Subject};
use pampa_proto::feed::{Listing, Roster};
use pampa_world::{EntityInfo, Kind, Version};
use prost::Message;

use crate::{
    context::Context,
    entity::Dirty,
    journal::{Departure, Entry},
    split::split,
};

/// A change is told at once. Everyone is listed again this often, as any message can be lost.
const INTERVAL: Duration = Duration::from_secs(5);
/// So the players of a shard that has died are listed for this long, unless they come back.
const LISTED_FOR: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub(crate) struct Announcer {
    listings: Vec<Listing>,
    /// When to list everyone. Absent while nobody is online.
    next: Option<Duration>,
    is_subscribed: bool,
    has_asked: bool,
}

impl Announcer {
    pub fn handle_message(&mut self, cx: &mut Context, message: Bytes) {
        let (roster, now) = (Roster::decode(message).unwrap_or_default(), cx.now());
        roster.listings.into_iter().for_each(|it| cx.state.roster_mut().handle_listing(now, it));
        if roster.asks {
            self.next = Some(now);
        }
    }

    /// Messages may have been lost, either way.
    pub fn handle_reconnect(&mut self) {
        self.has_asked = false;
    }

    pub fn read(&mut self, cx: &mut Context, entry: &Entry) {
        let listing = match entry {
            Entry::Entered { info, .. } if is_news(cx, info) => listing(info),
            Entry::Changed { info, dirty, .. }
                if dirty.contains(Dirty::INFO) && is_news(cx, info) =>
            {
                listing(info)
            }
            Entry::Left {
                id, how: Departure::Removed(Version { incarnation, counter }), ..
            } => {
                let Some(listed) = cx.state.roster().get(*id) else { return };
                let (name, incarnation, counter) =
                    (listed.online.name.clone(), *incarnation, *counter);
                Listing {
                    id: id.0,
                    incarnation,
                    counter,
                    name,
                    seen_by: Vec::new(),
                    has_left: true,
                }
            }
            _ => return,
        };
        self.list(cx, listing);
    }

    /// `room` is for the listings of one message.
    pub fn flush(&mut self, cx: &mut Context, room: usize) {
        let now = cx.now();
        if !std::mem::replace(&mut self.is_subscribed, true) {
            cx.outbox.bus(BusRequest::Subscribe(Subject::Online));
        }
        if self.next.take_if(|next| *next <= now).is_some() {
            cx.state.roster_mut().forget_before(now.saturating_sub(LISTED_FOR));
            let players = cx.state.characters();
            Vec::from_iter(players.map(|it| listing(&it.info)))
                .into_iter()
                .for_each(|it| self.list(cx, it));
        }
        if !cx.state.roster().is_empty() {
            self.next.get_or_insert(now + INTERVAL);
        }
        let asks = !std::mem::replace(&mut self.has_asked, true);
        if asks || !self.listings.is_empty() {
            for listings in split(std::mem::take(&mut self.listings), room) {
                let message = Roster { listings, asks }.encode_to_vec().into();
                cx.outbox.bus(BusRequest::Publish(Subject::Online, message));
            }
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.next
    }

    fn list(&mut self, cx: &mut Context, listing: Listing) {
        cx.state.roster_mut().handle_listing(cx.time.now, listing.clone());
        self.listings.push(listing);
    }
}

/// A handoff is no news, unless the character has dodged both shards' lists.
fn is_news(cx: &Context, info: &EntityInfo) -> bool {
    info.kind == Kind::Character
        && cx.state.roster().get(info.id).is_none_or(|listed| {
            listed.has_left
                || listed.online.seen_by != info.seen_by
                || listed.heard_at + INTERVAL < cx.now()
        })
}

fn listing(info: &EntityInfo) -> Listing {
    let (Version { incarnation, counter }, name) = (info.version, info.name.to_string());
    Listing {
        id: info.id.0,
        incarnation,
        counter,
        name,
        seen_by: info.seen_by.to_vec(),
        has_left: false,
    }
}
