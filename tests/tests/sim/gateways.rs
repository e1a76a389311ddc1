//! Does for a simulated gateway what the tokio driver does for a real one.

use std::{collections::BTreeMap, time::Duration};

use pampa_feed::{BusRequest, Subject};
use pampa_gateway::Gateway;
use pampa_proto::shard::ToGateway;
use pampa_shard::Input;
use pampa_store::{Directory, GatewayEntry, Monitor};
use pampa_world::GatewayId;

use crate::{
    network::Node,
    sim::{Sim, ms},
};

pub struct GatewayNode {
    /// Absent once it has died.
    pub gateway: Option<Gateway>,
    pub monitor: Monitor,
    /// By shard: a number that tells the stream from earlier ones.
    links: BTreeMap<usize, u64>,
    streams: u64,
    directory: Directory,
    is_reading: bool,
    wake: Option<Duration>,
}

fn id(index: usize) -> GatewayId {
    GatewayId(index as u64 + 1)
}

impl Sim {
    pub fn start_gateway(&mut self) -> usize {
        let mut gateway = Gateway::new(self.world.layout.clone());
        // Every other one writes in turns, as under load.
        gateway.set_least_interval(ms(63) * (self.gateways.len() as u32 % 2));
        let gateway = Some(gateway);
        let (monitor, links, directory) = Default::default();
        self.gateways.push(GatewayNode {
            gateway,
            monitor,
            links,
            streams: 0,
            directory,
            is_reading: false,
            wake: None,
        });
        self.use_bus(Node::Gateway(self.gateways.len() - 1), BusRequest::Subscribe(Subject::Probe));
        self.poll_directory(self.gateways.len() - 1);
        self.gateways.len() - 1
    }

    pub fn kill_gateway(&mut self, index: usize) {
        self.gateways[index].gateway = None;
        self.leave_bus(Node::Gateway(index));
        for shard in 0..self.shards.len() {
            self.break_link(index, shard);
        }
        self.clients.iter_mut().filter(|it| it.gateway == index).for_each(|it| it.is_open = false);
    }

    pub fn live_gateways(&self) -> impl Iterator<Item = (usize, &Gateway)> {
        self.gateways.iter().enumerate().filter_map(|(i, node)| Some((i, node.gateway.as_ref()?)))
    }

    /// Gives the gateway an input, and carries out what follows.
    pub fn with_gateway(&mut self, index: usize, input: impl FnOnce(&mut Gateway, Duration)) {
        if let Some(gateway) = &mut self.gateways[index].gateway {
            input(gateway, self.now);
        }
        self.tick_gateway(index);
    }

    fn tick_gateway(&mut self, index: usize) {
        let (now, me) = (self.now, Node::Gateway(index));
        let Some(mut gateway) = self.gateways[index].gateway.take() else { return };
        if gateway.next_timeout().is_some_and(|at| at <= now) {
            gateway.handle_timeout(now);
        }
        if gateway.next_flush().is_some_and(|at| at <= now) {
            gateway.flush(now, |output| self.write_to_client(index, output));
        }
        for (shard, messages) in gateway.take_batches(now) {
            let shard = self.shard_index(shard).unwrap();
            self.over_link(index, shard, Node::Shard(shard), move |sim| {
                messages
                    .into_iter()
                    .for_each(|it| sim.shard_input(shard, Input::Gateway(id(index), it)));
            });
        }
        while let Some(request) = gateway.poll_bus() {
            self.use_bus(me, request);
        }
        if gateway.take_directory_wish() {
            self.read_directory(index);
        }
        let next = gateway.next_timeout().into_iter().chain(gateway.next_flush()).min();
        let node = &mut self.gateways[index];
        node.gateway = Some(gateway);
        if let Some(at) = next.map(|at| at.max(now + ms(1)))
            && node.wake.is_none_or(|wake| at < wake)
        {
            node.wake = Some(at);
            self.schedule(at, me, move |sim| {
                if sim.gateways[index].wake.take_if(|wake| *wake == at).is_some() {
                    sim.tick_gateway(index);
                }
            });
        }
    }

