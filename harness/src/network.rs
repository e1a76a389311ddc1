//! Messages on their way. Each link keeps its own order, and different links overtake each other.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use pampa_feed::{BusEvent, BusRequest, Subject};
use pampa_proto::shard::{PeerMessage, ToGateway, ToShard};
use pampa_shard::Input;
use pampa_store::{Beat, Commit};
use pampa_world::ShardId;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Shard(ShardId),
    Gateway,
    Bus,
    Database,
}

#[allow(clippy::large_enum_variant)]
pub enum Message {
    Commands(Vec<ToShard>),
    Replies(Vec<ToGateway>),
    Peer(Vec<PeerMessage>),
    BusRequest(BusRequest),
    BusEvent(BusEvent),
    Commit(Commit),
    Beat(Beat),
    /// From the database.
    Answer(Input),
}

pub struct Network {
    rng: SmallRng,
    lag: Duration,
    /// By time of arrival, and then order of sending.
    flying: BTreeMap<(Duration, u64), (Node, Node, Message)>,
    sent: u64,
    last_arrival: BTreeMap<(Node, Node), Duration>,
    subscribers: BTreeMap<Subject, BTreeSet<Node>>,
}

impl Network {
    pub fn new(seed: u64, lag: Duration) -> Self {
        Self {
            rng: SmallRng::seed_from_u64(seed),
            lag,
            flying: BTreeMap::new(),
            sent: 0,
            last_arrival: BTreeMap::new(),
            subscribers: BTreeMap::new(),
        }
    }

    pub fn send(&mut self, now: Duration, from: Node, to: Node, message: Message) {
        let arrival = self.last_arrival.entry((from, to)).or_default();
        *arrival = (now + self.lag.mul_f64(self.rng.random())).max(*arrival);
        self.sent += 1;
        self.flying.insert((*arrival, self.sent), (from, to, message));
    }

    pub fn next_arrival(&self) -> Option<Duration> {
        self.flying.keys().next().map(|&(at, _)| at)
    }

    /// The sender, receiver and content of a message that has arrived.
    pub fn receive(&mut self, now: Duration) -> Option<(Node, Node, Message)> {
        self.flying.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    /// Does what NATS would.
    pub fn broker(&mut self, now: Duration, from: Node, request: BusRequest) {
        match request {
            BusRequest::Subscribe(to) => _ = self.subscribers.entry(to).or_default().insert(from),
            BusRequest::Unsubscribe(to) => {
                _ = self.subscribers.entry(to).or_default().remove(&from)
            }
            BusRequest::Publish(subject, payload) => {
                for node in self.subscribers.get(&subject).cloned().unwrap_or_default() {
                    let event = BusEvent::Message(subject, payload.clone());
                    self.send(now, Node::Bus, node, Message::BusEvent(event));
                }
            }
        }
    }

    /// Loses all that is on its way from or to `node`.
    pub fn cut(&mut self, node: Node) {
        self.flying.retain(|_, (from, to, _)| *from != node && *to != node);
        self.subscribers.values_mut().for_each(|nodes| _ = nodes.remove(&node));
    }
}
