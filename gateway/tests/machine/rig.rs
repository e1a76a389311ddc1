//! A gateway, its clients' views, and shards that say what the test tells them to.

use std::{collections::BTreeMap, mem, sync::Arc, time::Duration};

use pampa_client::{Event, View};
use pampa_feed::{BusEvent, BusRequest, Subject};
use pampa_gateway::{Arrival, ConnectionId, End, Gateway, MAX_PENDING};
use pampa_proto::{
    client::{
        LoggedIn, ServerMessage, Welcome, client_message, command::Action, server_message::Message,
    },
    feed::Ask,
    shard::{Left, Own, ToGateway, ToShard, to_gateway, to_shard},
};
use pampa_store::{Directory, Login, Ownership, ShardEntry};
use pampa_world::{Direction, EntityId, Geometry, Kind, Layout, ShardId, SubregionId, Tile, World};
use prost::Message as _;

use crate::world::Truth;

pub const A: ShardId = ShardId(1);
pub const B: ShardId = ShardId(2);

/// Subregions begin at x = 0, 21, 41, 62, 82... and y = 0, 22, 43, 65, 86...
pub const fn tile(x: i32, y: i32) -> Tile {
    Tile::new(0, x, y)
}

#[derive(Default)]
pub struct Seat {
    pub view: View,
    pub events: Vec<Event>,
    pub end: Option<End>,
    pub writes: usize,
    pub bytes: usize,
}

pub struct Rig {
    pub gateway: Gateway,
    pub layout: Arc<Layout>,
    pub truth: Truth,
    pub now: Duration,
    /// By connection. Unless a test logs in twice, that is also the entity's id.
    pub seats: BTreeMap<u64, Seat>,
    batches: Vec<(ShardId, Vec<ToShard>)>,
}

impl Rig {
    /// Two by two regions. Shard A owns them all, and B is linked too.
    pub fn new() -> Self {
        let layout = World::flat(Geometry::default(), 2, 2).layout;
        let (gateway, truth) = (Gateway::new(layout.clone()), Truth::new(layout.clone()));
        let (now, seats, batches) = Default::default();
        let mut rig = Self { gateway, layout, truth, now, seats, batches };
        rig.list(&[A, B], A);
        [A, B].into_iter().for_each(|shard| rig.gateway.handle_link_up(rig.now, shard));
        rig
    }

    pub fn list(&mut self, shards: &[ShardId], holder: ShardId) {
        let mut directory = Directory::default();
        directory.shards = shards.iter().map(|&shard| (shard, ShardEntry::default())).collect();
        directory.regions = [Ownership { holder, ..Ownership::default() }; 4].into();
        self.gateway.handle_directory(self.now, directory);
    }

    pub fn log_in(&mut self, connection: u64, entity: u64, session: u64) {
        let [[region_width, region_height], [window_width, window_height]] = [[82, 86], [17, 13]];
        let sizes =
            Welcome { region_width, region_height, window_width, window_height, ..<_>::default() };
        let mut seat = Seat::default();
        for message in [
            Message::Welcome(Welcome { max_pending: MAX_PENDING, ..sizes }),
            Message::LoggedIn(LoggedIn { entity, ..LoggedIn::default() }),
        ] {
            seat.view.handle(ServerMessage { message: Some(message) }, drop).unwrap();
        }
        self.seats.insert(connection, seat);
        let login = Login { session, region: Default::default() };
        let arrival = Arrival {
            entity: EntityId(entity),
            account: EntityId(entity),
            login,
            role: String::new(),
        };
        self.gateway.join(self.now, ConnectionId(connection), arrival);
    }

    /// Logs a character in and has shard A greet it, without a flush.
    pub fn arrive(&mut self, id: u64, tile: Tile) {
        self.truth.spawn(id, Kind::Character, tile);
        self.log_in(id, id, 1);
        self.tell(A, id, to_gateway::Message::Own(Own { greeting: true, ..self.own(id) }));
    }

    /// A player in the world, with all that led to that forgotten.
    pub fn enter(&mut self, id: u64, tile: Tile) {
        self.arrive(id, tile);
        self.settle();
        assert!(self.seats[&id].view.is_in_world());
        self.sent();
        self.seats
            .values_mut()
            .for_each(|seat| *seat = Seat { view: seat.view.clone(), ..Seat::default() });
    }

    /// What a shard would now say of a character.
    pub fn own(&self, id: u64) -> Own {
        let info = &self.truth.entities[&EntityId(id)];
        let (tile, heading) = (Some(info.tile.into()), info.heading.into());
        Own { counter: info.version.counter, tile, heading, ..Own::default() }
    }

