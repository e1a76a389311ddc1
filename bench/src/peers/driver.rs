//! What the drivers of the floor and of plain NATS share: the schedule, the window and the report.
//!
//! As with Pampa's bots, each player is a task with a socket and a timer, all on one thread.
//! Its schedule is a series of slots, numbered from 0. In each it steps or rests.

use std::{
    fs,
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use pampa_bots::{Report, Times, Trace};
use pampa_world::Direction;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

use crate::window::{STOPPED, Timing, WALKING};

const READ_SIZE: usize = 16 * 1024;
/// How long the server may take over any part of the check.
pub const PATIENCE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Args {
    /// The walk, as JSON
    #[arg(long, value_name = "FILE")]
    trace: PathBuf,
    #[arg(long, value_name = "ADDR")]
    server: SocketAddr,
    #[command(flatten)]
    timing: Timing,
}

/// One player's side of a protocol, without I/O. What it puts in `out` is sent.
pub trait Protocol: Send + 'static {
    fn step(&mut self, slot: usize, direction: Direction, out: &mut Vec<u8>);

    /// Returns how many of the bytes it is done with. It is given the rest again, with more.
    fn hear(&mut self, bytes: &[u8], out: &mut Vec<u8>, tally: &mut Tally) -> Result<usize>;
}

pub struct Swarm {
    pub trace: Arc<Trace>,
    args: Args,
    tally: Arc<Mutex<Tally>>,
}

pub struct Player<P> {
    pub protocol: P,
    pub socket: TcpStream,
    pub out: Vec<u8>,
    /// What the protocol has left unread.
    pub unread: Vec<u8>,
    index: usize,
    tally: Arc<Mutex<Tally>>,
}

pub struct Tally {
    /// No step is ever shed: nothing waits for an answer, and a full socket shows as lag.
    report: Report,
    trace: Arc<Trace>,
    /// When the walk began.
    start: Instant,
    /// When the bytes being heard were read.
    now: Instant,
    is_counting: bool,
    latency: Times,
    lag: Times,
}

/// Runs `drive`, which returns how many players are left, and prints a report like the bots'.
pub fn main(args: Args, drive: impl AsyncFnOnce(&Swarm) -> Result<usize>) -> Result<()> {
    let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(&args.trace)?)?);
    let trace: Arc<Trace> = read().with_context(|| format!("reading {}", args.trace.display()))?;
    let tally = Tally {
        report: Report::default(),
        trace: trace.clone(),
        start: Instant::now(),
        now: Instant::now(),
        is_counting: false,
        latency: Times::default(),
        lag: Times::default(),
    };
    let swarm = Swarm { trace, args, tally: Arc::new(Mutex::new(tally)) };
    let connected = pampa_bots::runtime()?.block_on(drive(&swarm))?;

    let Tally { report, latency, lag, .. } = &mut *swarm.tally();
    report.connected = connected;
    report.disconnects = (swarm.trace.players.len() - connected) as u64;
    (report.latency_ms, report.schedule_lag_ms) = (latency.percentiles(), lag.percentiles());
    println!("{}", serde_json::to_string(report)?);
    ensure!(report.faults.is_empty(), "{}", report.faults[0]);
    Ok(())
}

