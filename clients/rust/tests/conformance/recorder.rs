//! Plays a scenario on a [`View`], and writes down what it does.

use pampa_client::{
    Action, ClientError, Departure, Event, Map, Pose, Tile, View,
    protocol::{
        ClientMessage, Credentials, Hello, ServerMessage, client_message, server_message::Message,
    },
};
use prost::Message as _;
use serde_json::{Value, json};

use crate::{messages, world};

pub struct Recorder {
    pub steps: Vec<Value>,
    pub view: View,
    piece: usize,
    /// The state after the last step that gave one.
    state: Value,
}

impl Recorder {
    pub fn log_in(piece: usize) -> Self {
        let (name, password) = ("Ñandú", "correct horse");
        let credentials = Credentials { name: name.into(), password: password.into() };
        let sends = greeting(client_message::Message::Login(credentials));
        let step = json!({"do": "log_in", "name": name, "password": password, "sends": sends});
        Self { steps: vec![step], view: new_view(), piece, state: Value::Null }
    }

    /// A welcome, a login and an arrival.
    pub fn enter(&mut self, tile: Tile) -> &mut Self {
        self.receive([messages::welcome(), messages::logged_in("first")]);
        self.receive(messages::arrival(tile))
    }

    pub fn receive(&mut self, messages: impl IntoIterator<Item = Message>) -> &mut Self {
        self.receive_bytes(&frames(messages))
    }

    pub fn receive_bytes(&mut self, bytes: &[u8]) -> &mut Self {
        let mut step = json!({"do": "receive", "bytes": hex::encode(bytes)});
        let mut events = Vec::new();
        let mut pieces = bytes.chunks(self.piece);
        let read = pieces.try_for_each(|it| self.view.handle_bytes(it, |event| events.push(event)));
        let failure = events.iter().find_map(|event| match event {
            Event::Closed(failure) => Some(ClientError::Closed(failure.clone())),
            Event::LoginFailed(failure) => Some(ClientError::LoginFailed(failure.clone())),
            _ => None,
        });
        let resumable = self.view.player().is_some();
        match (read, failure) {
            (Err(_), _) => step["lost"] = json!(true),
            (_, Some(error)) if error.is_temporary() && resumable => step["lost"] = json!(true),
            (_, Some(ClientError::Closed(failure) | ClientError::LoginFailed(failure))) => {
                step["ends"] = json!(failure.code);
            }
            _ => {
                // A client may keep the old entities on the screen until it has logged in again.
                if !events.contains(&Event::LoggedIn) {
                    step["events"] = describe(&events).into();
                }
                step["state"] = self.changes();
            }
        }
        self.steps.push(step);
        self
    }

    pub fn command(&mut self, action: Action) -> &mut Self {
        let described = match &action {
            Action::Step(way) => json!({"step": way}),
            Action::Turn(way) => json!({"turn": way}),
            Action::Diagonal(way) => json!({"diagonal": way}),
            Action::Game(bytes) => json!({"game": hex::encode(bytes)}),
        };
        let sends = self.view.command(action).map(|it| it.encode_length_delimited_to_vec());
        let (sends, state) = (hex::encode(sends.unwrap_or_default()), self.changes());
        self.steps
            .push(json!({"do": "command", "action": described, "sends": sends, "state": state}));
        self
    }

    /// The socket closes, unless the client has given it up already. The client makes another.
    pub fn reconnect(&mut self) -> &mut Self {
        let sends = greeting(self.view.player().unwrap().resume());
        self.steps.push(json!({"do": "reconnect", "sends": sends}));
        self.view = new_view();
        self
    }

    /// These checks keep the vectors from recording a fault of this client.
    #[track_caller]
    pub fn predicts(&mut self, tile: Tile) -> &mut Self {
        assert_eq!(self.view.predicted().map(|pose| pose.tile), Some(tile));
        self
    }

    #[track_caller]
    pub fn holds(&mut self, ids: &[u64]) -> &mut Self {
        let held: Vec<_> = entities(&self.view).iter().map(|row| row[0].clone()).collect();
        assert_eq!(held, ids);
        self
    }

