//! Puts each player's one write together.

use std::time::Duration;

use pampa_feed::Delta;
use pampa_proto::client::{Event, Update, View, server_message::Message};
use pampa_world::{Cell, EntityId};

use super::{ConnectionId, End, Gateway, encode};
use crate::Closing;

/// What a flush has for one connection.
#[derive(Debug)]
pub struct Output<'a> {
    pub connection: ConnectionId,
    /// Whole server messages, each behind its length.
    pub bytes: &'a [u8],
    /// Present if these are the login's last.
    pub end: Option<End>,
}

impl Gateway {
    /// `None` while there is nothing to send. The time may be in the past.
    pub fn next_flush(&self) -> Option<Duration> {
        let wanted = self.replica.has_deltas()
            || self.screens.has_due()
            || self.fan_out.has_queued()
            || !self.endings.is_empty();
        wanted.then(|| self.next_round())
    }

    /// Calls `write` once for each connection that has something to get and whose turn it is.
    /// Harmless to call early.
    pub fn flush(&mut self, now: Duration, mut write: impl FnMut(Output<'_>)) {
        for delta in self.replica.take_deltas() {
            self.fan_out.distribute(&delta);
            self.post_own_events(delta);
        }
        self.screens.defer(|centre| self.fan_out.enqueue(centre));
        self.fan_out.serve(self.pace.take_turns(now), |viewer| _ = self.screens.touch(viewer));
        let (mut bytes, mut overflowed, mut writes) = (Vec::new(), Vec::new(), 0);
        while let Some((entity, screen)) = self.screens.pop_due() {
            if screen.has_too_much_mail() && (screen.behind || screen.wanted.is_none()) {
                overflowed.push(entity);
            }
            if screen.behind {
                continue;
            }
            bytes.clear();
            let loading = screen.is_loading(now, &self.layout, &self.replica);
            if let Some(shown) = screen.shown {
                self.fan_out.write_updates(entity, shown, &mut bytes);
            }
            screen.write_waiting(&mut bytes);
            if let Some(wanted) = screen.wanted.filter(|_| !loading) {
                screen.write_own(&mut bytes);
                let shown = screen.shown.replace(wanted);
                if shown != Some(wanted) {
                    let Cell { plane, column, row } = self.layout.subregion_cell(wanted);
                    let view = View { plane, column, row, reset: shown.is_none() };
                    encode::frame(Message::View(view), &mut bytes);
                    self.fan_out.join(entity, wanted);
                    self.fan_out.write_entries(entity, shown, wanted, &self.replica, &mut bytes);
                    shown.inspect(|&shown| self.fan_out.leave(entity, shown));
                }
                screen.write_mail(&mut bytes);
            }
            if !bytes.is_empty() {
                writes += 1;
                self.stats.bytes += bytes.len() as u64;
                self.pace.count_busy(now, &mut screen.busy_in);
                write(Output { connection: screen.connection, bytes: &bytes, end: None });
            }
            if loading {
                self.screens.keep_loading(entity);
            }
        }
        self.fan_out.finish_flush();
        for entity in overflowed {
            self.close(now, entity, Closing::Slow);
        }
        for (connection, bytes, end) in self.endings.drain(..) {
            write(Output { connection, bytes: &bytes, end: Some(end) });
        }
        self.pace.flushed(now, writes);
        self.stats.flushes += 1;
        self.stats.writes += u64::from(writes);
    }

    /// The replica may show a player's entity outside that player's view, as after a teleport, so
    /// events about it cannot go with the shared bytes.
    fn post_own_events(&mut self, delta: Delta) {
        let EntityId(entity) = delta.id;
        if !delta.events.is_empty() && self.attachments.contains_key(&delta.id) {
            let events =
                delta.events.into_iter().map(|payload| Event { entity, payload }).collect();
            self.screens.post(delta.id, Message::Update(Update { events, ..Update::default() }));
        }
    }

    /// The client has not read what it was sent. It gets no more until it has caught up.
    pub fn handle_behind(&mut self, connection: ConnectionId) {
        let Some(&entity) = self.connections.get(&connection) else { return };
        let screen = self.screens.touch(entity).expect("a connection has a screen");
        screen.behind = true;
        if let Some(shown) = screen.shown.take() {
            self.fan_out.leave(entity, shown);
            self.stats.fell_behind += 1;
        }
    }

    /// The client has read everything, and gets a fresh view in place of what it missed.
    pub fn handle_caught_up(&mut self, connection: ConnectionId) {
        if let Some(&entity) = self.connections.get(&connection) {
            self.screens.touch(entity).expect("a connection has a screen").behind = false;
        }
    }

    /// The caller came to a flush this much later than it meant to, for want of CPU.
    pub fn handle_lag(&mut self, lag: Duration) {
        self.pace.lagged(lag);
    }

    /// Until when the caller may let inputs gather, so that they are handled in batches.
    pub fn next_round(&self) -> Duration {
        self.pace.next_round()
    }

    /// Paces writes as if the load asked for at least this interval, which a few players never do.
    pub fn set_least_interval(&mut self, interval: Duration) {
        self.pace.least = interval;
    }
}
