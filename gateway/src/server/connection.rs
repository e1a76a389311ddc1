//! One client's connection, from `Hello` to its end, over TCP or WebSocket alike.

mod frames;
mod websocket;
mod wire;

use std::{pin::pin, sync::Arc, time::Duration};

use pampa_proto::{
    CLIENT_VERSION,
    client::{
        Choose, Diagonal, Direction, Failure, Waiting, choose, client_message::Message as Request,
        command::Action, server_message::Message as Reply,
    },
};
use pampa_telemetry::{Context, Span, StatsRecorder, Words, metrics};
use tokio::time::{Instant, interval};

pub use self::frames::Frames;
use self::wire::{Hangup, Incoming};
pub(super) use self::{websocket::websocket_stream, wire::Wire};
use super::{input::Input, outbox::Stream, shared::Shared, world::ServedWorld};
use crate::{
    Arrival, Closing, End, Limits, LoginTrace,
    accounts::{Attempt, Choice, Granted, Outcome},
    admission::Permit,
    clock,
};

static OUTCOMES: Words = Words::new();

/// How often a queued login is told its place.
const QUEUE_NOTICE: Duration = Duration::from_secs(1);

struct Connection<'a> {
    wire: &'a mut Wire,
    world: &'a ServedWorld,
    limits: &'a Limits,
    permit: &'a Permit,
}

