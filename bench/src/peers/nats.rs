//! Plain NATS: each player subscribes to nine subjects, and publishes each move itself.
//!
//! There are no rules and no snapshots, so a player knows nothing of one who stands still. The
//! check is therefore weaker than Pampa's: nobody was cut off, and once all have announced their
//! place again, each has heard from just those in its view, and where they are.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use pampa_world::{Cell, Direction, Geometry, Tile};
use rustc_hash::FxHashMap;

use super::driver::{PATIENCE, Player, Protocol, Swarm, Tally};

const CONNECT: &[u8] = b"CONNECT {\"verbose\":false,\"pedantic\":false,\"echo\":false}\r\n";
const MOVE_SIZE: usize = 8;

struct Walker {
    geometry: Geometry,
    own: Move,
    /// The newest move of each player that it has heard of.
    heard: FxHashMap<u16, Move>,
    awaits_pong: bool,
}

/// The whole of a message.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Move {
    player: u16,
    slot: u16,
    x: i16,
    y: i16,
}

pub async fn drive(swarm: &Swarm) -> Result<usize> {
    let (tracks, geometry) =
        (&swarm.trace.players, Geometry::new(swarm.trace.region_size, [1, 1])?);
    let reach = tracks.iter().map(|it| it.x.abs().max(it.y.abs()) as usize + it.steps.len());
    let fits = reach.chain([tracks.len()]).all(|number| number <= i16::MAX as usize);
    ensure!(fits, "the trace's players, slots or tiles do not fit in 16 bits");

    let mut players = swarm.connect(|index| {
        let (x, y) = (tracks[index].x as i16, tracks[index].y as i16);
        let own = Move { player: index as u16, slot: 0, x, y };
        Walker { geometry, own, heard: FxHashMap::default(), awaits_pong: false }
    })?;
    for Player { protocol, out, .. } in &mut players {
        out.extend(CONNECT);
        view(protocol.cell(protocol.own)).for_each(|cell| subscribe(cell, out));
    }
    let players = swarm.walk(swarm.each(PATIENCE, players, round_trip).await).await;

    let mut players = drain(swarm, players).await;
    for Player { protocol, out, .. } in &mut players {
        protocol.heard.clear();
        protocol.publish(protocol.cell(protocol.own), out);
    }
    let players = drain(swarm, players).await;
    check(swarm, &players);
    Ok(players.len())
}

/// After one round trip each the server has routed all that was sent, and after two it has arrived.
async fn drain(swarm: &Swarm, players: Vec<Player<Walker>>) -> Vec<Player<Walker>> {
    let players = swarm.each(PATIENCE, players, round_trip).await;
    swarm.each(PATIENCE, players, round_trip).await
}

async fn round_trip(mut player: Player<Walker>) -> Result<Player<Walker>> {
    player.out.extend(b"PING\r\n");
    player.protocol.awaits_pong = true;
    player.send().await?;
    while player.protocol.awaits_pong {
        ensure!(player.listen().await?, "the server closed the connection");
    }
    Ok(player)
}

fn check(swarm: &Swarm, players: &[Player<Walker>]) {
    let walkers = || players.iter().map(|player| &player.protocol);
    let truth: Vec<(Cell, Move)> = walkers().map(|it| (it.cell(it.own), it.own)).collect();
    for (walker, &(centre, own)) in walkers().zip(&truth) {
        let in_view = truth.iter().filter(|(cell, other)| centre.touches(*cell) && *other != own);
        let in_view: FxHashMap<u16, Move> = in_view.map(|&(_, it)| (it.player, it)).collect();
        let wrong = (walker.heard != in_view).then(|| format!("{own:?} has a false view"));
        swarm.tally().checked(wrong);
    }
}

impl Protocol for Walker {
    fn step(&mut self, slot: usize, direction: Direction, out: &mut Vec<u8>) {
        let (from, tile) = (self.cell(self.own), self.own.tile().toward(direction));
        self.own = Move { slot: slot as u16, x: tile.x as i16, y: tile.y as i16, ..self.own };
        let to = self.cell(self.own);
        self.publish(to, out);
        if from != to {
            // For those who see only the subregion that it left.
            self.publish(from, out);
            view(from).filter(|&cell| !to.touches(cell)).for_each(|cell| unsubscribe(cell, out));
            view(to).filter(|&cell| !from.touches(cell)).for_each(|cell| subscribe(cell, out));
        }
    }

    fn hear(&mut self, bytes: &[u8], out: &mut Vec<u8>, tally: &mut Tally) -> Result<usize> {
        let mut rest = bytes;
        while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
            let (line, mut after) = rest.split_at(end + 1);
            match line {
                [b'M', b'S', b'G', ..] if after.len() < MOVE_SIZE + 2 => break,
                [b'M', b'S', b'G', ..] => {
                    let seen = Move::decode(after.first_chunk().context("a short message")?);
                    // A move over an edge comes on two subjects, and counts once.
                    if self.heard.insert(seen.player, seen) != Some(seen) {
                        tally.saw_move(seen.player.into(), seen.slot.into());
                    }
                    after = &after[MOVE_SIZE + 2..];
                }
                b"PING\r\n" => out.extend(b"PONG\r\n"),
                b"PONG\r\n" => self.awaits_pong = false,
                [b'I', b'N', b'F', b'O', ..] => {}
                _ => bail!("nats-server said {}", String::from_utf8_lossy(line).trim()),
            }
            rest = after;
        }
        Ok(bytes.len() - rest.len())
    }
}

impl Walker {
    fn cell(&self, of: Move) -> Cell {
        self.geometry.subregion_cell(of.tile())
    }

    fn publish(&self, cell: Cell, out: &mut Vec<u8>) {
        _ = write!(out, "PUB {}.{} {MOVE_SIZE}\r\n", cell.column, cell.row);
        out.extend(self.own.encode().as_flattened());
        out.extend(b"\r\n");
    }
}

impl Move {
    fn tile(self) -> Tile {
        Tile::new(0, self.x.into(), self.y.into())
    }

    fn encode(self) -> [[u8; 2]; 4] {
        [self.player, self.slot, self.x as u16, self.y as u16].map(u16::to_le_bytes)
    }

    fn decode(bytes: &[u8; MOVE_SIZE]) -> Self {
        let [player, slot, x, y] =
            [0, 2, 4, 6].map(|i| u16::from_le_bytes([bytes[i], bytes[i + 1]]));
        Self { player, slot, x: x as i16, y: y as i16 }
    }
}

fn view(centre: Cell) -> impl Iterator<Item = Cell> {
    let Cell { plane, column, row } = centre;
    (0..9).map(move |i| Cell { plane, column: column + i % 3 - 1, row: row + i / 3 - 1 })
}

fn subscribe(cell: Cell, out: &mut Vec<u8>) {
    _ = write!(out, "SUB {}.{} {}\r\n", cell.column, cell.row, subscription(cell));
}

fn unsubscribe(cell: Cell, out: &mut Vec<u8>) {
    _ = write!(out, "UNSUB {}\r\n", subscription(cell));
}

/// One digit, as it is in every message. No two cells of a view share it.
fn subscription(cell: Cell) -> i32 {
    3 * cell.row.rem_euclid(3) + cell.column.rem_euclid(3)
}