impl Swarm {
    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        lock(&self.tally)
    }

    /// Connects every player of the trace, in order.
    pub fn connect<P>(&self, protocol: impl Fn(usize) -> P) -> Result<Vec<Player<P>>> {
        let server = self.args.server;
        // With one blocking call after another the runtime has no naps to take.
        let open = || -> std::io::Result<TcpStream> {
            let socket = std::net::TcpStream::connect_timeout(&server, PATIENCE)?;
            socket.set_nodelay(true)?;
            socket.set_nonblocking(true)?;
            TcpStream::from_std(socket)
        };
        let player = |index| {
            Ok(Player {
                socket: open().with_context(|| format!("connecting to {server}"))?,
                protocol: protocol(index),
                index,
                out: Vec::new(),
                unread: Vec::with_capacity(READ_SIZE),
                tally: self.tally.clone(),
            })
        };
        (0..self.trace.players.len()).map(player).collect()
    }

    /// The warm-up and the measured window. Returns the players that are still connected.
    pub async fn walk<P: Protocol>(&self, players: Vec<Player<P>>) -> Vec<Player<P>> {
        let start = Instant::now();
        let open = start + Duration::from_secs(self.args.timing.warm_up.into());
        let close = open + Duration::from_secs(self.args.timing.seconds.into());
        self.tally().start = start;
        let window = async {
            sleep_until(open).await;
            self.tally().is_counting = true;
            eprintln!("{WALKING}");
            let opened = Instant::now();
            sleep_until(close).await;
            let mut tally = self.tally();
            (tally.is_counting, tally.report.seconds) = (false, opened.elapsed().as_secs_f64());
            eprintln!("{STOPPED}");
        };
        let limit = close - start + PATIENCE;
        let walks = self.each(limit, players, |it| it.walk(self.trace.clone(), start, close));
        tokio::join!(window, walks).1
    }

    /// Has all players do something at once. Those that fail or pass `limit` are disconnected.
    pub async fn each<P: Protocol, F: Future<Output = Result<Player<P>>> + Send + 'static>(
        &self,
        limit: Duration,
        players: Vec<Player<P>>,
        task: impl Fn(Player<P>) -> F,
    ) -> Vec<Player<P>> {
        let tasks: JoinSet<_> = players.into_iter().map(|it| timeout(limit, task(it))).collect();
        let mut left = Vec::new();
        for outcome in tasks.join_all().await {
            match outcome.context("the server fell too far behind").and_then(|it| it) {
                Ok(player) => left.push(player),
                Err(error) => self.tally().report.fault(format!("{error:#}")),
            }
        }
        left
    }
}

impl<P: Protocol> Player<P> {
    async fn walk(mut self, trace: Arc<Trace>, start: Instant, end: Instant) -> Result<Self> {
        let timer = sleep_until(start);
        tokio::pin!(timer);
        let mut directions = trace.players[self.index].directions();
        for slot in 0.. {
            let due = due(&trace, start, self.index, slot);
            timer.as_mut().reset(due.min(end));
            loop {
                self.unread.reserve(READ_SIZE / 2);
                tokio::select! {
                    biased;
                    () = &mut timer => break,
                    count = self.socket.read_buf(&mut self.unread) => {
                        ensure!(count? > 0, "the server closed the connection");
                    }
                }
                self.hear().await?;
            }
            if due >= end {
                break;
            }
            let direction = directions.next().context("the trace is shorter than the walk")?;
            lock(&self.tally).note_slot(due, direction.is_some());
            if let Some(direction) = direction {
                self.protocol.step(slot, direction, &mut self.out);
                self.send().await?;
            }
        }
        Ok(self)
    }

    /// Takes in what comes next. False if the server has closed the connection.
    pub async fn listen(&mut self) -> Result<bool> {
        self.unread.reserve(READ_SIZE / 2);
        let count = self.socket.read_buf(&mut self.unread).await?;
        self.hear().await?;
        Ok(count > 0)
    }

    pub async fn send(&mut self) -> Result<()> {
        self.socket.write_all(&self.out).await?;
        self.out.clear();
        Ok(())
    }

    async fn hear(&mut self) -> Result<()> {
        {
            let tally = &mut *lock(&self.tally);
            tally.now = Instant::now();
            let used = self.protocol.hear(&self.unread, &mut self.out, tally)?;
            tally.report.bytes_received += if tally.is_counting { used as u64 } else { 0 };
            self.unread.drain(..used);
        }
        self.send().await
    }
}

impl Tally {
    /// One player has heard of the step that `mover` took in `slot`.
    pub fn saw_move(&mut self, mover: usize, slot: usize) {
        if self.is_counting {
            self.report.moves_received += 1;
            self.latency.record(self.now - due(&self.trace, self.start, mover, slot));
        }
    }

    /// Notes that one player was checked, and what was wrong.
    pub fn checked(&mut self, violation: Option<String>) {
        self.report.views_checked += 1;
        violation.into_iter().for_each(|what| self.report.violation(what));
    }

    fn note_slot(&mut self, due: Instant, stepped: bool) {
        // Also after the window, or a driver that had fallen behind would hide its worst slots.
        if self.is_counting || self.report.seconds > 0.0 {
            self.lag.record(due.elapsed());
        }
        self.report.steps += u64::from(self.is_counting && stepped);
    }
}

fn due(trace: &Trace, start: Instant, player: usize, slot: usize) -> Instant {
    start + Duration::from_nanos(trace.players[player].phase_ns + slot as u64 * trace.interval_ns)
}

fn lock(tally: &Mutex<Tally>) -> MutexGuard<'_, Tally> {
    tally.lock().expect("no player panics")
}