/// Serves a client until either side ends the connection.
pub(super) async fn serve(
    stream: Box<dyn Stream>,
    permit: Arc<Permit>,
    hello_by: Instant,
    shared: Arc<Shared>,
) {
    let mut counted = StatsRecorder::default();
    counted.set(&metrics::CONNECTIONS, &[], 1);
    let limits = &shared.settings.limits;
    let mut wire = Wire::new(stream, limits);
    let world = match &permit.refusal {
        Some(refusal) => Err(refusal.clone()),
        None => Box::pin(shared.world(hello_by)).await.ok_or(Closing::Unavailable),
    };
    let hangup = match world {
        Err(refusal) => refusal.into(),
        Ok(world) => {
            let mut connection =
                Connection { wire: &mut wire, world: &world, limits, permit: &permit };
            let hangup = tokio::select! {
                biased;
                Err(hangup) = connection.run(hello_by) => hangup,
                () = world.closed.cancelled() => Closing::Restarting.into(),
            };
            _ = world.driver.send(Input::Close(permit.connection)).await;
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
        let welcome = self.world.version.borrow().welcome.clone();
        let mut welcomed_to = welcome.world_version.clone();
        self.wire.send(Reply::Welcome(welcome));
        loop {
            // Boxed, so that a connection in play does not carry the room that a login needs.
            let (arrival, token) = Box::pin(self.log_in()).await?;
            // The driver tells only those who play.
            if self.world.version() != welcomed_to {
                self.wire.send(Reply::WorldChanged(self.world.version()));
            }
            self.play(arrival, &token).await?;
            welcomed_to = self.world.version();
        }
    }

    async fn log_in(&mut self) -> Result<(Box<(Arrival, LoginTrace)>, String), Hangup> {
        let mut deadline = Instant::now() + self.limits.idle / 2;
        loop {
            self.wire.set_deadline(deadline, "log in");
            let (request, choice) = match self.next_request().await? {
                Request::Choose(choose) => unpack(choose)?,
                request => (request, Choice::Last),
            };
            let (method, attempt) = match request {
                Request::Register(credentials) => ("register", Attempt::Register(credentials)),
                Request::Login(credentials) => ("password", Attempt::Login(credentials)),
                Request::ChangePassword(new) => ("change_password", Attempt::ChangePassword(new)),
                Request::Resume(resume) => ("token", Attempt::Resume(resume.token)),
                Request::Signed(signed) => ("signed", Attempt::Signed(signed.jwt)),
                Request::Hello(_) => return Err(Closing::Malformed("a second Hello").into()),
                Request::Ping(ping) => {
                    self.wire.send(Reply::Pong(ping));
                    continue;
                }
                // These may have crossed `LoggedOut` on their way.
                Request::Command(_) | Request::Logout(_) => continue,
                Request::Choose(_) => unreachable!("it has been unpacked"),
            };
            let queued_at = Instant::now();
            let mut span = Span::root("login").with("pampa.login.method", method);
            match self.queue((attempt, choice), span.context()).await? {
                Ok(Granted::List(characters)) => {
                    count_login("listed");
                    self.wire.send(Reply::Characters(characters));
                }
                Ok(Granted::Login(arrival, logged_in)) => {
                    count_login("done");
                    let trace = LoginTrace { name: logged_in.name.clone(), span };
                    let token = logged_in.token.clone();
                    self.wire.send(Reply::LoggedIn(logged_in));
                    return Ok((Box::new((arrival, trace)), token));
                }
                Err(denial) => {
                    let failure = Failure::from(denial);
                    span.fail(count_login(&failure.code));
                    self.wire.send(Reply::LoginFailed(failure));
                }
            }
            deadline += queued_at.elapsed();
        }
    }

    async fn queue(
        &mut self,
        attempt: (Attempt, Choice),
        login: Option<Context>,
    ) -> Result<Outcome, Hangup> {
        let (accounts, source) = (&self.world.accounts, self.permit.source);
        let ticket = match accounts.enqueue(source, &attempt.0, &attempt.1) {
            Ok(ticket) => ticket,
            Err(denial) => return Ok(Err(denial)),
        };
        let mut outcome = pin!(accounts.clone().log_in(&ticket, source, attempt, login));
        let mut notices = interval(QUEUE_NOTICE);
        notices.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            // The wait is the gateway's doing, so it is not held against the client.
            self.wire.set_deadline(Instant::now() + self.limits.idle, "send anything");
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
        arrival: Box<(Arrival, LoginTrace)>,
        token: &str,
    ) -> Result<(), Hangup> {
        let id = self.permit.connection;
        let mut input = Input::Join(id, arrival, self.wire.outbox());
        loop {
            self.world.driver.send(input).await.map_err(|_| Closing::Restarting)?;
            input = loop {
                self.wire.set_deadline(Instant::now() + self.limits.idle, "send anything");
                match self.wire.next().await? {
                    Incoming::Request(Request::Command(command)) => {
                        let has_direction = match command.action {
                            Some(Action::Step(way) | Action::Turn(way)) => {
                                Direction::try_from(way).is_ok()
                            }
                            Some(Action::Diagonal(way)) => Diagonal::try_from(way).is_ok(),
                            _ => true,
                        };
                        if !has_direction {
                            return Err(Closing::Malformed("no direction").into());
                        }
                        break Input::Command(id, command, clock::now());
                    }
                    Incoming::Request(Request::Ping(ping)) => self.wire.send(Reply::Pong(ping)),
                    Incoming::Request(Request::Logout(logout)) => {
                        if logout.forget && !Box::pin(self.world.accounts.revoke(token)).await {
                            return Err(Closing::Unavailable.into());
                        }
                        break Input::Logout(id);
                    }
                    Incoming::Request(_) => {
                        return Err(Closing::Malformed("a login while logged in").into());
                    }
                    Incoming::CaughtUp => break Input::CaughtUp(id),
                    Incoming::Ended(End::LoggedOut) => return Ok(()),
                    Incoming::Ended(End::Closed(why)) => return Err(Hangup::Told(why)),
                }
            };
        }
    }

    /// Safe to cancel.
    async fn next_request(&mut self) -> Result<Request, Hangup> {
        loop {
            if let Incoming::Request(request) = self.wire.next().await? {
                return Ok(request);
            }
        }
    }
}

/// The login that it holds, and the character that it names.
fn unpack(choose: Choose) -> Result<(Request, Choice), Closing> {
    let request = match choose.account.ok_or(Closing::Malformed("a choice with no login"))? {
        choose::Account::Login(credentials) => Request::Login(credentials),
        choose::Account::Resume(resume) => Request::Resume(resume),
        choose::Account::Signed(signed) => Request::Signed(signed),
    };
    let choice = match choose.character {
        Some(choose::Character::Play(name)) => Choice::Play(name),
        Some(choose::Character::Create(name)) => Choice::Create(name),
        None => Choice::List,
    };
    Ok((request, choice))
}

/// Returns the outcome as a label.
fn count_login(outcome: &str) -> &'static str {
    let outcome = OUTCOMES.label(outcome);
    metrics::LOGINS.record(&[outcome], 1.0);
    outcome
}
