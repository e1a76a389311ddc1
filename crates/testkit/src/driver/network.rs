//! The clock, and the messages on their way.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use pampa_feed::{BusEvent, Subject};
use pampa_shard::Input;
use pampa_store::Directory;
use pampa_world::GatewayId;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::{
    faults::Traps,
    message::{Message, Node, shard_id, shard_index},
};

/// Sender, receiver and message.
type Envelope = (Node, Node, Message);

/// Delays messages. Those from one node to another keep their order, and others overtake them.
pub struct Network {
    pub rng: SmallRng,
    /// Most messages take up to `delay`, and one in twenty up to `spike`.
    pub delay: Duration,
    pub spike: Duration,
    /// Added to the time that a node's messages take to reach the bus.
    pub slow: BTreeMap<Node, Duration>,
    /// The share of messages between shards that are lost.
    pub peer_loss: f64,
    /// Whether a message from the bus can overtake one on another subject, as with NATS.
    pub reorders_subjects: bool,
    pub traps: Traps,
    now: Duration,
    /// By time of arrival and then order of sending.
    queue: BTreeMap<(Duration, u64), Box<Envelope>>,
    sent: u64,
    last_arrivals: BTreeMap<(Node, Node, Option<Subject>), Duration>,
    /// The place in the queue of each node's timer.
    timers: BTreeMap<Node, (Duration, u64)>,
    /// Each caller, with the shard that it has a stream to.
    streams: BTreeSet<(Node, usize)>,
    dead: BTreeSet<Node>,
    /// Each with the time at which it ends.
    outages: BTreeMap<Outage, Duration>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outage {
    Frozen(Node),
    Uncallable(usize),
    Cut(Node, Node),
}

impl Network {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            rng: SmallRng::seed_from_u64(seed),
            delay: Duration::from_millis(3),
            spike: Duration::from_millis(30),
            slow: BTreeMap::new(),
            peer_loss: 0.0,
            reorders_subjects: true,
            traps: Traps::default(),
            now: Duration::ZERO,
            queue: BTreeMap::new(),
            sent: 0,
            last_arrivals: BTreeMap::new(),
            timers: BTreeMap::new(),
            streams: BTreeSet::new(),
            dead: BTreeSet::new(),
            outages: BTreeMap::new(),
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.now
    }

    /// Moves the clock to the next message and gives it, or to `end` if none arrives by then.
    pub(super) fn receive(&mut self, end: Duration) -> Option<Envelope> {
        while let Some(first) = self.queue.first_entry().filter(|first| first.key().0 <= end) {
            let ((at, number), envelope) = first.remove_entry();
            let (to, is_timer) = (envelope.1, matches!(envelope.2, Message::Wake));
            self.now = at;
            if self.is_frozen(to) {
                let later = (self.outages[&Outage::Frozen(to)], number);
                self.queue.insert(later, envelope);
                self.timers.extend(is_timer.then_some((to, later)));
            } else if !self.dead.contains(&to) {
                if is_timer {
                    self.timers.remove(&to);
                }
                return Some(*envelope);
            }
        }
        self.now = end;
        None
    }

    pub(super) fn send(&mut self, from: Node, to: Node, message: Message) {
        // Each subscription has a queue of its own, so the bus keeps order within a subject only.
        let subject = match &message {
            Message::BusEvent(BusEvent::Message(subject, _)) if self.reorders_subjects => {
                Some(*subject)
            }
            _ => None,
        };
        let longest = if self.rng.random_ratio(1, 20) { self.spike } else { self.delay };
        let slow = self.slow.get(&from).filter(|_| to == Node::Bus).copied().unwrap_or_default();
        let arrival = self.last_arrivals.entry((from, to, subject)).or_default();
        *arrival = (self.now + longest.mul_f64(self.rng.random()) + slow).max(*arrival);
        let delay = *arrival - self.now;
        self.send_after(delay, from, to, message);
    }

