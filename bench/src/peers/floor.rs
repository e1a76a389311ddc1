//! The floor: a server that reads Pampa's commands, writes Pampa's volume, and does nothing else.
//!
//! When a client shuts its side, the server ends with a receipt: how many commands it decoded and
//! how many bytes it wrote. That is the check.

use std::{
    net::SocketAddr,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use futures::FutureExt;
use pampa_proto::client::{ClientMessage, Command, client_message::Message, command::Action};
use pampa_world::Direction;
use prost::Message as _;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
    runtime,
    task::{coop::unconstrained, yield_now},
};

use super::driver::{PATIENCE, Player, Protocol, Swarm, Tally};

const TICK: Duration = Duration::from_millis(50);
/// More than there can be clients, so that one look at the sockets finds all that are readable.
const MOST_EVENTS: usize = 1 << 16;
const RECEIPT_SIZE: usize = 16;

#[derive(clap::Args)]
pub struct ServeArgs {
    #[arg(long, value_name = "ADDR")]
    listen: SocketAddr,
    /// What to write to each client
    #[arg(long, value_name = "N")]
    bytes_per_second: f64,
}

struct Client {
    socket: TcpStream,
    unread: Vec<u8>,
    counts: Counts,
}

#[derive(Debug, Default, PartialEq)]
struct Counts {
    commands: u64,
    bytes: u64,
}

/// It sleeps from tick to tick, so no command wakes it, and reads only the sockets that have one.
pub fn serve(args: &ServeArgs) -> Result<()> {
    ensure!((0.0..=1e7).contains(&args.bytes_per_second), "the volume is from 0 to 10 MB a second");
    let mut runtime = runtime::Builder::new_current_thread();
    let runtime = runtime.enable_io().max_io_events_per_tick(MOST_EVENTS).build()?;
    runtime.block_on(unconstrained(async {
        let socket = if args.listen.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.bind(args.listen)?;
        let listener = socket.listen(MOST_EVENTS as u32)?;
        eprintln!("listening");

        let each_tick = args.bytes_per_second * TICK.as_secs_f64();
        let filler = vec![0; each_tick as usize + 1];
        let (mut clients, mut owed, mut next) = (Vec::new(), 0.0_f64, Instant::now());
        loop {
            next += TICK;
            thread::sleep(next.saturating_duration_since(Instant::now()));
            // This is when the runtime asks the kernel what is ready.
            yield_now().await;
            while let Some(accepted) = listener.accept().now_or_never() {
                let (socket, _) = accepted?;
                socket.set_nodelay(true)?;
                let unread = Vec::with_capacity(64);
                clients.push(Client { socket, unread, counts: Counts::default() });
            }
            owed = owed.fract() + each_tick;
            clients.retain_mut(|client| client.tick(&filler[..owed as usize]).unwrap_or(false));
        }
    }))
}

impl Client {
    /// False once the client is done.
    fn tick(&mut self, filler: &[u8]) -> Result<bool> {
        while let Some(count) = self.socket.read_buf(&mut self.unread).now_or_never() {
            if count? == 0 {
                self.socket.try_write(&self.counts.receipt())?;
                return Ok(false);
            }
            self.decode()?;
        }
        // What a full socket does not take is left out, and shows as too low a volume.
        let written = self.socket.write(filler).now_or_never().transpose()?;
        self.counts.bytes += written.unwrap_or(0) as u64;
        Ok(true)
    }

    fn decode(&mut self) -> Result<()> {
        let mut rest = &self.unread[..];
        // A step is short enough for its length to be one byte.
        while rest.first().is_some_and(|&length| rest.len() > length.into()) {
            let message = ClientMessage::decode_length_delimited(&mut rest)?.message;
            self.counts.commands += u64::from(matches!(message, Some(Message::Command(_))));
        }
        self.unread.drain(..self.unread.len() - rest.len());
        Ok(())
    }
}

impl Counts {
    fn receipt(&self) -> Vec<u8> {
        [self.commands, self.bytes].map(u64::to_le_bytes).concat()
    }
}

pub async fn drive(swarm: &Swarm) -> Result<usize> {
    let players = swarm.connect(|_| Counts::default())?;
    let players = swarm.each(PATIENCE, swarm.walk(players).await, part).await;
    for player in &players {
        let counts = &player.protocol;
        let is_true = player.unread == counts.receipt();
        swarm.tally().checked((!is_true).then(|| format!("no receipt for {counts:?}")));
    }
    Ok(players.len())
}

async fn part(mut player: Player<Counts>) -> Result<Player<Counts>> {
    player.socket.shutdown().await?;
    while player.listen().await? {}
    Ok(player)
}

impl Protocol for Counts {
    fn step(&mut self, _: usize, direction: Direction, out: &mut Vec<u8>) {
        self.commands += 1;
        let action = Some(Action::Step(direction.into()));
        let command = Message::Command(Command { number: self.commands as u32, action });
        let message = ClientMessage { message: Some(command) };
        message.encode_length_delimited(out).expect("a vector grows");
    }

    /// It leaves the last bytes unread, as they may be the receipt.
    fn hear(&mut self, bytes: &[u8], _: &mut Vec<u8>, _: &mut Tally) -> Result<usize> {
        let filler = bytes.len().saturating_sub(RECEIPT_SIZE);
        self.bytes += filler as u64;
        Ok(filler)
    }
}
