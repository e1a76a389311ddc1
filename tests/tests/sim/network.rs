//! Delay and order between nodes, and a bus with NATS's guarantees and no more.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use pampa_feed::{BusEvent, BusRequest, Subject};
use pampa_shard::Input;
use rand::RngExt;

use crate::sim::Sim;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Shard(usize),
    Gateway(usize),
    Client(usize),
    Bus,
    Database,
    Outside,
}

pub struct Network {
    /// Most messages take up to `delay`, and one in twenty up to `spike`.
    pub delay: Duration,
    pub spike: Duration,
    /// The share of bus messages that are lost.
    pub loss: f64,
    /// Added to the time that a node's messages take to reach the bus.
    pub slow: BTreeMap<Node, Duration>,
    /// Nodes that lose all that the bus sends them.
    pub deaf: BTreeSet<Node>,
    pub payload_limit: usize,
    pub subscribers: BTreeMap<Subject, BTreeSet<Node>>,
    /// When the last message on each ordered lane arrives.
    lanes: BTreeMap<(Node, Node, Option<Subject>), Duration>,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            delay: Duration::from_millis(3),
            spike: Duration::from_millis(30),
            loss: 0.0,
            slow: BTreeMap::new(),
            deaf: BTreeSet::new(),
            payload_limit: 1 << 20,
            subscribers: BTreeMap::new(),
            lanes: BTreeMap::new(),
        }
    }
}

impl Sim {
    /// Runs `action` on `to` after a delay, in order with all else from `from`.
    pub fn send(&mut self, from: Node, to: Node, action: impl FnOnce(&mut Sim) + 'static) {
        self.send_on((from, to, None), action);
    }

    fn send_on(
        &mut self,
        lane: (Node, Node, Option<Subject>),
        action: impl FnOnce(&mut Sim) + 'static,
    ) {
        let network = &mut self.network;
        let longest = if self.rng.random_ratio(1, 20) { network.spike } else { network.delay };
        let slow = network.slow.get(&lane.0).filter(|_| lane.1 == Node::Bus).copied();
        let arrival = self.now + longest.mul_f64(self.rng.random()) + slow.unwrap_or_default();
        let last = network.lanes.entry(lane).or_default();
        *last = arrival.max(*last);
        let at = *last;
        self.schedule(at, lane.1, action);
    }

    pub fn use_bus(&mut self, from: Node, request: BusRequest) {
        self.send(from, Node::Bus, move |sim| match request {
            BusRequest::Subscribe(subject) => {
                sim.network.subscribers.entry(subject).or_default().insert(from);
            }
            BusRequest::Unsubscribe(subject) => {
                sim.network.subscribers.entry(subject).or_default().remove(&from);
            }
            BusRequest::Publish(subject, payload) => {
                assert!(payload.len() <= sim.network.payload_limit, "NATS would refuse this");
                for to in sim.network.subscribers.get(&subject).cloned().unwrap_or_default() {
                    let is_lost =
                        sim.rng.random_bool(sim.network.loss) || sim.network.deaf.contains(&to);
                    if !is_lost && sim.connected(from, Node::Bus) && sim.connected(to, Node::Bus) {
                        // Each subscription has a queue of its own, so order holds within a subject only.
                        let event = BusEvent::Message(subject, payload.clone());
                        sim.send_on((Node::Bus, to, Some(subject)), move |sim| sim.hear(to, event));
                    }
                }
            }
        });
    }

    pub fn hear(&mut self, node: Node, event: BusEvent) {
        match node {
            Node::Shard(shard) => self.shard_input(shard, Input::Bus(event)),
            Node::Gateway(gateway) if let Some(shard) = event.prober() => {
                self.gateways[gateway].monitor.handle_probe(self.now, shard);
            }
            Node::Gateway(gateway) => {
                self.with_gateway(gateway, |it, now| it.handle_bus(now, event))
            }
            _ => {}
        }
    }

    /// As when the node's connection closes, behind all that it has sent.
    pub fn leave_bus(&mut self, node: Node) {
        self.send(node, Node::Bus, move |sim| {
            sim.network.subscribers.values_mut().for_each(|nodes| _ = nodes.remove(&node));
        });
    }
}
