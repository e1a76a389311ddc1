//! One client's connection, from `Hello` to its end, over TCP or WebSocket alike.

mod frames;
mod outbox;
mod websocket;
mod wire;

use std::{pin::pin, sync::Arc, time::Duration};

use pampa_proto::{
    CLIENT_VERSION,
    client::{
        Direction, Failure, Waiting, client_message::Message as Request, command::Action,
        server_message::Message as Reply,
    },
};
use pampa_telemetry::{Context, Readings, Span, metrics};
use tokio::time::{Instant, interval};

pub use self::frames::Frames;
use self::wire::{Hangup, Heard};
pub(crate) use self::{
    outbox::Outbox,
    websocket::websocket_stream,
    wire::{Stream, Wire},
};
use crate::{
    Arrival, Closing, End, Introduction, Limits, accounts, observed,
    server::{Input, Pass, Realm, Shared},
};

/// How often a queued login is told its place.
const QUEUE_NOTICE: Duration = Duration::from_secs(1);

struct Connection<'a> {
    wire: &'a mut Wire,
    realm: &'a Realm,
    limits: &'a Limits,
    pass: &'a Pass,
}

/// Serves a client until either side ends the connection.
pub(crate) async fn serve(
    stream: Box<dyn Stream>,
    pass: Arc<Pass>,
    hello_by: Instant,
    shared: Arc<Shared>,
) {
    let mut counted = Readings::default();
    counted.set(&metrics::CONNECTIONS, &[], 1);
    let limits = &shared.settings.limits;
    let mut wire = Wire::new(stream, limits);
    let realm = match &pass.refusal {
        Some(refusal) => Err(refusal.clone()),
        None => Box::pin(shared.realm(hello_by)).await.ok_or(Closing::Unavailable),
    };
    let hangup = match realm {
        Err(refusal) => refusal.into(),
        Ok(realm) => {
            let mut connection = Connection { wire: &mut wire, realm: &realm, limits, pass: &pass };
            let hangup = tokio::select! {
                biased;
                Err(hangup) = connection.run(hello_by) => hangup,
                () = realm.closed.cancelled() => Closing::Restarting.into(),
            };
            _ = realm.hub.send(Input::Close(pass.connection)).await;
            hangup
        }
    };
    Box::pin(wire.close(hangup)).await;
}

impl Connection<'_> {
    async fn run(&mut self, hello_by: Instant) -> Result<(), Hangup> {
        self.wire.set_deadline(hello_by, "say hello");
        match self.next_request().await? {
            Request::Hello(hello) if hello.version == CLIENT_VERSION => {}
            Request::Hello(_) => return Err(Closing::Version.into()),
            _ => return Err(Closing::Malformed("something else before Hello").into()),
        }
        self.wire.send(Reply::Welcome(self.realm.welcome.clone()));
        loop {
            // Boxed, so that a connection in play does not carry the room that a login needs.
            let (arrival, token) = Box::pin(self.log_in()).await?;
            self.play(arrival, &token).await?;
        }
    }

    async fn log_in(&mut self) -> Result<(Box<(Arrival, Introduction)>, String), Hangup> {
        let mut deadline = Instant::now() + self.limits.idle() / 2;
        loop {
            self.wire.set_deadline(deadline, "log in");
            let request = match self.next_request().await? {
                Request::Register(credentials) => accounts::Request::Register(credentials),
                Request::Login(credentials) => accounts::Request::Login(credentials),
                Request::ChangePassword(change) => accounts::Request::ChangePassword(change),
                Request::Resume(resume) => accounts::Request::Resume(resume.token),
                Request::Signed(signed) => accounts::Request::Signed(signed.jwt),
                Request::Hello(_) => return Err(Closing::Malformed("a second Hello").into()),
                Request::Ping(ping) => {
                    self.wire.send(Reply::Pong(ping));
                    continue;
                }
                // These may have crossed `LoggedOut` on their way.
                Request::Command(_) | Request::Logout(_) => continue,
            };
            let queued_at = Instant::now();
            let mut span = Span::root("login").with("pampa.login.method", request.method());
            match self.queue(request, span.context()).await? {
                Ok((arrival, logged_in)) => {
                    observed::count_login("done");
                    let who = Introduction { name: logged_in.name.clone(), span };
                    let token = logged_in.token.clone();
                    self.wire.send(Reply::LoggedIn(logged_in));
                    return Ok((Box::new((arrival, who)), token));
                }
                Err(denial) => {
                    let failure = Failure::from(denial);
                    span.fail(observed::count_login(&failure.code));
                    self.wire.send(Reply::LoginFailed(failure));
                }
            }
            deadline += queued_at.elapsed();
        }
    }

    async fn queue(
        &mut self,
        request: accounts::Request,
        login: Option<Context>,
    ) -> Result<accounts::Outcome, Hangup> {
        let (ticket, outcome) = match self.realm.accounts.enqueue(self.pass.source, request, login)
        {
            Ok(queued) => queued,
            Err(denial) => return Ok(Err(denial)),
        };
        let mut outcome = pin!(outcome);
        let mut notices = interval(QUEUE_NOTICE);
        notices.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            // The wait is the gateway's doing, so it is not held against the client.
            self.wire.set_deadline(Instant::now() + self.limits.idle(), "send anything");
            tokio::select! {
                biased;
                outcome = &mut outcome => return Ok(outcome),
                _ = notices.tick() => if let Some(place) = ticket.place() {
                    self.wire.send(Reply::Waiting(Waiting { waiting: true, place }));
                },
                request = self.next_request() => match request? {
                    Request::Ping(ping) => self.wire.send(Reply::Pong(ping)),
                    _ => return Err(Closing::Malformed("more before its login's answer").into()),
                },
            }
        }
    }

    /// Returns when the player has logged out.
    async fn play(
        &mut self,
        arrival: Box<(Arrival, Introduction)>,
        token: &str,
    ) -> Result<(), Hangup> {
        let id = self.pass.connection;
        let mut input = Input::Join(id, arrival, self.wire.outbox());
        loop {
            self.realm.hub.send(input).await.map_err(|_| Closing::Restarting)?;
            input = loop {
                self.wire.set_deadline(Instant::now() + self.limits.idle(), "send anything");
                match self.wire.next().await? {
                    Heard::Request(Request::Command(command)) => {
                        if let Some(Action::Step(way) | Action::Turn(way)) = command.action {
                            Direction::try_from(way).or(Err(Closing::Malformed("no direction")))?;
                        }
                        break Input::Command(id, command, Instant::now());
                    }
                    Heard::Request(Request::Ping(ping)) => self.wire.send(Reply::Pong(ping)),
                    Heard::Request(Request::Logout(logout)) => {
                        if logout.forget && !Box::pin(self.realm.accounts.revoke(token)).await {
                            return Err(Closing::Unavailable.into());
                        }
                        break Input::Logout(id);
                    }
                    Heard::Request(_) => {
                        return Err(Closing::Malformed("a login while logged in").into());
                    }
                    Heard::CaughtUp => break Input::CaughtUp(id),
                    Heard::Ended(End::LoggedOut) => return Ok(()),
                    Heard::Ended(End::Closed(why)) => return Err(Hangup::Told(why)),
                }
            };
        }
    }

    /// Safe to cancel.
    async fn next_request(&mut self) -> Result<Request, Hangup> {
        loop {
            if let Heard::Request(request) = self.wire.next().await? {
                return Ok(request);
            }
        }
    }
}
