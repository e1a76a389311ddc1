//! The bus inside one process.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use tokio::sync::mpsc::Sender;

use super::{Bus, BusEvent};
use crate::Subject;

/// Stands in for a NATS server in the one-command run.
#[derive(Clone, Debug, Default)]
pub struct LocalBus {
    subscribers: Arc<Mutex<FxHashMap<Subject, Vec<Sender<BusEvent>>>>>,
}

impl LocalBus {
    pub fn connect(&self) -> Bus {
        let subscribers = self.subscribers.clone();
        Bus::spawn(|outbox, events| async move {
            outbox.lock().connected = true;
            _ = events.send(BusEvent::Connected).await;
            loop {
                let work = outbox.take().await;
                let mut subscribers = subscribers.lock().expect("nothing panics under this lock");
                for (subject, wanted) in work.interest {
                    let senders = subscribers.entry(subject).or_default();
                    senders.retain(|other| !other.same_channel(&events) && !other.is_closed());
                    senders.extend(wanted.then(|| events.clone()));
                }
                for (subject, payload) in work.messages {
                    for sender in subscribers.get(&subject).into_iter().flatten() {
                        _ = sender.try_send(BusEvent::Message(subject, payload.clone()));
                    }
                }
            }
        })
    }
}
