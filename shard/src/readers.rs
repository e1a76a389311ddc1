//! What reads the journal at the end of each tick. The tracer, in `traced`, is one more.

pub(crate) mod announcer;
pub(crate) mod interest;
pub(crate) mod load;
pub(crate) mod publisher;
pub(crate) mod replies;
pub(crate) mod saver;
pub(crate) mod stats;

use std::time::Duration;

use self::{
    announcer::Announcer, interest::Interest, load::Load, publisher::Publisher, replies::Replies,
    saver::Saver, stats::ShardStats,
};
use crate::{context::Context, journal::Entry};

#[derive(Debug)]
pub(crate) struct Readers {
    /// That of the last tick.
    pub journal: Vec<Entry>,
    pub publisher: Publisher,
    replies: Replies,
    pub saver: Saver,
    pub interest: Interest,
    /// Present in a game that lists who is online.
    pub announcer: Option<Announcer>,
    pub load: Load,
    pub stats: ShardStats,
}

impl Readers {
    pub fn new(cx: &Context) -> Self {
        let (journal, replies, saver, interest, stats) = Default::default();
        let (publisher, load) = (Publisher::new(), Load::default());
        let announcer = cx.game.constants().lists_online.then(Announcer::default);
        Self { journal, publisher, replies, saver, interest, announcer, load, stats }
    }

    pub fn read(&mut self, cx: &mut Context) {
        cx.state.take_journal(&mut self.journal);
        for entry in &self.journal {
            self.publisher.read(cx, entry);
            self.replies.read(cx, entry);
            self.saver.read(cx.now(), entry);
            self.interest.read(cx, entry);
            self.announcer.iter_mut().for_each(|it| it.read(cx, entry));
            self.load.read(cx, entry);
            self.stats.read(entry);
        }
        self.interest.flush(cx);
        self.publisher.flush(cx);
        self.replies.flush(cx);
        self.announcer.iter_mut().for_each(|it| it.flush(cx, self.publisher.room()));
    }

    pub fn next_due(&self, cx: &Context) -> Option<Duration> {
        // While a commit is in flight, its receipt will cause a tick.
        let save = self.saver.next_due().filter(|_| cx.commits.is_all_idle());
        let list = self.announcer.as_ref().and_then(Announcer::next_due);
        [save, list, self.interest.next_due(), cx.state.replica().next_timeout()]
            .into_iter()
            .flatten()
            .min()
    }
}
