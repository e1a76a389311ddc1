//! A player's connection, over TCP or WebSocket.

use std::{collections::VecDeque, io, time::Duration};

use bytes::Bytes;
use pampa_proto::{
    CLIENT_VERSION,
    client::{
        Characters, Choose, Credentials, Failure, Hello, Logout, Resume, choose,
        client_message::Message, command::Action,
    },
};
use pampa_world::{Direction, Way};
use tokio::time::{Instant, sleep, timeout};

use crate::{
    connection::Connection,
    event::{Event, Violation},
    prediction::Map,
    tls::Tls,
    view::{View, choice},
};

/// For connecting, and for the welcome.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(100);
/// Events that may wait to be taken. Beyond it the oldest are dropped, and the view stays true.
const EVENT_LIMIT: usize = 16_384;
/// The codes of failures that say nothing against the player or the token.
const TEMPORARY: [&str; 6] =
    ["restarting", "unavailable", "too_many_connections", "full", "slow", "timeout"];

/// Where a world is served.
#[derive(Clone, Debug, Default)]
pub struct Gateways {
    /// Each is a TCP port as `HOST:PORT`, or an HTTP port as `ws://HOST:PORT` or, with `tls`,
    /// `wss://HOST:PORT`. They are tried in order.
    pub addresses: Vec<String>,
    pub tls: Option<Tls>,
}

impl Gateways {
    /// Gateways without TLS.
    pub fn plain(addresses: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { addresses: addresses.into_iter().map(|a| a.to_string()).collect(), tls: None }
    }
}

/// Why a client could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    /// No gateway answered. This is the last one tried.
    #[error("cannot reach the gateway at {address}: {cause}")]
    Unreachable { address: String, cause: io::Error },
    #[error("the connection was lost: {0}")]
    Lost(io::Error),
    #[error("the gateway closed the connection: {} ({})", .0.detail, .0.code)]
    Closed(Failure),
    #[error("the login failed: {} ({})", .0.detail, .0.code)]
    LoginFailed(Failure),
    #[error("the character is not in the world")]
    NotInWorld,
    #[error("the server broke the protocol: {0}")]
    Violation(Violation),
}

impl ClientError {
    /// Whether resuming, here or through another gateway, may well succeed.
    pub fn is_temporary(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Lost(_) => true,
            Self::Closed(failure) | Self::LoginFailed(failure) => {
                TEMPORARY.contains(&&*failure.code)
            }
            Self::NotInWorld | Self::Violation(_) => false,
        }
    }
}

/// One player's connection, and what it knows of the world.
///
/// It reads only inside its own methods, so call one of them often.
///
/// The [crate's front page](crate) has an example that plays.
///
/// ```
/// # use pampa_client::{Client, ClientError, Gateways};
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let Err(error) = Client::connect(Gateways::default()).await else { panic!("no address") };
/// assert!(matches!(error, ClientError::Unreachable { .. }));
/// assert!(error.is_temporary());
/// # }
/// ```
pub struct Client {
    /// The one in use comes first.
    gateways: Gateways,
    connection: Connection,
    view: View,
    events: VecDeque<Event>,
    closed: Option<Failure>,
    bytes_received: u64,
}

impl Client {
    /// Connects to the first of `gateways` that sends a welcome.
    pub async fn connect(mut gateways: Gateways) -> Result<Self, ClientError> {
        let cause = io::Error::other("no address was given");
        let mut error = ClientError::Unreachable { address: String::new(), cause };
        for _ in 0..gateways.addresses.len() {
            let address = gateways.addresses[0].clone();
            let greeted = timeout(CONNECT_TIMEOUT, Self::greet(&gateways)).await;
            error = match greeted.unwrap_or_else(|late| Err(ClientError::Lost(late.into()))) {
                Ok(client) => return Ok(client),
                Err(ClientError::Lost(cause)) => ClientError::Unreachable { address, cause },
                Err(error) => error,
            };
            gateways.addresses.rotate_left(1);
        }
        Err(error)
    }

    /// Makes an account, and waits until its character is in the world.
    pub async fn register(&mut self, name: &str, password: &str) -> Result<(), ClientError> {
        self.enter(Message::Register(Credentials { name: name.into(), password: password.into() }))
            .await
    }

    /// Logs in, and waits until the character is in the world.
    pub async fn login(&mut self, name: &str, password: &str) -> Result<(), ClientError> {
        self.enter(Message::Login(Credentials { name: name.into(), password: password.into() }))
            .await
    }