    pub fn reply_to_gateway(&mut self, shard: usize, gateway: GatewayId, messages: Vec<ToGateway>) {
        let (Some(index), from) = ((gateway.0 as usize).checked_sub(1), self.shards[shard].id)
        else {
            return;
        };
        self.over_link(index, shard, Node::Gateway(index), move |sim| {
            sim.with_gateway(index, |gateway, now| {
                messages.into_iter().for_each(|message| gateway.handle_shard(now, from, message));
            });
        });
    }

    /// What is still on a stream when it breaks is lost.
    fn over_link(
        &mut self,
        gateway: usize,
        shard: usize,
        to: Node,
        action: impl FnOnce(&mut Sim) + 'static,
    ) {
        let Some(&stream) = self.gateways[gateway].links.get(&shard) else { return };
        let from =
            if to == Node::Shard(shard) { Node::Gateway(gateway) } else { Node::Shard(shard) };
        self.send(from, to, move |sim| {
            if sim.gateways[gateway].links.get(&shard) == Some(&stream) {
                action(sim);
            }
        });
    }

    pub fn break_link(&mut self, gateway: usize, shard: usize) {
        if self.gateways[gateway].links.remove(&shard).is_some() {
            let (near, far, shard_id) =
                (Node::Gateway(gateway), Node::Shard(shard), self.shards[shard].id);
            self.send(near, far, move |sim| {
                sim.shard_input(shard, Input::GatewayLost(id(gateway)))
            });
            self.schedule(self.now, near, move |sim| {
                sim.gateways[gateway].monitor.handle_stream(sim.now, shard_id, false);
                sim.with_gateway(gateway, |it, now| it.handle_link_down(now, shard_id));
            });
        }
    }

    fn poll_directory(&mut self, index: usize) {
        if self.gateways[index].gateway.is_some() {
            self.read_directory(index);
            self.schedule(self.now + ms(250), Node::Gateway(index), move |sim| {
                sim.poll_directory(index)
            });
        }
    }

    fn read_directory(&mut self, index: usize) {
        let me = Node::Gateway(index);
        if !self.connected(me, Node::Database)
            || std::mem::replace(&mut self.gateways[index].is_reading, true)
        {
            return;
        }
        let health = self.gateways[index].monitor.health(self.now);
        let entry = GatewayEntry { id: id(index), health, ..GatewayEntry::default() };
        self.runtime.block_on(self.store.beat_gateway(&entry)).unwrap();
        let directory =
            self.runtime.block_on(self.store.directory(&self.gateways[index].directory)).unwrap();
        self.send(Node::Database, me, move |sim| {
            (sim.gateways[index].directory, sim.gateways[index].is_reading) =
                (directory.clone(), false);
            sim.gateways[index].monitor.handle_directory(sim.now, &directory);
            sim.with_gateway(index, |gateway, now| gateway.handle_directory(now, directory));
            sim.mend_links(index);
        });
    }

    fn mend_links(&mut self, index: usize) {
        for shard in 0..self.shards.len() {
            let (shard_id, far) = (self.shards[shard].id, Node::Shard(shard));
            let can_connect = self.shards[shard].shard.is_some()
                && self.can_call(Node::Gateway(index), shard)
                && !self.faults.frozen.contains_key(&far);
            let node = &mut self.gateways[index];
            if !node.directory.shards.contains_key(&shard_id) {
                self.break_link(index, shard);
            } else if can_connect && node.gateway.is_some() && !node.links.contains_key(&shard) {
                node.streams += 1;
                node.links.insert(shard, node.streams);
                node.monitor.handle_stream(self.now, shard_id, true);
                self.with_gateway(index, |gateway, now| gateway.handle_link_up(now, shard_id));
            }
        }
    }
}
