//! Slows the guessing of passwords, without letting a stranger lock a player out.
//!
//! Failures on an account never count against an address that has not itself just failed on it. So
//! the owner's right password always works, while an attacker's addresses get a guess a minute each.

use std::{net::IpAddr, time::Duration};

use pampa_world::EntityId;

use super::denial::Denial;
use crate::{
    admission::Source,
    rate::{Paces, every},
};

pub(super) struct Throttle {
    attempts: Paces<IpAddr>,
    registrations: Paces<IpAddr>,
    address_failures: Paces<IpAddr>,
    account_failures: Paces<EntityId>,
    pair_failures: Paces<(IpAddr, EntityId)>,
}

impl Default for Throttle {
    fn default() -> Self {
        Self {
            attempts: Paces::new(every(1, 256)),
            registrations: Paces::new(every(60, 30)),
            address_failures: Paces::new(every(6, 30)),
            account_failures: Paces::new(every(60, 20)),
            pair_failures: Paces::new(every(60, 5)),
        }
    }
}

impl Throttle {
    /// Counts a login of any kind.
    pub fn attempt(&mut self, now: Duration, source: Source) -> Result<(), Denial> {
        allow(source.unlimited || self.attempts.try_take(now, source.network))
    }

    pub fn register(&mut self, now: Duration, source: Source) -> Result<(), Denial> {
        allow(source.unlimited || self.registrations.try_take(now, source.network))
    }

    /// Whether a password may be tried. `account` is absent if the name is unknown.
    pub fn guess(
        &self,
        now: Duration,
        source: Source,
        account: Option<EntityId>,
    ) -> Result<(), Denial> {
        allow(source.unlimited || self.address_failures.allows(now, &source.network))?;
        let Some(account) = account else { return Ok(()) };
        let pair = (source.network, account);
        match self.account_failures.allows(now, &account) {
            true => allow(self.pair_failures.allows(now, &pair)),
            false => allow(self.pair_failures.has_rested(now, &pair)),
        }
    }

    pub fn fail(&mut self, now: Duration, source: Source, account: Option<EntityId>) {
        self.address_failures.try_take(now, source.network);
        if let Some(account) = account {
            self.account_failures.try_take(now, account);
            self.pair_failures.try_take(now, (source.network, account));
        }
    }
}

fn allow(allowed: bool) -> Result<(), Denial> {
    allowed.then_some(()).ok_or(Denial::Throttled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(last: u8) -> Source {
        Source { network: [192, 0, 2, last].into(), unlimited: false }
    }

    /// How many of a hundred wrong guesses are let through.
    fn guesses(throttle: &mut Throttle, now: Duration, from: u8, on: impl Fn(u64) -> u64) -> usize {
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
        let (mut throttle, now) = (Throttle::default(), Duration::ZERO);
        assert_eq!(guesses(&mut throttle, now, 1, |_| 7), 5);
        assert_eq!(guesses(&mut throttle, now + Duration::from_secs(60), 1, |_| 7), 1);
    }

    #[test]
    fn an_address_cannot_try_one_password_on_every_account() {
        assert_eq!(guesses(&mut Throttle::default(), Duration::ZERO, 1, |attempt| attempt), 30);
    }

    #[test]
    fn many_addresses_get_one_guess_each_and_do_not_lock_the_owner_out() {
        let (mut throttle, now) = (Throttle::default(), Duration::ZERO);
        let each: Vec<_> = (1..=8).map(|from| guesses(&mut throttle, now, from, |_| 7)).collect();
        assert_eq!(each, [5, 5, 5, 5, 1, 1, 1, 1]);
        assert!(throttle.guess(now, address(200), Some(EntityId(7))).is_ok());
    }
}