    /// Logs in with the token of an earlier login, and waits until the character is in the world.
    pub async fn resume(&mut self, token: &str) -> Result<(), ClientError> {
        self.enter(Message::Resume(Resume { token: token.into() })).await
    }

    /// Checks the password, and gives the account's characters and a token. It does not log in.
    pub async fn characters(
        &mut self,
        name: &str,
        password: &str,
    ) -> Result<Characters, ClientError> {
        let login =
            choose::Account::Login(Credentials { name: name.into(), password: password.into() });
        self.send(Message::Choose(Choose { account: Some(login), character: None })).await?;
        loop {
            if let Some(characters) = self.view.take_characters() {
                return Ok(characters);
            }
            let failed =
                self.events.iter().position(|event| matches!(event, Event::LoginFailed(_)));
            if let Some(Event::LoginFailed(failure)) = failed.and_then(|at| self.events.remove(at))
            {
                return Err(ClientError::LoginFailed(failure));
            }
            self.queue_events().await?;
        }
    }

    /// As [`resume`](Self::resume), as one of the account's characters.
    pub async fn play(&mut self, token: &str, character: &str) -> Result<(), ClientError> {
        self.enter(choice(token, choose::Character::Play(character.into()))).await
    }

    /// As [`resume`](Self::resume), as a new character of the account.
    pub async fn create_character(&mut self, token: &str, name: &str) -> Result<(), ClientError> {
        self.enter(choice(token, choose::Character::Create(name.into()))).await
    }

    /// Resumes through any of `gateways`, trying for as long as `limit` while none can serve.
    pub async fn resume_any(
        gateways: &Gateways,
        token: &str,
        limit: Duration,
    ) -> Result<Self, ClientError> {
        let login = Message::Resume(Resume { token: token.into() });
        Self::enter_any(gateways, login, None, limit).await
    }

    async fn enter_any(
        gateways: &Gateways,
        login: Message,
        map: Option<&Map>,
        limit: Duration,
    ) -> Result<Self, ClientError> {
        let give_up = Instant::now() + limit;
        let (mut gateways, mut pause) = (gateways.clone(), RETRY_PAUSE);
        loop {
            let attempt = async {
                let mut client = Self::connect(gateways.clone()).await?;
                if let Some(map) = map {
                    client.predict_on(map.clone());
                }
                client.enter(login.clone()).await.map(|()| client)
            };
            match attempt.await {
                Err(error) if error.is_temporary() && Instant::now() < give_up => {}
                outcome => return outcome,
            }
            // Spread out, as all the players of a gateway lose it at the same moment.
            sleep(pause.mul_f32(rand::random_range(0.5..1.0))).await;
            pause = (pause * 2).min(RETRY_PAUSE * 10);
            let next = gateways.addresses.len().min(1);
            gateways.addresses.rotate_left(next);
        }
    }

    /// Replaces a lost connection, through the next gateway first.
    ///
    /// The view begins afresh. Commands that were unanswered may or may not have been done.
    pub async fn reconnect(&mut self, limit: Duration) -> Result<(), ClientError> {
        let player = self.view.player().ok_or(ClientError::NotInWorld)?;
        let login = player.resume();
        self.gateways.addresses.rotate_left(1);
        let fresh = Self::enter_any(&self.gateways, login, self.view.map(), limit).await?;
        *self = Self { bytes_received: self.bytes_received + fresh.bytes_received, ..fresh };
        Ok(())
    }

    /// Waits until the character is saved and out of the world. The connection stays open.
    pub async fn logout(&mut self) -> Result<(), ClientError> {
        self.send(Message::Logout(Logout::default())).await?;
        self.wait_until(|view| view.player().is_none()).await
    }

    /// Sends a step, and returns its number for [`Client::answer`].
    pub async fn step(&mut self, way: impl Into<Way>) -> Result<u32, ClientError> {
        self.act(way.into().command()).await
    }

    pub async fn turn(&mut self, direction: Direction) -> Result<u32, ClientError> {
        self.act(Action::Turn(direction.into())).await
    }

    /// Sends a command of the game.
    pub async fn command(&mut self, payload: impl Into<Bytes>) -> Result<u32, ClientError> {
        self.act(Action::Game(payload.into())).await
    }