    pub fn tell(&mut self, from: ShardId, entity: u64, message: to_gateway::Message) {
        let message = ToGateway { entity, session: 1, message: Some(message) };
        self.gateway.handle_shard(self.now, from, message);
    }

    /// Moves an entity, and tells its player if it has one.
    pub fn put(&mut self, id: u64, tile: Tile, heading: Direction) {
        self.truth.change(id, |info| (info.tile, info.heading) = (tile, heading));
        self.tell(A, id, to_gateway::Message::Own(self.own(id)));
    }

    pub fn step(&mut self, id: u64, direction: Direction) {
        self.put(id, self.truth.entities[&EntityId(id)].tile.toward(direction), direction);
    }

    pub fn command(&mut self, id: u64) {
        let sent = self.seats.get_mut(&id).unwrap().view.command(Action::Turn(0)).unwrap();
        let Some(client_message::Message::Command(command)) = sent.message else { unreachable!() };
        self.gateway.handle_command(self.now, ConnectionId(id), command);
    }

    /// What has gone to shards since the last call, such as `1 attach` or `2 commands [1, 2]`.
    pub fn sent(&mut self) -> Vec<String> {
        let describe = |(shard, message)| match message {
            to_shard::Message::Attach(attach) => match attach.last_seen {
                Some(seen) => format!("{shard} attach after {}", seen.answered),
                None => format!("{shard} attach"),
            },
            to_shard::Message::Commands(batch) => {
                let numbers: Vec<_> = batch.commands.iter().map(|command| command.number).collect();
                format!("{shard} commands {numbers:?}")
            }
            to_shard::Message::Leave(_) => format!("{shard} leave"),
        };
        self.batches.extend(self.gateway.take_batches(self.now));
        self.batches
            .drain(..)
            .flat_map(|(shard, all)| all.into_iter().map(move |one| (shard, one.message.unwrap())))
            .map(describe)
            .collect()
    }

    /// What a client has been told since the last call.
    pub fn events(&mut self, id: u64) -> Vec<Event> {
        mem::take(&mut self.seats.get_mut(&id).unwrap().events)
    }

    pub fn answer_asks(&mut self) {
        while let Some(request) = self.gateway.poll_bus() {
            if let BusRequest::Publish(Subject::Ask(_), ask) = request {
                self.truth.answer(Ask::decode(ask).unwrap());
            }
        }
    }

    pub fn deliver(&mut self, subregion: SubregionId) {
        for batch in self.truth.in_flight.remove(&subregion).unwrap_or_default() {
            let event =
                BusEvent::Message(Subject::Subregion(subregion), batch.encode_to_vec().into());
            self.gateway.handle_bus(self.now, event);
        }
    }

    /// A break of P1 panics here.
    pub fn flush(&mut self) {
        self.gateway.flush(self.now, |output| {
            let seat = self.seats.get_mut(&output.connection.0).unwrap();
            assert_eq!(seat.end, None, "nothing follows the end");
            seat.view.handle_bytes(output.bytes, |event| seat.events.push(event)).unwrap();
            seat.end = output.end;
            seat.writes += 1;
            seat.bytes += output.bytes.len();
        });
    }

    /// Delivers all that is published or asked for, and flushes if the gateway wants to.
    pub fn settle(&mut self) {
        self.answer_asks();
        while let Some((&subregion, _)) = self.truth.in_flight.first_key_value() {
            self.deliver(subregion);
        }
        if self.gateway.next_flush().is_some() {
            self.flush();
        }
    }

    /// Lets time pass, waking the gateway only when it asks to be.
    pub fn wait(&mut self, millis: u64) {
        let until = self.now + Duration::from_millis(millis);
        while let Some(at) = self.gateway.next_timeout().filter(|&at| at <= until) {
            self.now = self.now.max(at);
            self.gateway.handle_timeout(self.now);
            self.batches.extend(self.gateway.take_batches(self.now));
            self.settle();
        }
        self.now = until;
    }

    /// Every connection closes, and then nothing may be left.
    pub fn finish(mut self) {
        for id in self.seats.keys().copied().collect::<Vec<_>>() {
            self.gateway.handle_close(self.now, ConnectionId(id));
            self.tell(A, id, to_gateway::Message::Left(Left::default()));
        }
        self.settle();
        self.wait(7000);
        assert!(self.gateway.is_empty(), "{:?}", self.gateway.stats());
    }
}
