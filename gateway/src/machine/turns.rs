//! Which audiences are written to in each of the coming turns.

use std::ops::Range;

use pampa_world::SubregionId;

use super::pace::TURNS;

/// News waits as long as it may, so that more can join it, but turns get about equal writes.
#[derive(Default)]
pub(super) struct Turns {
    turns: [Turn; TURNS as usize],
    next: u32,
    /// The players in all audiences, whether they wait or not.
    pub viewers: usize,
}

#[derive(Default)]
struct Turn {
    /// One may have gone since.
    audiences: Vec<SubregionId>,
    writes: usize,
}

impl Turns {
    pub fn is_empty(&self) -> bool {
        self.turns.iter().all(|turn| turn.audiences.is_empty())
    }

    pub fn book(&mut self, audience: SubregionId, viewers: usize) {
        let share = self.viewers.div_ceil(TURNS as usize);
        let room = share.saturating_sub(viewers / 2).max(1);
        let writes = |&turn: &usize| self.turns[turn].writes;
        let latest_first = || self.coming(0..TURNS).rev();
        let turn = latest_first().find(|turn| writes(turn) < room);
        let turn = turn.or_else(|| latest_first().min_by_key(writes)).expect("there are turns");
        self.turns[turn].audiences.push(audience);
        self.turns[turn].writes += viewers;
    }

    /// Moves the audiences of the next `count` turns to `served`.
    pub fn take(&mut self, count: u32, served: &mut Vec<SubregionId>) {
        for turn in self.coming(0..count) {
            served.append(&mut self.turns[turn].audiences);
            self.turns[turn].writes = 0;
        }
        self.next = (self.next + count) % TURNS;
    }

    fn coming(&self, ahead: Range<u32>) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let next = self.next;
        ahead.map(move |ahead| ((next + ahead) % TURNS) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_uneven_audiences_of_a_crowd_take_a_turn_each() {
        let sizes = [111, 96, 130, 111, 104, 118, 111, 107, 112];
        let mut turns = Turns { viewers: sizes.iter().sum(), ..Turns::default() };
        (0..).zip(sizes).for_each(|(id, viewers)| turns.book(SubregionId(id), viewers));
        assert!(turns.turns.iter().all(|turn| turn.audiences.len() == 1));
    }
}