    /// Sends any command, first waiting for answers if too many are due.
    pub async fn act(&mut self, action: Action) -> Result<u32, ClientError> {
        self.wait_until(|view| view.can_command() || !view.is_in_world()).await?;
        let command = self.view.command(action).and_then(|command| command.message);
        self.send(command.ok_or(ClientError::NotInWorld)?).await?;
        Ok(self.view.player().map_or(0, |player| player.sent))
    }

    /// Waits for a command's answer: done, or the reason for its refusal.
    pub async fn answer(&mut self, command: u32) -> Result<Result<(), String>, ClientError> {
        self.wait_for(|event| match event {
            Event::Answered { number, refusal } if *number == command => {
                Some(refusal.clone().map_or(Ok(()), Err))
            }
            _ => None,
        })
        .await
    }

    /// Reads until `condition` holds. The events stay to be taken. Safe to cancel.
    pub async fn wait_until(
        &mut self,
        mut condition: impl FnMut(&View) -> bool,
    ) -> Result<(), ClientError> {
        while !condition(&self.view) {
            self.queue_events().await?;
        }
        Ok(())
    }

    /// Takes the first event that `pick` wants, and leaves the others. Safe to cancel.
    pub async fn wait_for<T>(
        &mut self,
        mut pick: impl FnMut(&Event) -> Option<T>,
    ) -> Result<T, ClientError> {
        loop {
            let found = self.events.iter().enumerate().find_map(|(i, e)| Some((i, pick(e)?)));
            if let Some((index, picked)) = found {
                self.events.remove(index);
                return Ok(picked);
            }
            self.queue_events().await?;
        }
    }

    /// Takes the oldest event. Safe to cancel.
    pub async fn next_event(&mut self) -> Result<Event, ClientError> {
        self.wait_for(|event| Some(event.clone())).await
    }

    /// Gives `on` the events that wait, or else those of the next read. Safe to cancel.
    pub async fn receive(&mut self, mut on: impl FnMut(Event)) -> Result<(), ClientError> {
        if !self.events.is_empty() {
            std::mem::take(&mut self.events).into_iter().for_each(on);
            return Ok(());
        }
        self.read(|_, event| on(event)).await
    }

    /// See [`View::predict_on`].
    pub fn predict_on(&mut self, map: Map) {
        self.view.predict_on(map);
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// The address of the gateway in use.
    pub fn gateway(&self) -> &str {
        &self.gateways.addresses[0]
    }

    /// Over all its connections, with framing and without TLS's overhead.
    pub fn bytes_received(&self) -> u64 {
        self.bytes_received
    }

    async fn greet(gateways: &Gateways) -> Result<Self, ClientError> {
        let connection = Connection::open(&gateways.addresses[0], gateways.tls.as_ref());
        let mut client = Self {
            gateways: gateways.clone(),
            connection: connection.await.map_err(ClientError::Lost)?,
            view: View::default(),
            events: VecDeque::new(),
            closed: None,
            bytes_received: 0,
        };
        client.send(Message::Hello(Hello { version: CLIENT_VERSION })).await?;
        client.wait_for(|event| (*event == Event::Welcomed).then_some(())).await?;
        Ok(client)
    }

    async fn enter(&mut self, request: Message) -> Result<(), ClientError> {
        self.send(request).await?;
        self.wait_for(|event| match event {
            Event::LoggedIn => Some(Ok(())),
            Event::LoginFailed(failure) => Some(Err(ClientError::LoginFailed(failure.clone()))),
            _ => None,
        })
        .await??;
        self.wait_until(View::is_in_world).await
    }

    async fn queue_events(&mut self) -> Result<(), ClientError> {
        self.read(|events, event| {
            if events.len() == EVENT_LIMIT {
                events.pop_front();
            }
            events.push_back(event);
        })
        .await
    }

    /// Reads once, and gives the view what came.
    async fn read(
        &mut self,
        mut on: impl FnMut(&mut VecDeque<Event>, Event),
    ) -> Result<(), ClientError> {
        if let Some(failure) = &self.closed {
            return Err(ClientError::Closed(failure.clone()));
        }
        let bytes = self.connection.read().await.map_err(ClientError::Lost)?;
        self.bytes_received += bytes.len() as u64;
        let handled = self.view.handle_bytes(bytes, |event| {
            if let Event::Closed(failure) = &event {
                self.closed = Some(failure.clone());
            }
            on(&mut self.events, event);
        });
        handled.map_err(ClientError::Violation)
    }

    async fn send(&mut self, message: Message) -> Result<(), ClientError> {
        self.connection.send(message).await.map_err(ClientError::Lost)
    }
}
