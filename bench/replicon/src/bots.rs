//! The load: every player of a trace, on one thread.

mod bot;
mod check;
mod link;
mod report;
mod truth;
mod view;
mod wire;

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    io::ErrorKind,
    net::SocketAddr,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use mio::{Events, Poll, Token};

use crate::{protocol, trace::Trace};
use bot::Bot;
use link::Link;
use report::{Meter, Report};
use truth::Truth;

/// The bots nap rather than block on their sockets: waking a blocked reader is charged to the
/// sender, which is the server being measured.
const NAP: Duration = Duration::from_millis(1);
/// Lets the rest of a tick's packets arrive, so that one reply covers them all.
const ACK_DELAY: Duration = Duration::from_millis(1);
/// Sockets read between two looks at the schedule.
const BATCH: usize = 64;
/// How often each connection's timers run.
const UPKEEP_PERIOD: Duration = Duration::from_millis(50);
const CHECK_PERIOD: Duration = Duration::from_millis(500);
const JOIN_LIMIT: Duration = Duration::from_secs(20);
const SETTLE_LIMIT: Duration = Duration::from_secs(10);

pub fn run(
    trace: &Trace,
    server: SocketAddr,
    warm_up: Duration,
    measured: Duration,
) -> Result<Report> {
    let mut swarm = Swarm::connect(trace, server)?;
    swarm.run_until_calm(JOIN_LIMIT)?;

    let start = Instant::now();
    let window = start + warm_up..start + warm_up + measured;
    swarm.meter = Meter::new(Some(window.clone()));
    swarm.schedule_walk(start, window.end);
    swarm.run_until(window.start)?;
    eprintln!("the bots are walking");
    swarm.run_until(window.end)?;
    eprintln!("the bots have stopped");

    swarm.run_until_calm(SETTLE_LIMIT)?;
    let verdict = check::views(trace.region_size, &swarm.bots, &swarm.truth);
    let report = Report::new(&swarm.bots, verdict, &swarm.meter);
    swarm.bots.iter_mut().for_each(|bot| bot.link.close());
    Ok(report)
}

struct Swarm<'a> {
    trace: &'a Trace,
    bots: Vec<Bot>,
    truth: Truth,
    meter: Meter,
    poll: Poll,
    events: Events,
    /// Steps still to send, as when it is due, the player and its turn.
    schedule: BinaryHeap<Reverse<(Instant, usize, usize)>>,
    /// Bots that owe the server a reply, soonest first.
    replies: VecDeque<(Instant, usize)>,
    /// Every bot, by when its timers next run.
    upkeep: VecDeque<(Instant, usize)>,
}

impl<'a> Swarm<'a> {
    fn connect(trace: &'a Trace, server: SocketAddr) -> Result<Self> {
        rlimit::increase_nofile_limit(u64::MAX)?;
        let config = protocol::connection_config(&protocol::app());
        let poll = Poll::new()?;
        let now = Instant::now();
        let count = trace.players.len();
        let mut bots = Vec::new();
        let mut upkeep = VecDeque::new();
        for player in 0..count {
            let link = Link::open(player, server, config.clone(), poll.registry())
                .with_context(|| format!("cannot open a socket for player {player}"))?;
            bots.push(Bot::new(player, link));
            // Staggered, as independent clients would be.
            upkeep.push_back((now + UPKEEP_PERIOD * player as u32 / count as u32, player));
        }
        Ok(Self {
            trace,
            bots,
            truth: Truth::new(trace),
            meter: Meter::new(None),
            poll,
            events: Events::with_capacity(BATCH),
            schedule: BinaryHeap::new(),
            replies: VecDeque::new(),
            upkeep,
        })
    }

    fn schedule_walk(&mut self, start: Instant, end: Instant) {
        for (index, player) in self.trace.players.iter().enumerate() {
            for (turn, step) in player.turns.iter().enumerate() {
                let offset = player.phase_ns + turn as u64 * self.trace.interval_ns;
                let due = start + Duration::from_nanos(offset);
                if step.is_some() && due < end {
                    self.schedule.push(Reverse((due, index, turn)));
                }
            }
        }
    }

    /// Runs until every bot that is not lost has the right view, or for `limit`.
    fn run_until_calm(&mut self, limit: Duration) -> Result<()> {
        let deadline = Instant::now() + limit;
        loop {
            self.run_until(Instant::now() + CHECK_PERIOD)?;
            let joined = self.bots.iter().all(|bot| bot.is_playing() || bot.link.is_lost());
            let verdict = check::views(self.trace.region_size, &self.bots, &self.truth);
            if joined && verdict.violations == 0 || Instant::now() >= deadline {
                return Ok(());
            }
        }
    }

    fn run_until(&mut self, deadline: Instant) -> Result<()> {
        loop {
            let now = Instant::now();
            self.send_steps(now);
            if now >= deadline {
                return Ok(());
            }
            while let Some((_, player)) = self.replies.pop_front_if(|(due, _)| *due <= now) {
                self.bots[player].reply(now);
            }
            while let Some((_, player)) = self.upkeep.pop_front_if(|(due, _)| *due <= now) {
                self.bots[player].link.keep_up(now);
                self.upkeep.push_back((now + UPKEEP_PERIOD, player));
            }
            if self.receive()? < BATCH {
                thread::sleep(NAP);
            }
        }
    }

    fn send_steps(&mut self, now: Instant) {
        while let Some(&Reverse((due, player, turn))) = self.schedule.peek()
            && due <= now
        {
            self.schedule.pop();
            let step = self.trace.players[player].turns[turn].expect("only steps are scheduled");
            let bot = &mut self.bots[player];
            if bot.is_playing() {
                bot.step(step, now);
                self.truth.record(player, step, due);
                self.meter.step_sent(due, Instant::now());
            } else {
                self.meter.step_shed(due);
            }
        }
    }

    /// Reads a batch of sockets, and returns how many were ready.
    fn receive(&mut self) -> Result<usize> {
        match self.poll.poll(&mut self.events, Some(Duration::ZERO)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(0),
            other => other?,
        }
        for event in &self.events {
            let Token(player) = event.token();
            let bot = &mut self.bots[player];
            let owed = bot.owes_reply();
            bot.receive(&mut self.truth, &mut self.meter);
            if !owed && bot.owes_reply() {
                self.replies.push_back((Instant::now() + ACK_DELAY, player));
            }
        }
        Ok(self.events.iter().count())
    }
}
