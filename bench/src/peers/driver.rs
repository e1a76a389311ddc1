//! What the drivers of the floor and of plain NATS share: the schedule, the window and the report.
//!
//! As with Pampa's bots, each player is a task with a socket and a timer, all on one thread.

use std::{
    fs,
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use hdrhistogram::Histogram;
use pampa_client::bots::{self, Trace};
use pampa_world::{DIRECTIONS, Direction};
use serde::Serialize;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

use crate::window::{STOPPED, WALKING};

const READ_SIZE: usize = 16 * 1024;
/// How long the server may take over any part of the check.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Args {
    /// The walk, as JSON
    #[arg(long, value_name = "FILE")]
    trace: PathBuf,
    #[arg(long, value_name = "ADDR")]
    server: SocketAddr,
    /// How long they walk before the measured window
    #[arg(long, value_name = "S")]
    warm_up: u32,
    /// The length of the measured window
    #[arg(long, value_name = "S")]
    seconds: u32,
}

/// One player's side of a protocol, without I/O. What it puts in `out` is sent.
pub trait Protocol: Send + 'static {
    fn step(&mut self, turn: usize, direction: Direction, out: &mut Vec<u8>);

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
    index: usize,
    unread: Vec<u8>,
    tally: Arc<Mutex<Tally>>,
}

pub struct Tally {
    pub report: Report,
    trace: Arc<Trace>,
    /// When the walk began.
    start: Instant,
    /// When the bytes being heard were read.
    now: Instant,
    is_counting: bool,
    latency: Histogram<u32>,
    lag: Histogram<u32>,
}

/// The fields mean what they do in `pampa bots --json`.
#[derive(Default, Serialize)]
pub struct Report {
    violations: usize,
    views_checked: usize,
    connected: usize,
    disconnects: usize,
    /// The first thing that went wrong.
    fault: Option<String>,
    seconds: f64,
    steps: u64,
    /// Always 0. Nothing waits for an answer, and a full socket shows as lag.
    steps_shed: u64,
    moves_received: u64,
    bytes_received: u64,
    latency_ms: Percentiles,
    schedule_lag_ms: Percentiles,
}

#[derive(Default, Serialize)]
struct Percentiles {
    p50: f64,
    p99: f64,
}

/// Runs `drive`, which returns how many players are left, and prints the report.
pub fn main(args: Args, drive: impl AsyncFnOnce(&Swarm) -> Result<usize>) -> Result<()> {
    let read = || Ok::<_, anyhow::Error>(serde_json::from_slice(&fs::read(&args.trace)?)?);
    let trace: Arc<Trace> = read().with_context(|| format!("reading {}", args.trace.display()))?;
    let an_hour = || Histogram::new_with_max(3_600_000_000, 2).expect("valid bounds");
    let tally = Tally {
        report: Report::default(),
        trace: trace.clone(),
        start: Instant::now(),
        now: Instant::now(),
        is_counting: false,
        latency: an_hour(),
        lag: an_hour(),
    };
    let swarm = Swarm { trace, args, tally: Arc::new(Mutex::new(tally)) };
    let connected = bots::runtime()?.block_on(drive(&swarm))?;

    let Tally { report, latency, lag, .. } = &mut *swarm.tally();
    (report.connected, report.disconnects) = (connected, swarm.trace.players.len() - connected);
    (report.latency_ms, report.schedule_lag_ms) = (Percentiles::of(latency), Percentiles::of(lag));
    println!("{}", serde_json::to_string(report)?);
    ensure!(report.fault.is_none(), "{}", report.fault.as_deref().unwrap_or_default());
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
        let open = start + Duration::from_secs(self.args.warm_up.into());
        let close = open + Duration::from_secs(self.args.seconds.into());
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
        let walks =
            self.each_within(limit, players, |it| it.walk(self.trace.clone(), start, close));
        tokio::join!(window, walks).1
    }

    /// Has all players do something at once. Those that fail are disconnected.
    pub async fn each<P, F>(
        &self,
        players: Vec<Player<P>>,
        task: impl Fn(Player<P>) -> F,
    ) -> Vec<Player<P>>
    where
        P: Protocol,
        F: Future<Output = Result<Player<P>>> + Send + 'static,
    {
        self.each_within(PATIENCE, players, task).await
    }

    async fn each_within<P, F>(
        &self,
        limit: Duration,
        players: Vec<Player<P>>,
        task: impl Fn(Player<P>) -> F,
    ) -> Vec<Player<P>>
    where
        P: Protocol,
        F: Future<Output = Result<Player<P>>> + Send + 'static,
    {
        let tasks: JoinSet<_> = players.into_iter().map(|it| timeout(limit, task(it))).collect();
        let mut left = Vec::new();
        for outcome in tasks.join_all().await {
            match outcome.context("the server fell too far behind").and_then(|it| it) {
                Ok(player) => left.push(player),
                Err(error) => _ = self.tally().report.fault.get_or_insert(format!("{error:#}")),
            }
        }
        left
    }
}

impl<P: Protocol> Player<P> {
    async fn walk(mut self, trace: Arc<Trace>, start: Instant, end: Instant) -> Result<Self> {
        let timer = sleep_until(start);
        tokio::pin!(timer);
        let mut letters = trace.players[self.index].steps.chars();
        for turn in 0.. {
            let due = due(&trace, start, self.index, turn);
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
            let letter = letters.next().context("the trace is shorter than the walk")?;
            let direction = "NESW".find(letter).map(|way| DIRECTIONS[way]);
            lock(&self.tally).took_turn(due, direction.is_some());
            if let Some(direction) = direction {
                self.protocol.step(turn, direction, &mut self.out);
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

    /// What the protocol has left unread.
    pub fn unread(&self) -> &[u8] {
        &self.unread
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
    /// One player has heard of the step that `mover` took in `turn`.
    pub fn saw_move(&mut self, mover: usize, turn: usize) {
        if self.is_counting {
            self.report.moves_received += 1;
            let latency = self.now - due(&self.trace, self.start, mover, turn);
            self.latency.saturating_record(latency.as_micros() as u64);
        }
    }

    fn took_turn(&mut self, due: Instant, stepped: bool) {
        // Also after the window, or a driver that had fallen behind would hide its worst turns.
        if self.is_counting || self.report.seconds > 0.0 {
            self.lag.saturating_record(due.elapsed().as_micros() as u64);
        }
        self.report.steps += u64::from(self.is_counting && stepped);
    }
}

impl Report {
    /// Notes that one player was checked, and what was wrong.
    pub fn checked(&mut self, violation: Option<String>) {
        self.views_checked += 1;
        self.violations += usize::from(violation.is_some());
        self.fault = self.fault.take().or(violation);
    }
}

impl Percentiles {
    fn of(micros: &Histogram<u32>) -> Self {
        let at = |quantile| micros.value_at_quantile(quantile) as f64 / 1000.0;
        Self { p50: at(0.5), p99: at(0.99) }
    }
}

fn due(trace: &Trace, start: Instant, player: usize, turn: usize) -> Instant {
    start + Duration::from_nanos(trace.players[player].phase_ns + turn as u64 * trace.interval_ns)
}

fn lock(tally: &Mutex<Tally>) -> MutexGuard<'_, Tally> {
    tally.lock().expect("no player panics")
}
