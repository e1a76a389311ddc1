//! The bus over a real NATS server or cluster.

use std::time::Duration;

use async_nats::{Client, Event, HeaderMap, ServerAddr, Subscriber};
use futures::StreamExt;
use pampa_proto::rpc::Credentials;
use pampa_telemetry::{Context, Span};
use pampa_world::{RegionId, SubregionId};
use rustc_hash::FxHashMap;
use tokio::{
    sync::mpsc,
    time::{Instant, timeout_at},
};
use tokio_util::task::AbortOnDropHandle;

use super::{authentication::authenticated, outbox::Outbox};
use crate::{BusEvent, Operation, Role, Subject, message::Events};

const RECONNECT_DELAY: Duration = Duration::from_millis(200);
/// The client gives a server up after two unanswered pings.
const PING_INTERVAL: Duration = Duration::from_millis(750);
/// NATS says nothing when it grants what it had denied, so a new connection finds out.
const DENIAL_RETRY: Duration = Duration::from_secs(10);
/// How long that connection must go undenied for the denial to be over.
const DENIAL_CLEAR: Duration = Duration::from_secs(1);
const SUBSCRIPTION_LIMIT: usize = 4096;
const NAMES_KEPT: usize = 1 << 16;

/// Why there is no bus.
#[derive(Debug, thiserror::Error)]
pub enum BusError {
    /// The URL cannot be read.
    #[error("bad NATS URL: {0}")]
    Url(std::io::Error),
    /// The client cannot be set up. A server that is away is waited for instead.
    #[error("connecting to NATS: {0}")]
    Connect(async_nats::ConnectError),
}

/// Also gives the changes in the state of the connection.
pub(super) async fn connect(
    urls: &str,
    credentials: &Credentials,
) -> Result<(Client, mpsc::Receiver<Event>), BusError> {
    let servers: Result<Vec<ServerAddr>, _> = urls.split(',').map(|u| u.trim().parse()).collect();
    let servers = servers.map_err(BusError::Url)?;
    let (changes, connection) = mpsc::channel(16);
    let client = authenticated(&servers, credentials)
        .name("pampa")
        .retry_on_initial_connect()
        .connection_timeout(Duration::from_secs(2))
        .ping_interval(PING_INTERVAL)
        .subscription_capacity(SUBSCRIPTION_LIMIT)
        .reconnect_delay_callback(|tries| RECONNECT_DELAY * u32::from(tries > 1))
        .event_callback(move |event| {
            let changes = changes.clone();
            async move { _ = changes.send(event).await }
        })
        .connect(servers)
        .await
        .map_err(BusError::Connect)?;
    Ok((client, connection))
}

/// What is next to be done about a denial.
#[derive(Clone, Copy)]
enum Due {
    Retry,
    Clear,
}

pub(super) async fn watch(
    client: &Client,
    mut connection: mpsc::Receiver<Event>,
    outbox: &Outbox,
    events: &Events,
) {
    // What NATS has refused. It is the fault until a new connection has gone undenied for a time.
    let (mut denial, mut next) = (None::<String>, None);
    loop {
        let event = match next {
            Some((at, due)) => timeout_at(at, connection.recv()).await.map_err(|_| due),
            None => Ok(connection.recv().await),
        };
        match event {
            Err(Due::Retry) => {
                next = None;
                _ = client.force_reconnect().await;
            }
            Err(Due::Clear) => {
                tracing::info!("NATS grants what it had denied");
                (denial, next, outbox.lock().fault) = (None, None, None);
            }
            Ok(None) => return,
            Ok(Some(Event::Connected)) => {
                match denial {
                    Some(_) => next = Some((Instant::now() + DENIAL_CLEAR, Due::Clear)),
                    None => tracing::info!("connected to NATS"),
                }
                {
                    let mut state = outbox.lock();
                    state.connected = true;
                    state.fault = denial.clone();
                    state.connections += 1;
                    state.server_limit = Some(client.server_info().max_payload);
                }
                outbox.wake.notify_one();
                _ = events.send((BusEvent::Connected, Span::default())).await;
            }
            Ok(Some(Event::SlowConsumer(_))) => {}
            Ok(Some(event)) => {
                let (cause, mut state) = (event.to_string(), outbox.lock());
                state.connected &= !matches!(event, Event::Disconnected);
                if cause.to_lowercase().contains("permissions violation") {
                    // The first denial stands for all.
                    if denial.is_none() {
                        tracing::warn!(cause, "waiting for NATS");
                    }
                    state.fault = Some(denial.get_or_insert(cause).clone());
                    if !matches!(next, Some((_, Due::Retry))) {
                        next = Some((Instant::now() + DENIAL_RETRY, Due::Retry));
                    }
                } else if denial.is_some() && matches!(event, Event::Disconnected) {
                    // Most likely the retry's own doing. If not, the failure to connect comes next.
                    next = None;
                } else if state.connected {
                    tracing::warn!(cause, "NATS reports a problem");
                } else if state.fault.as_ref() != Some(&cause) {
                    // The client reports each failed attempt, several times a second.
                    tracing::warn!(cause, "waiting for NATS");
                    state.fault = Some(cause);
                    next = None;
                }
            }
        }
    }
}

