//! A bus with NATS's guarantees and no more.

use std::collections::BTreeSet;

use pampa_feed::{BusEvent, BusRequest, Subject};
use rand::RngExt;

use super::{
    message::{Message, Node},
    network::Network,
};

pub struct Bus {
    /// The share of messages that are lost.
    pub loss: f64,
    /// Nodes that lose all that the bus sends them.
    pub deaf: BTreeSet<Node>,
    /// Shards learn it when they start.
    pub payload_limit: usize,
    subscriptions: BTreeSet<(Subject, Node)>,
}

impl Bus {
    pub(super) fn new() -> Self {
        let (deaf, subscriptions) = Default::default();
        Self { loss: 0.0, deaf, payload_limit: 1 << 20, subscriptions }
    }

    pub fn subscriptions(&self) -> &BTreeSet<(Subject, Node)> {
        &self.subscriptions
    }

    pub(super) fn handle(&mut self, network: &mut Network, from: Node, message: Message) {
        match message {
            Message::BusRequest(BusRequest::Subscribe(subject)) => {
                self.subscriptions.insert((subject, from));
            }
            Message::BusRequest(BusRequest::Unsubscribe(subject)) => {
                self.subscriptions.remove(&(subject, from));
            }
            Message::BusRequest(BusRequest::Publish(subject, payload)) => {
                assert!(payload.len() <= self.payload_limit, "NATS would refuse this message");
                let everyone = (subject, Node::Shard(0))..(subject, Node::Everyone);
                for &(_, to) in self.subscriptions.range(everyone) {
                    let is_lost = network.rng.random_bool(self.loss) || self.deaf.contains(&to);
                    if !is_lost && [from, to].iter().all(|&it| network.connects(it, Node::Bus)) {
                        let event = BusEvent::Message(subject, payload.clone());
                        network.send(Node::Bus, to, Message::BusEvent(event));
                    }
                }
            }
            Message::Disconnected => self.subscriptions.retain(|&(_, node)| node != from),
            Message::Reconnected => {
                let nodes = BTreeSet::from_iter(self.subscriptions.iter().map(|&(_, node)| node));
                for node in nodes.into_iter().filter(|&it| from == it || from == Node::Everyone) {
                    network.send(Node::Bus, node, Message::BusEvent(BusEvent::Connected));
                }
            }
            other => unreachable!("the bus got {other:?}"),
        }
    }
}
