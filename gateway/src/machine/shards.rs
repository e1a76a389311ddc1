//! The gateway's side of its talk with shards.

use std::{collections::BTreeMap, time::Duration};

use pampa_proto::{
    client::server_message::Message,
    shard::{Own, ToGateway, ToShard, to_gateway},
};
use pampa_store::Directory;
use pampa_world::{EntityId, ShardId};

use super::{Attachment, End, Gateway, Routes};
use crate::Closing;

impl Gateway {
    /// Takes one message from a shard's link.
    pub fn handle_shard(&mut self, now: Duration, from: ShardId, message: ToGateway) {
        let entity = EntityId(message.entity);
        let session = self.attachments.get(&entity).map(Attachment::session);
        if session != Some(message.session) || !self.routes.is_linked(from) {
            return;
        }
        match message.message {
            Some(to_gateway::Message::Own(own)) => self.handle_own(now, entity, from, own),
            Some(to_gateway::Message::Event(payload)) => {
                if let Some(event) =
                    self.drive(now, entity, |it, _| it.tells.accept(now, from, payload))
                {
                    self.screens.post(entity, Message::Event(event));
                }
            }
            Some(to_gateway::Message::Elsewhere(elsewhere)) => {
                self.drive(now, entity, |it, routes| it.redirect(now, from, elsewhere, routes));
            }
            Some(to_gateway::Message::Displaced(_)) => {
                self.forget(now, entity, End::Closed(Closing::Displaced));
            }
            Some(to_gateway::Message::Left(left)) => {
                let end = left.kicked.map(Closing::Kicked).map_or(End::LoggedOut, End::Closed);
                self.forget(now, entity, end);
            }
            None => {}
        }
    }

    fn handle_own(&mut self, now: Duration, entity: EntityId, from: ShardId, mut own: Own) {
        let tile = own.tile.unwrap_or_default().into();
        let Some(subregion) = self.layout.subregion_at(tile) else { return };
        let details = own.details.take();
        let accepted = self.drive(now, entity, |attachment, routes| {
            attachment.accept(now, from, own, subregion.region(), routes)
        });
        if let Some(position) = accepted
            && let Some(screen) = self.screens.touch(entity)
        {
            screen.set_own(position, details);
            screen.watch(now, Some(subregion), &self.layout, &mut self.replica);
        }
    }

    /// A shard has accepted this gateway's stream. Until then nothing is sent to it or taken from it.
    pub fn handle_link_up(&mut self, now: Duration, shard: ShardId) {
        self.routes.link(shard);
        self.drive_all(now, |attachment, routes| attachment.find_route(now, routes));
    }

    /// Whatever was on its way to or from the shard may be lost.
    pub fn handle_link_down(&mut self, now: Duration, shard: ShardId) {
        if self.routes.unlink(shard) {
            self.drive_all(now, |attachment, _| attachment.lose(now, shard));
        }
    }

    /// The link to a shard that is no longer listed counts as down.
    pub fn handle_directory(&mut self, now: Duration, directory: Directory) {
        let Some(gone) = self.routes.set_directory(directory) else { return };
        for shard in gone {
            self.handle_link_down(now, shard);
        }
        self.drive_all(now, |attachment, routes| attachment.find_route(now, routes));
    }

    /// All that waits for each shard, in order. Under load it is held back until a timeout.
    pub fn take_batches(&mut self, now: Duration) -> BTreeMap<ShardId, Vec<ToShard>> {
        if self.next_batch().is_none_or(|due| now < due) {
            return BTreeMap::new();
        }
        self.pace.batched = now;
        self.routes.take_outgoing()
    }

    pub(super) fn next_batch(&self) -> Option<Duration> {
        self.routes.waiting().map(|messages| self.pace.next_batch(messages))
    }

    /// Whether the directory has proved out of date since the last call.
    pub fn take_directory_wish(&mut self) -> bool {
        self.routes.take_directory_wish()
    }

    fn drive_all(&mut self, now: Duration, change: impl Fn(&mut Attachment, &mut Routes)) {
        for entity in self.attachments.keys().copied().collect::<Vec<_>>() {
            self.drive(now, entity, &change);
        }
    }
}
