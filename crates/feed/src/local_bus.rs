//! The bus inside one process.

use std::sync::{Arc, Mutex};

use pampa_telemetry::Span;
use rustc_hash::FxHashMap;

use crate::{Bus, BusEvent, Operation, Subject, message::Events};

const SYSTEM: &str = "pampa_local";

/// Stands in for a NATS server in the one-command run.
#[derive(Clone, Debug, Default)]
pub struct LocalBus {
    subscribers: Arc<Mutex<FxHashMap<Subject, Vec<Events>>>>,
}

impl LocalBus {
    pub fn connect(&self) -> Bus {
        let subscribers = self.subscribers.clone();
        Bus::spawn(|outbox, events| async move {
            outbox.lock().connected = true;
            _ = events.send((BusEvent::Connected, Span::default())).await;
            loop {
                outbox.wake.notified().await;
                let work = outbox.take();
                let mut subscribers = subscribers.lock().expect("nothing panics under this lock");
                for (subject, (wanted, mut span)) in work.interest {
                    span.set("messaging.system", SYSTEM);
                    let senders = subscribers.entry(subject).or_default();
                    senders.retain(|other| !other.same_channel(&events) && !other.is_closed());
                    senders.extend(wanted.then(|| events.clone()));
                    if senders.is_empty() {
                        subscribers.remove(&subject);
                    }
                }
                for (subject, payload, mut span) in work.messages {
                    span.set("messaging.system", SYSTEM);
                    for sender in subscribers.get(&subject).into_iter().flatten() {
                        let span = span.context().map(|it| subject.span(Operation::Process, [it]));
                        let span = span.unwrap_or_default().with("messaging.system", SYSTEM);
                        _ = sender.try_send((BusEvent::Message(subject, payload.clone()), span));
                    }
                }
            }
        })
    }
}
