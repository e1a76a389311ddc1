//! The bus over a real NATS server or cluster.

use std::{sync::Arc, time::Duration};

use async_nats::{Client, Event, HeaderMap, ServerAddr, Subscriber};
use futures::StreamExt;
use pampa_proto::rpc::Credentials;
use pampa_telemetry::{Context, Span};
use rustc_hash::FxHashMap;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use super::{Bus, BusError, BusEvent, Outbox, authentication::authenticated};
use crate::{Operation, Subject};

const RECONNECT_DELAY: Duration = Duration::from_millis(200);
/// The client gives a server up after two unanswered pings.
const PING_INTERVAL: Duration = Duration::from_millis(750);
const SUBSCRIPTION_LIMIT: usize = 4096;

impl Bus {
    /// Connects to one of `urls`, which are separated by commas, for the subjects of `world`.
    ///
    /// It returns at once, and keeps trying for as long as no server answers.
    pub async fn nats(
        urls: &str,
        world: &str,
        credentials: &Credentials,
    ) -> Result<Self, BusError> {
        let servers: Result<Vec<ServerAddr>, _> =
            urls.split(',').map(|u| u.trim().parse()).collect();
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
        let world = world.to_owned();
        Ok(Self::spawn(|outbox, events| async move {
            tokio::join!(
                watch(&client, connection, &outbox, &events),
                carry(&client, &world, &outbox, &events)
            );
        }))
    }
}

async fn watch(
    client: &Client,
    mut connection: mpsc::Receiver<Event>,
    outbox: &Arc<Outbox>,
    events: &mpsc::Sender<(BusEvent, Span)>,
) {
    // The client reports each failed attempt, several times a second.
    let mut last_complaint = String::new();
    while let Some(event) = connection.recv().await {
        match event {
            Event::Connected => {
                tracing::info!("connected to NATS");
                last_complaint.clear();
                {
                    let mut state = outbox.lock();
                    state.connected = true;
                    state.server_limit = Some(client.server_info().max_payload);
                }
                _ = events.send((BusEvent::Connected, Span::default())).await;
            }
            Event::SlowConsumer(_) => {}
            event => {
                if matches!(event, Event::Disconnected) {
                    outbox.lock().connected = false;
                }
                let cause = event.to_string();
                if cause != last_complaint {
                    tracing::warn!(cause, "waiting for NATS");
                    last_complaint = cause;
                }
            }
        }
    }
}

async fn carry(
    client: &Client,
    world: &str,
    outbox: &Outbox,
    events: &mpsc::Sender<(BusEvent, Span)>,
) {
    let mut readers = FxHashMap::default();
    let mut names: FxHashMap<Subject, async_nats::Subject> = FxHashMap::default();
    loop {
        let work = outbox.take().await;
        for (subject, (wanted, span)) in work.interest {
            let _span = described(span, || subject.name(world));
            if !wanted {
                readers.remove(&subject);
            } else if !readers.contains_key(&subject)
                && let Ok(subscriber) = client.subscribe(subject.name(world)).await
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
        for (subject, payload, span) in work.messages {
            let name = names.entry(subject).or_insert_with(|| subject.name(world).into());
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

async fn read(
    subject: Subject,
    mut subscriber: Subscriber,
    events: mpsc::Sender<(BusEvent, Span)>,
) {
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
