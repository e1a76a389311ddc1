//! Decides who may log in.

mod denial;
mod password;
mod queue;
mod throttle;

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use pampa_proto::client::{ChangePassword, Credentials, LoggedIn};
use pampa_store::{Account, AccountError, Key, Login, Name, Store, unix_time};
use pampa_telemetry::{Context, Span, StatsRecorder, metrics};
use pampa_world::{Layout, Tile};
use tokio::{sync::Semaphore, time::timeout};

pub use self::password::{Password, PasswordError};
use self::{
    denial::Denial,
    queue::{Queue, Ticket},
    throttle::Throttle,
};
use crate::{Arrival, Settings, admission::Source, clock, jwt::Refusal};

/// Logins of each kind that are served at once. They mostly wait for the database.
const WORKERS: usize = 3;
const DATABASE_LIMIT: Duration = Duration::from_secs(10);

/// One of the ways to log in. It has no `Debug`, as it holds secrets.
pub(crate) enum Attempt {
    Register(Credentials),
    Login(Credentials),
    ChangePassword(ChangePassword),
    Resume(String),
    Signed(String),
}

pub(crate) type Outcome = Result<(Arrival, LoggedIn), Denial>;

pub(crate) struct Accounts {
    store: Store,
    layout: Arc<Layout>,
    start: Tile,
    settings: Arc<Settings>,
    /// Two queues, so that those who resume after a crash do not wait behind passwords.
    by_password: Queue,
    by_token: Queue,
    hashers: Semaphore,
    throttle: Mutex<Throttle>,
}

