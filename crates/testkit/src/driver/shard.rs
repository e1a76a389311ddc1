//! Does for a simulated shard what the tokio driver does for a real one.

use std::time::Duration;

use pampa_proto::shard::{PeerMessage, peer_message};
use pampa_shard::{Input, Output, Shard};
use pampa_store::Directory;
use pampa_world::{GatewayId, RegionId, ShardId};
use rand::RngExt;

use super::{
    faults::Moment,
    message::{Message, Node, shard_index},
    network::Network,
};

/// The longest that a tick follows an input by, so that inputs sometimes share one.
const TICK_LAG: Duration = Duration::from_micros(500);
const SHORTEST_SLEEP: Duration = Duration::from_micros(100);

/// A shard from its start to its end. One that rejoins is a new node.
pub struct ShardNode {
    /// Once it has ended, as it was then.
    pub shard: Shard,
    pub is_running: bool,
    pub is_stopping: bool,
    /// Whether the last thing that it did was a tick.
    pub has_ticked: bool,
    /// How wrong its host's clock is.
    pub clock_error: Duration,
    pub(super) block: Option<Vec<RegionId>>,
    /// Its own time counts from here, as a process's does.
    started: Duration,
    directory: Directory,
}

impl ShardNode {
    pub(super) fn new(
        shard: Shard,
        block: Option<Vec<RegionId>>,
        started: Duration,
        clock_error: Duration,
    ) -> Self {
        let (is_stopping, has_ticked, directory) = Default::default();
        Self {
            shard,
            is_running: true,
            is_stopping,
            has_ticked,
            clock_error,
            block,
            started,
            directory,
        }
    }

    pub(super) fn handle(&mut self, network: &mut Network, from: Node, message: Message) {
        self.has_ticked = matches!(message, Message::Wake);
        match (from, message) {
            (_, Message::Wake) => self.tick(network),
            (_, Message::Input(input)) => self.give(network, input),
            (_, Message::Stream(peer, is_up)) => self.give(network, Input::Stream(peer, is_up)),
            (_, Message::BusEvent(event)) => self.give(network, Input::Bus(event)),
            (Node::Gateway(gateway), Message::Commands(commands)) => {
                let gateway = GatewayId(gateway as u64 + 1);
                commands.into_iter().for_each(|it| self.give(network, Input::Gateway(gateway, it)));
            }
            (me, Message::Unanswered(commit)) => {
                network.traps.see_commit(&commit, false);
                network.send(me, Node::Database, Message::Retry(commit));
            }
            other => unreachable!("a shard got {other:?}"),
        }
    }

    fn give(&mut self, network: &mut Network, input: Input) {
        let me = Node::Shard(shard_index(self.shard.id()));
        if let Input::HeartbeatReply(reply) = &input {
            reply.iter().for_each(|reply| self.directory.clone_from(&reply.directory));
            network.update_streams(me, &self.directory);
        }
        self.shard.handle(network.now() - self.started, input);
        let lag = TICK_LAG.min(network.delay).mul_f64(network.rng.random());
        network.wake(me, lag);
    }

    fn tick(&mut self, network: &mut Network) {
        let (now, index) = (network.now() - self.started, shard_index(self.shard.id()));
        let me = Node::Shard(index);
        for output in self.shard.tick(now) {
            match output {
                Output::Bus(request) => network.send(me, Node::Bus, Message::BusRequest(request)),
                Output::Gateway(GatewayId(id), replies) => {
                    // A row that names no gateway has 0.
                    let gateway = (id as usize).checked_sub(1).map(Node::Gateway);
                    if let Some(gateway) = gateway.filter(|&it| network.has_stream(it, index)) {
                        network.send(me, gateway, Message::Replies(replies));
                    }
                }
                // A notice can be for a region that was given to nobody.
                Output::Peer(ShardId(0), _) => {}
                Output::Peer(peer, messages) => {
                    messages.into_iter().for_each(|it| self.call(network, shard_index(peer), it));
                }
                Output::Commit(commit) => {
                    network.traps.see_commit(&commit, false);
                    network.send(me, Node::Database, Message::Commit(commit));
                }
                Output::Heartbeat(beat) => {
                    let last = self.directory.clone();
                    network.send(me, Node::Database, Message::Heartbeat(beat, last));
                }
                Output::Evict { shard, stuck_at } => {
                    network.send(me, Node::Database, Message::Evict(shard, stuck_at));
                }
            }
        }
        if let Some(next) = self.shard.next_timeout() {
            network.wake(me, next.saturating_sub(now).max(SHORTEST_SLEEP));
        }
    }

    fn call(&self, network: &mut Network, peer: usize, message: PeerMessage) {
        let (id, index) = (self.shard.id(), shard_index(self.shard.id()));
        let moment = match message.message {
            Some(peer_message::Message::Offer(_)) => Some(Moment::OfferSent),
            Some(peer_message::Message::Answer(_)) => Some(Moment::AnswerSent),
            _ => None,
        };
        moment.into_iter().for_each(|moment| network.traps.see(moment, index, Some(peer)));
        let me = Node::Shard(index);
        if network.can_call(me, peer) && !network.rng.random_bool(network.peer_loss) {
            network.send(me, Node::Shard(peer), Message::Input(Input::Peer(id, message)));
        }
    }
}
