//! Slows the guessing of passwords, without letting a stranger lock a player out.
//!
//! Failures on an account never count against an address that has not itself just failed on it. So
//! the owner's right password always works, while an attacker's addresses get a guess a minute each.

use std::net::IpAddr;

use pampa_world::EntityId;
use tokio::time::Instant;

use super::Denial;
use crate::{
    rate::{Buckets, Rate},
    server::Source,
};

pub(super) struct Throttle {
    attempts: Buckets<IpAddr>,
    registrations: Buckets<IpAddr>,
    address_failures: Buckets<IpAddr>,
    account_failures: Buckets<EntityId>,
    pair_failures: Buckets<(IpAddr, EntityId)>,
}

impl Default for Throttle {
    fn default() -> Self {
        Self {
            attempts: Buckets::new(Rate::every(1, 256)),
            registrations: Buckets::new(Rate::every(60, 30)),
            address_failures: Buckets::new(Rate::every(6, 30)),
            account_failures: Buckets::new(Rate::every(60, 20)),
            pair_failures: Buckets::new(Rate::every(60, 5)),
        }
    }
}

impl Throttle {
    /// Counts a login of any kind.
    pub fn attempt(&mut self, now: Instant, source: Source) -> Result<(), Denial> {
        allow(source.unlimited || self.attempts.take(now, source.network))
    }

    pub fn register(&mut self, now: Instant, source: Source) -> Result<(), Denial> {
        allow(source.unlimited || self.registrations.take(now, source.network))
    }

    /// Whether a password may be tried. `account` is absent if the name is unknown.
    pub fn guess(
        &self,
        now: Instant,
        source: Source,
        account: Option<EntityId>,
    ) -> Result<(), Denial> {
        allow(source.unlimited || !self.address_failures.is_empty(now, &source.network))?;
        let Some(account) = account else { return Ok(()) };
        let pair = (source.network, account);
        match self.account_failures.is_empty(now, &account) {
            true => allow(self.pair_failures.is_full(now, &pair)),
            false => allow(!self.pair_failures.is_empty(now, &pair)),
        }
    }

    pub fn fail(&mut self, now: Instant, source: Source, account: Option<EntityId>) {
        self.address_failures.take(now, source.network);
        if let Some(account) = account {
            self.account_failures.take(now, account);
            self.pair_failures.take(now, (source.network, account));
        }
    }
}

fn allow(allowed: bool) -> Result<(), Denial> {
    allowed.then_some(()).ok_or(Denial::Throttled)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn address(last: u8) -> Source {
        Source { network: [192, 0, 2, last].into(), unlimited: false }
    }

    /// How many of a hundred wrong guesses are let through.
    fn guesses(throttle: &mut Throttle, now: Instant, from: u8, on: impl Fn(u64) -> u64) -> usize {
        let tried = |&attempt: &u64| {
            let account = Some(EntityId(on(attempt)));
            let allowed = throttle.guess(now, address(from), account).is_ok();
            if allowed {
                throttle.fail(now, address(from), account);
            }
            allowed
        };
        (0..100).filter(tried).count()
    }

    #[test]
    fn an_address_gets_five_guesses_at_an_account_and_then_one_a_minute() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        assert_eq!(guesses(&mut throttle, now, 1, |_| 7), 5);
        assert_eq!(guesses(&mut throttle, now + Duration::from_secs(60), 1, |_| 7), 1);
    }

    #[test]
    fn an_address_cannot_try_one_password_on_every_account() {
        assert_eq!(guesses(&mut Throttle::default(), Instant::now(), 1, |attempt| attempt), 30);
    }

    #[test]
    fn many_addresses_get_one_guess_each_and_do_not_lock_the_owner_out() {
        let (mut throttle, now) = (Throttle::default(), Instant::now());
        let each: Vec<_> = (1..=8).map(|from| guesses(&mut throttle, now, from, |_| 7)).collect();
        assert_eq!(each, [5, 5, 5, 5, 1, 1, 1, 1]);
        assert!(throttle.guess(now, address(200), Some(EntityId(7))).is_ok());
    }
}