    /// Takes exactly `delay`, and keeps no order with other messages.
    pub(super) fn send_after(&mut self, delay: Duration, from: Node, to: Node, message: Message) {
        self.sent += 1;
        self.queue.insert((self.now + delay, self.sent), Box::new((from, to, message)));
    }

    /// Sets a node's timer, unless it is already set to an earlier time.
    pub(super) fn wake(&mut self, node: Node, delay: Duration) {
        let at = self.now + delay;
        if self.timers.get(&node).is_none_or(|timer| at < timer.0) {
            self.send_after(delay, node, node, Message::Wake);
            self.timers.insert(node, (at, self.sent)).and_then(|later| self.queue.remove(&later));
        }
    }

    pub fn has_stream(&self, caller: Node, shard: usize) -> bool {
        self.streams.contains(&(caller, shard))
    }

    /// Opens and ends streams, as a caller does that has read `directory`. A frozen shard accepts
    /// no new stream, but closes none.
    pub(super) fn update_streams(&mut self, caller: Node, directory: &Directory) {
        let listed = directory.shards.keys().map(|&id| shard_index(id));
        let wanted = Vec::from_iter(listed.filter(|&shard| self.can_call(caller, shard)));
        self.end_streams(|from, shard| from == caller && !wanted.contains(&shard));
        for shard in wanted {
            let far = Node::Shard(shard);
            if far != caller && !self.is_frozen(far) && self.streams.insert((caller, shard)) {
                self.send_after(
                    Duration::ZERO,
                    far,
                    caller,
                    Message::Stream(shard_id(shard), true),
                );
            }
        }
    }

    /// Ends the streams that `chosen` picks by caller and shard. What a gateway's still holds is lost.
    pub fn end_streams(&mut self, chosen: impl Fn(Node, usize) -> bool) {
        let ended = self.streams.extract_if(.., |&(caller, shard)| chosen(caller, shard));
        for (caller, shard) in Vec::from_iter(ended) {
            let far = Node::Shard(shard);
            self.send_after(Duration::ZERO, far, caller, Message::Stream(shard_id(shard), false));
            if let Node::Gateway(gateway) = caller {
                self.queue.retain(|_, envelope| match **envelope {
                    (from, to, Message::Commands(_)) | (to, from, Message::Replies(_)) => {
                        (from, to) != (caller, far)
                    }
                    _ => true,
                });
                let lost = Input::GatewayLost(GatewayId(gateway as u64 + 1));
                self.send(caller, far, Message::Input(lost));
            }
        }
    }

    /// What the node has already sent still arrives.
    pub(super) fn kill(&mut self, node: Node) {
        self.dead.insert(node);
        self.outages.remove(&Outage::Frozen(node));
        self.send(node, Node::Bus, Message::Disconnected);
        self.end_streams(|caller, shard| caller == node || Node::Shard(shard) == node);
    }

    pub(super) fn begin(&mut self, outage: Outage, time: Duration) {
        let end = self.outages.entry(outage).or_default();
        *end = (self.now + time).max(*end);
        if let Outage::Cut(Node::Bus, node) | Outage::Cut(node, Node::Bus | Node::Everyone) = outage
        {
            self.send_after(time, node, Node::Bus, Message::Reconnected);
        }
    }

    pub fn is_frozen(&self, node: Node) -> bool {
        self.has(Outage::Frozen(node))
    }

    pub fn connects(&self, a: Node, b: Node) -> bool {
        let pairs = [(a, b), (b, a), (a, Node::Everyone), (b, Node::Everyone)];
        !pairs.into_iter().any(|(node, from)| self.has(Outage::Cut(node, from)))
    }

    pub(super) fn can_call(&self, caller: Node, shard: usize) -> bool {
        let far = Node::Shard(shard);
        self.connects(caller, far)
            && !self.dead.contains(&far)
            && !self.has(Outage::Uncallable(shard))
    }

    /// Whether anything is still frozen or cut off.
    pub fn has_faults(&self) -> bool {
        self.outages.values().any(|&end| self.now < end)
    }

    fn has(&self, outage: Outage) -> bool {
        self.outages.get(&outage).is_some_and(|&end| self.now < end)
    }
}
