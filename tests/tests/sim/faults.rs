//! What can go wrong, and traps that make it go wrong at one step of a protocol.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use pampa_feed::BusEvent;

use crate::{
    network::Node,
    sim::{Sim, ms},
};

/// A step of a handoff, a region move or an item transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    OfferSent,
    TakeSent,
    TakeDone,
    AnswerSent,
    GiveSent,
    GiveDone,
    LoadSent,
    LoadDone,
    DealSent,
    DealDone,
}

impl Moment {
    pub const HANDOFF: [Self; 4] =
        [Self::OfferSent, Self::TakeSent, Self::TakeDone, Self::AnswerSent];
    pub const MOVE: [Self; 4] = [Self::GiveSent, Self::GiveDone, Self::LoadSent, Self::LoadDone];
    pub const DEAL: [Self; 2] = [Self::DealSent, Self::DealDone];
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Kill,
    Freeze(Duration),
    /// It runs on, but reaches nobody.
    CutOff(Duration),
    /// It reaches all but the database, so it serves on after it has been taken for dead.
    NoDatabase(Duration),
    /// It reaches all but NATS.
    NoBus(Duration),
    /// It can call others, but nobody can call it.
    Uncallable(Duration),
}

impl Fault {
    pub const ALL: [Self; 4] = {
        let long = Duration::from_secs(4);
        [Self::Kill, Self::Freeze(long), Self::CutOff(long), Self::NoDatabase(long)]
    };
}

#[derive(Clone, Copy, Debug)]
pub struct Trap {
    pub moment: Moment,
    pub fault: Fault,
    /// It strikes the shard at the other end, and not the one that takes the step.
    pub other_end: bool,
}

type Backlog = Vec<Box<dyn FnOnce(&mut Sim)>>;

#[derive(Default)]
pub struct Faults {
    pub frozen: BTreeMap<Node, Backlog>,
    /// Pairs that cannot talk. `Outside` stands for everybody.
    cuts: Vec<(Node, Node)>,
    uncallable: Vec<usize>,
    pub peer_loss: f64,
    /// The share of commits whose answer is lost, after they have gone through.
    pub receipt_loss: f64,
    pub trap: Option<Trap>,
    pub last_offerer: Option<usize>,
    pub last_giver: Option<usize>,
    pub evictions: u32,
    /// The rare things that have happened.
    pub reached: BTreeSet<String>,
}

impl Faults {
    pub fn reached(&mut self, what: &str) {
        self.reached.insert(what.into());
    }

    pub fn are_over(&self) -> bool {
        self.frozen.is_empty() && self.cuts.is_empty() && self.uncallable.is_empty()
    }
}

impl Sim {
    pub fn connected(&self, a: Node, b: Node) -> bool {
        let cuts = [(a, b), (b, a), (a, Node::Outside), (b, Node::Outside)];
        !cuts.iter().any(|cut| self.faults.cuts.contains(cut))
    }

    pub fn can_call(&self, caller: Node, shard: usize) -> bool {
        self.connected(caller, Node::Shard(shard)) && !self.faults.uncallable.contains(&shard)
    }

    pub fn cut(&mut self, node: Node, from: Node, time: Duration) {
        self.ledger.is_calm = false;
        self.faults.cuts.push((node, from));
        self.after(time, move |sim| {
            let place = sim.faults.cuts.iter().position(|&cut| cut == (node, from));
            sim.faults.cuts.remove(place.unwrap());
            let shards = (0..sim.shards.len()).map(Node::Shard);
            for other in shards.chain((0..sim.gateways.len()).map(Node::Gateway)) {
                if node == Node::Bus || node == other && matches!(from, Node::Outside | Node::Bus) {
                    sim.send(Node::Bus, other, move |sim| sim.hear(other, BusEvent::Connected));
                }
            }
        });
    }

    pub fn strike(&mut self, shard: usize, fault: Fault) {
        let node = Node::Shard(shard);
        self.ledger.is_calm = false;
        match fault {
            Fault::Kill => self.kill_shard(shard),
            Fault::Freeze(time) => {
                self.faults.frozen.entry(node).or_default();
                self.after(time, move |sim| {
                    for action in sim.faults.frozen.remove(&node).unwrap_or_default() {
                        action(sim);
                    }
                });
            }
            Fault::CutOff(time) => {
                self.cut(node, Node::Outside, time);
                (0..self.gateways.len()).for_each(|gateway| self.break_link(gateway, shard));
            }
            Fault::NoDatabase(time) => self.cut(node, Node::Database, time),
            Fault::NoBus(time) => self.cut(node, Node::Bus, time),
            Fault::Uncallable(time) => {
                self.faults.uncallable.push(shard);
                (0..self.gateways.len()).for_each(|gateway| self.break_link(gateway, shard));
                self.after(time, move |sim| {
                    let place = sim.faults.uncallable.iter().position(|&it| it == shard);
                    sim.faults.uncallable.remove(place.unwrap());
                });
            }
        }
    }

    pub fn spring(&mut self, moment: Moment, actor: usize, other: Option<usize>) {
        match moment {
            Moment::OfferSent => self.faults.last_offerer = Some(actor),
            Moment::GiveSent => self.faults.last_giver = Some(actor),
            _ => {}
        }
        if let Some(trap) = self.faults.trap.take_if(|trap| trap.moment == moment) {
            self.faults.reached(&format!("a fault at {moment:?}"));
            let victim = other.filter(|_| trap.other_end).unwrap_or(actor);
            self.after(ms(0), move |sim| sim.strike(victim, trap.fault));
        }
    }
}
