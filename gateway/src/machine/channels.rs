//! Which of this gateway's players are in which channels.

use std::collections::{VecDeque, hash_map::Entry};

use pampa_feed::{BusRequest, Subject};
use pampa_world::EntityId;
use rustc_hash::{FxHashMap, FxHashSet};

/// It subscribes to a channel for as long as that has a member here.
#[derive(Default)]
pub(super) struct Channels {
    /// Names are the players' choice, so their hash is the standard one, which cannot be aimed at.
    members: std::collections::HashMap<String, FxHashSet<EntityId>>,
    /// How many channels have each subject.
    subjects: FxHashMap<Subject, u32>,
    requests: VecDeque<BusRequest>,
}

impl Channels {
    /// Puts a player in the channels `after`, in place of those `before`.
    pub fn set(&mut self, player: EntityId, before: &[String], after: &[String]) {
        after
            .iter()
            .filter(|it| !before.contains(it))
            .for_each(|channel| self.join(player, channel));
        before
            .iter()
            .filter(|it| !after.contains(it))
            .for_each(|channel| self.leave(player, channel));
    }

    pub fn members(&self, channel: &str) -> impl Iterator<Item = EntityId> {
        self.members.get(channel).into_iter().flatten().copied()
    }

    pub fn poll_bus(&mut self) -> Option<BusRequest> {
        self.requests.pop_front()
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty() && self.subjects.is_empty() && self.requests.is_empty()
    }

    fn join(&mut self, player: EntityId, channel: &str) {
        let members = self.members.entry(channel.into()).or_insert_with(|| {
            let subject = Subject::of_channel(channel);
            let sharing = self.subjects.entry(subject).or_default();
            *sharing += 1;
            self.requests.extend((*sharing == 1).then_some(BusRequest::Subscribe(subject)));
            FxHashSet::default()
        });
        members.insert(player);
    }

    fn leave(&mut self, player: EntityId, channel: &str) {
        let members = self.members.get_mut(channel).expect("leave follows join");
        members.remove(&player);
        if members.is_empty() {
            self.members.remove(channel);
            let Entry::Occupied(mut sharing) = self.subjects.entry(Subject::of_channel(channel))
            else {
                unreachable!("a channel with members has its subject");
            };
            *sharing.get_mut() -= 1;
            if *sharing.get() == 0 {
                self.requests.push_back(BusRequest::Unsubscribe(sharing.remove_entry().0));
            }
        }
    }
}