    #[track_caller]
    pub fn has(&mut self, key: &str) -> &mut Self {
        assert!(self.steps.last().unwrap().get(key).is_some(), "{:?}", self.steps.last());
        self
    }

    fn changes(&mut self) -> Value {
        let before = std::mem::replace(&mut self.state, state(&self.view));
        let fields = self.state.as_object().unwrap().clone().into_iter();
        Value::Object(fields.filter(|(key, value)| before.get(key) != Some(value)).collect())
    }
}

pub fn frames(messages: impl IntoIterator<Item = Message>) -> Vec<u8> {
    let frame = |message| ServerMessage { message: Some(message) }.encode_length_delimited_to_vec();
    messages.into_iter().flat_map(frame).collect()
}

fn new_view() -> View {
    let mut view = View::default();
    view.predict_on(Map::new(world::terrain));
    view
}

fn greeting(login: client_message::Message) -> String {
    let frame = |message| ClientMessage { message: Some(message) }.encode_length_delimited_to_vec();
    hex::encode([client_message::Message::Hello(Hello { version: 1 }), login].map(frame).concat())
}

fn describe(events: &[Event]) -> Vec<Value> {
    let mut described = Vec::new();
    for event in events {
        if let Event::Left { how: Departure::Stepped, .. } = event {
            // The step out of view.
            described.pop();
        }
        described.push(match event {
            Event::Entered { id, .. } => json!(["entered", id]),
            Event::Changed(id) => json!(["changed", id]),
            Event::Moved { id, .. } => json!(["moved", id]),
            Event::Left { id, .. } => json!(["exited", id]),
            Event::Passing { entity, payload } => json!(["event", entity, hex::encode(payload)]),
            Event::Game(payload) => json!(["event", null, hex::encode(payload)]),
            Event::Answered { number, refusal } => json!(["answered", number, refusal]),
            _ => continue,
        });
    }
    for exits in described.chunk_by_mut(|a, b| a[0] == "exited" && b[0] == "exited") {
        exits.sort_by_key(|event| event[1].as_u64());
    }
    described
}

fn state(view: &View) -> Value {
    let pose = |Pose { tile, heading }| json!([tile.plane, tile.x, tile.y, heading as i32]);
    let player = view.player().cloned().unwrap_or_default();
    let details = &player.details;
    let items = details.inventory.iter().map(|item| {
        json!([item.id, item.definition, item.amount, hex::encode(&item.state), item.expires_ms])
    });
    let instance = view.instance().unwrap_or(0);
    json!({
        "view": view.subregion().map(|it| json!([it.plane, it.column, it.row, instance])),
        "entities": entities(view),
        "confirmed": player.tile.map(|tile| pose(Pose { tile, heading: player.heading })),
        "predicted": view.predicted().map(pose),
        "pending": view.pending(),
        "details": view.is_in_world().then(|| json!([
            hex::encode(&details.state), hex::encode(&details.sheet), items.collect::<Value>(),
            details.step_ms, details.diagonals, details.hidden,
        ])),
        "world_version": view.welcome().map(|welcome| &welcome.world_version),
    })
}

fn entities(view: &View) -> Vec<Value> {
    let mut entities: Vec<_> = view.entities().iter().collect();
    entities.sort_by_key(|(id, _)| **id);
    let rows = entities.into_iter().map(|(id, it)| {
        let live = it.live_tile.map(|live| {
            let ground = live.ground.map(|ground| ground as i32);
            json!([live.terrain.0, ground, live.feature as i32, live.graphic])
        });
        json!([
            id,
            it.kind as i32,
            it.tile.x,
            it.tile.y,
            it.heading as i32,
            it.name,
            it.definition,
            it.amount,
            it.solid,
            hex::encode(&it.state),
            it.step_ms,
            it.hidden,
            it.expires_ms,
            live,
        ])
    });
    rows.collect()
}