impl Accounts {
    pub fn new(store: &Store, layout: Arc<Layout>, start: Tile, settings: Arc<Settings>) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let hashers = settings.limits.hash_workers.map_or((cores / 2).clamp(1, 4), Into::into);
        Self {
            // Its own connections, so that the directory and the heartbeat never wait for logins.
            store: store.apart(2 * WORKERS),
            layout,
            start,
            settings,
            by_password: Queue::new(hashers.max(WORKERS)),
            by_token: Queue::new(WORKERS),
            hashers: Semaphore::new(hashers),
            throttle: Mutex::default(),
        }
    }

    /// Queues a login, unless it can be denied without the database or a hash.
    pub fn enqueue(&self, source: Source, attempt: &Attempt) -> Result<Ticket<'_>, Denial> {
        self.throttle().attempt(clock::now(), source)?;
        let queue = match attempt {
            Attempt::Register(_) if self.settings.closed_registration => {
                return Err(Denial::RegistrationClosed);
            }
            Attempt::Register(credentials) => {
                Name::new(&credentials.name)?;
                Password::new(&credentials.password).check()?;
                self.throttle().register(clock::now(), source)?;
                &self.by_password
            }
            Attempt::ChangePassword(change) => {
                Password::new(&change.new_password).check()?;
                &self.by_password
            }
            Attempt::Login(_) => &self.by_password,
            Attempt::Resume(_) | Attempt::Signed(_) => &self.by_token,
        };
        Ok(queue.join())
    }

    /// Serves a queued login when its turn comes.
    pub async fn log_in(
        self: Arc<Self>,
        ticket: &Ticket<'_>,
        source: Source,
        attempt: Attempt,
        login: Option<Context>,
    ) -> Outcome {
        let mut queued = (Span::under(login, "queue"), StatsRecorder::default());
        queued.1.set(&metrics::QUEUE_DEPTH, &["gateway", "logins"], 1);
        let worker = ticket.worker().await;
        drop(queued);
        // In a task of its own, so that hanging up does not free a worker that still hashes.
        let work = tokio::spawn(async move {
            let _held = (worker, Span::under(login, "verify"));
            timeout(DATABASE_LIMIT, Context::scope(login, self.serve(source, attempt))).await
        });
        work.await.ok().and_then(Result::ok).unwrap_or(Err(Denial::Unavailable))
    }

    /// Whether any login is being served.
    pub fn is_busy(&self) -> bool {
        self.by_token.is_busy() || self.by_password.is_busy()
    }

    /// False if the database is away.
    pub async fn revoke(&self, token: &str) -> bool {
        matches!(timeout(DATABASE_LIMIT, self.store.revoke_token(token)).await, Ok(Ok(())))
    }

    async fn serve(&self, source: Source, attempt: Attempt) -> Outcome {
        match attempt {
            Attempt::Register(Credentials { name, password }) => {
                if self.store.account(&name).await?.is_some() {
                    return Err(Denial::NameTaken);
                }
                let hash = self.hashing(Password::new(&password).hash()).await;
                self.open(self.register(&name, Key::PasswordHash(&hash)).await?, None).await
            }
            Attempt::Login(Credentials { name, password }) => {
                self.open(self.verify(source, &name, &password).await?, None).await
            }
            Attempt::ChangePassword(ChangePassword { name, password, new_password }) => {
                let account = self.verify(source, &name, &password).await?;
                self.open(account, Some(&self.hashing(Password::new(&new_password).hash()).await))
                    .await
            }
            Attempt::Resume(token) => {
                let account = self.store.account_of_token(&token).await?.ok_or(Denial::BadToken)?;
                check_ban(&account)?;
                let login = self.store.resume(&account, &token).await?;
                Ok(admit(account, login.ok_or(Denial::Unavailable)?, token))
            }
            Attempt::Signed(jwt) => {
                let verifier = self.settings.jwt.as_ref().ok_or(Refusal::NotConfigured);
                let verifier = verifier.map_err(refuse_token)?;
                let claims = verifier.verify(&jwt).await.map_err(refuse_token)?;
                let opened = async {
                    let account = match self.store.account_of_subject(&claims.sub).await? {
                        Some(account) => account,
                        None => self.register(&claims.name, Key::Subject(&claims.sub)).await?,
                    };
                    self.open(account, None).await
                };
                opened.await.inspect_err(log_signed_denial)
            }
        }
    }

    async fn hashing<T>(&self, hash: impl Future<Output = T>) -> T {
        let _hasher = self.hashers.acquire().await;
        hash.await
    }

    async fn register(&self, name: &str, key: Key<'_>) -> Result<Account, Denial> {
        let registered =
            self.store.register(&self.layout, &Name::new(name)?, key, self.start).await;
        registered.map_err(|error| match error {
            AccountError::Store(error) => error.into(),
            AccountError::NameTaken(_) | AccountError::Unknown(_) => Denial::NameTaken,
        })
    }

    /// An unknown name costs no hash. Names are public, so the time taken tells nothing.
    async fn verify(&self, source: Source, name: &str, password: &str) -> Result<Account, Denial> {
        let account = self.store.account(name).await?;
        let id = account.as_ref().map(|account| account.id);
        self.throttle().guess(clock::now(), source, id)?;
        if let Some(account) = account
            && self.hashing(Password::new(password).matches(account.password_hash.clone())).await
        {
            return Ok(account);
        }
        self.throttle().fail(clock::now(), source, id);
        Err(Denial::BadCredentials)
    }

    async fn open(&self, account: Account, new_password_hash: Option<&str>) -> Outcome {
        check_ban(&account)?;
        let lifetime = self.settings.limits.token_lifetime;
        let opened = self.store.open_account(&account, new_password_hash, lifetime).await?;
        let (login, token) = opened.ok_or(Denial::Unavailable)?;
        Ok(admit(account, login, token))
    }

    fn throttle(&self) -> MutexGuard<'_, Throttle> {
        self.throttle.lock().expect("nothing panics while it holds the throttle")
    }
}

/// Logs the cause, and gives what the player is told.
fn refuse_token(cause: Refusal) -> Denial {
    tracing::info!(%cause, "refused a signed login");
    if matches!(cause, Refusal::KeysAway) { Denial::Unavailable } else { Denial::BadToken }
}

/// The token is good, but its account cannot be made or opened.
fn log_signed_denial(denial: &Denial) {
    let cause = match denial {
        Denial::BadName(cause) => &format!("--jwt-name-claim finds no good name in it: {cause}"),
        Denial::Banned(_) => "its account is banned",
        Denial::NameTaken => "another account has its name",
        _ => "the database is away",
    };
    tracing::info!(%cause, "refused a signed login");
}

fn check_ban(account: &Account) -> Result<(), Denial> {
    let span = match account.banned_until.saturating_sub(unix_time()) {
        ..=0 => return Ok(()),
        left @ ..=7200 => format!(" for another {} min", (left + 59) / 60),
        left @ ..=31_536_000 => format!(" for another {} h", (left + 3599) / 3600),
        _ => String::new(),
    };
    let text = format!("This account is banned{span}. {}", account.ban_reason);
    Err(Denial::Banned(text.trim_end().to_owned()))
}

fn admit(account: Account, login: Login, token: String) -> (Arrival, LoggedIn) {
    let arrival = Arrival { entity: account.id, login, role: account.role };
    (arrival, LoggedIn { entity: account.id.0, name: account.name, token })
}
