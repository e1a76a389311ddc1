//! What the shard has to send at the end of the tick.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
};

use bytes::Bytes;
use pampa_feed::BusRequest;
use pampa_proto::shard::{
    Bounce, Effect, Empty, Offer, PeerMessage, ToGateway, effect, peer_message, to_gateway,
};
use pampa_world::{EntityId, GatewayId, ShardId};

use crate::{entity::Session, io::Output};

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    outputs: Vec<Output>,
    to_gateways: BTreeMap<GatewayId, Vec<ToGateway>>,
    to_peers: BTreeMap<ShardId, Vec<PeerMessage>>,
    /// Those that are yet to be routed. Their targets may be on this shard.
    pub effects: VecDeque<Effect>,
}

impl Outbox {
    pub fn push(&mut self, output: Output) {
        self.outputs.push(output);
    }

    pub fn bus(&mut self, request: BusRequest) {
        self.push(Output::Bus(request));
    }

    pub fn gateway(&mut self, to: Session, message: to_gateway::Message) {
        let message = ToGateway { entity: to.id.0, session: to.number, message: Some(message) };
        self.to_gateways.entry(to.gateway).or_default().push(message);
    }

    pub fn peer(&mut self, to: ShardId, message: peer_message::Message) {
        self.to_peers.entry(to).or_default().push(PeerMessage { message: Some(message) });
    }

    /// Tells another shard that the database has news for it.
    pub fn refresh(&mut self, peer: ShardId) {
        self.peer(peer, peer_message::Message::Refresh(Empty {}));
    }

    /// Returns an effect to the entity that sent it.
    pub fn send_back(&mut self, to: EntityId, payload: Bytes, why: Bounce) {
        let (target, returned) = (Some(effect::Target::Entity(to.0)), Some(why.into()));
        self.effects.push_back(Effect { target, payload, returned, ..Effect::default() });
    }

    pub fn offers(&mut self) -> impl Iterator<Item = &mut Offer> {
        self.to_peers.values_mut().flatten().filter_map(|it| match &mut it.message {
            Some(peer_message::Message::Offer(offer)) => Some(offer),
            _ => None,
        })
    }

    pub fn take(&mut self) -> Vec<Output> {
        assert!(self.effects.is_empty(), "an effect was not routed");
        let gateways = mem::take(&mut self.to_gateways).into_iter();
        self.outputs.extend(gateways.map(|(id, messages)| Output::Gateway(id, messages)));
        let peers = mem::take(&mut self.to_peers).into_iter();
        self.outputs.extend(peers.map(|(id, messages)| Output::Peer(id, messages)));
        mem::take(&mut self.outputs)
    }
}
