//! One player's client: it applies and acknowledges replication as replicon's own client does.

use std::{mem, time::Instant};

use anyhow::Result;
use bevy_replicon::{bytes::Bytes, postcard_utils};

use super::{
    link::Link,
    report::Meter,
    truth::Truth,
    view::View,
    wire::{self, EntityIndex, Mutations, Update},
};
use crate::{
    grid::Step,
    protocol::{ACKS_CHANNEL, MUTATIONS_CHANNEL, STEPS_CHANNEL, UPDATES_CHANNEL, WELCOME_CHANNEL},
};

pub struct Bot {
    pub link: Link,
    pub view: View,
    /// Its own entity, once the server has welcomed it.
    pub entity: Option<EntityIndex>,
    /// Messages that were malformed or that contradict the trace.
    pub bad_messages: usize,
    player: usize,
    update_tick: u32,
    /// Mutate messages that are not applied yet, because the update they follow has not come.
    waiting: Vec<Bytes>,
    acks: Vec<u8>,
}

impl Bot {
    pub fn new(player: usize, link: Link) -> Self {
        Self {
            link,
            view: View::default(),
            entity: None,
            bad_messages: 0,
            player,
            update_tick: 0,
            waiting: Vec::new(),
            acks: Vec::new(),
        }
    }

    pub fn is_playing(&self) -> bool {
        self.entity.is_some() && !self.link.is_lost()
    }

    pub fn step(&mut self, step: Step, now: Instant) {
        let mut message = Vec::new();
        postcard_utils::to_extend_mut(&step, &mut message).expect("a step can be serialized");
        self.link.renet.send_message(STEPS_CHANNEL, message);
        self.link.flush(now);
    }

    pub fn owes_reply(&self) -> bool {
        !self.acks.is_empty() || self.link.owes_ack()
    }

    pub fn reply(&mut self, now: Instant) {
        if !self.acks.is_empty() {
            self.link.renet.send_message(ACKS_CHANNEL, mem::take(&mut self.acks));
        }
        self.link.flush(now);
    }

    pub fn receive(&mut self, truth: &mut Truth, meter: &mut Meter) {
        let bytes = self.link.receive();
        let now = Instant::now();
        meter.received(bytes, now);
        if let Err(error) = self.apply(truth, meter, now) {
            if self.bad_messages == 0 {
                eprintln!("player {}: {error}", self.player);
            }
            self.bad_messages += 1;
        }
    }

    fn apply(&mut self, truth: &mut Truth, meter: &mut Meter, now: Instant) -> Result<()> {
        if self.entity.is_none()
            && let Some(message) = self.link.renet.receive_message(WELCOME_CHANNEL)
        {
            let entity = wire::welcome(&message)?;
            truth.introduce(self.player, entity);
            self.entity = Some(entity);
        }
        while let Some(message) = self.link.renet.receive_message(UPDATES_CHANNEL) {
            self.apply_update(Update::read(&message)?, truth)?;
        }
        while let Some(message) = self.link.renet.receive_message(MUTATIONS_CHANNEL) {
            self.acks.extend(Mutations::read(&message)?.index);
            self.waiting.push(message);
        }
        for message in mem::take(&mut self.waiting) {
            let mutations = Mutations::read(&message)?;
            if mutations.update_tick > self.update_tick {
                self.waiting.push(message);
            } else {
                self.apply_mutations(mutations, truth, meter, now)?;
            }
        }
        Ok(())
    }

    fn apply_update(&mut self, mut update: Update, truth: &Truth) -> Result<()> {
        self.update_tick = update.tick;
        for entity in update.despawns {
            self.view.despawn(entity);
        }
        while let Some((entity, tile)) = update.spawns.read()? {
            self.view.spawn(entity, tile, update.tick, truth);
        }
        Ok(())
    }

    fn apply_mutations(
        &mut self,
        mut mutations: Mutations,
        truth: &Truth,
        meter: &mut Meter,
        now: Instant,
    ) -> Result<()> {
        while let Some((entity, tile)) = mutations.tiles.read()? {
            if let Some(steps) = self.view.mutate(entity, tile, mutations.tick, truth)?
                && self.entity != Some(entity)
            {
                meter.move_seen(steps, now);
            }
        }
        Ok(())
    }
}