/// Does one harmless thing of each kind that the role needs, so that a denial shows before any player suffers.
async fn try_permissions(client: &Client, prefix: &str, role: Role) {
    // No world has these, so no follower is disturbed.
    let [feed, ask] =
        [Subject::Subregion(SubregionId(u32::MAX.into())), Subject::Ask(RegionId(u32::MAX))];
    let (reads, writes): (&[_], &[_]) = match role {
        Role::Shard => (&[feed, ask], &[feed, ask]),
        Role::Gateway => (&[feed], &[ask]),
    };
    for subject in writes {
        _ = client.publish(subject.name(prefix), <_>::default()).await;
    }
    for subject in reads {
        _ = client.subscribe(subject.name(prefix)).await;
    }
}

pub(super) async fn carry(client: &Client, world: &str, outbox: &Outbox, events: &Events) {
    let mut readers = FxHashMap::default();
    let mut names: FxHashMap<Subject, async_nats::Subject> = FxHashMap::default();
    let (mut joined, mut prefix, mut tried_on) = (None, String::new(), 0);
    loop {
        outbox.wake.notified().await;
        let (cluster, connection) = {
            let state = outbox.lock();
            (state.cluster, state.connections)
        };
        let Some((cluster, role)) = cluster else { continue };
        let mut work = outbox.take();
        if joined.replace(cluster) != joined {
            (prefix, tried_on) = (format!("pampa.{world}.{cluster:x}"), 0);
            names.clear();
            for (subject, _reader) in readers.drain() {
                work.interest.entry(subject).or_insert((true, Span::default()));
            }
        }
        if std::mem::replace(&mut tried_on, connection) != connection {
            try_permissions(client, &prefix, role).await;
        }
        for (subject, (wanted, span)) in work.interest {
            let _span = described(span, || subject.name(&prefix));
            if !wanted {
                readers.remove(&subject);
            } else if !readers.contains_key(&subject)
                && let Ok(subscriber) = client.subscribe(subject.name(&prefix)).await
            {
                let reader = tokio::spawn(read(subject, subscriber, events.clone()));
                readers.insert(subject, AbortOnDropHandle::new(reader));
            }
        }
        // Kept for later they would be stale, and would block subscriptions behind them.
        if !outbox.lock().connected {
            outbox.lock().dropped += work.messages.len() as u64;
            work.messages.into_iter().for_each(|(_, _, mut span)| span.fail("dropped"));
            continue;
        }
        // Instances and channels come and go without end.
        if names.len() > NAMES_KEPT {
            names.clear();
        }
        for (subject, payload, span) in work.messages {
            let name = names.entry(subject).or_insert_with(|| subject.name(&prefix).into());
            let mut span = described(span, || name.to_string());
            let published = match span.context() {
                None => client.publish(name.clone(), payload).await,
                Some(context) => {
                    span = span.with_number("messaging.message.body.size", payload.len());
                    let mut headers = HeaderMap::new();
                    headers.insert(Context::HEADER, context.to_string());
                    client.publish_with_headers(name.clone(), headers, payload).await
                }
            };
            if published.is_err() {
                span.fail("dropped");
                outbox.lock().dropped += 1;
            }
        }
    }
}

async fn read(subject: Subject, mut subscriber: Subscriber, events: Events) {
    while let Some(message) = subscriber.next().await {
        let header = message.headers.as_ref().and_then(|headers| headers.get(Context::HEADER));
        let sender = header.and_then(|header| Context::parse(header.as_str()));
        let span = sender.map(|it| subject.span(Operation::Process, [it])).unwrap_or_default();
        let span = described(span, || message.subject.to_string());
        _ = events.send((BusEvent::Message(subject, message.payload), span)).await;
    }
}

fn described(span: Span, name: impl FnOnce() -> String) -> Span {
    match span.is_recording() {
        true => span.with("messaging.system", "nats").with("messaging.destination.name", name()),
        false => span,
    }
}
