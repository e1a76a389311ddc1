//! Decides who may log in.

mod jwt;
mod password;
mod queue;
mod throttle;

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use pampa_proto::client::{ChangePassword, Credentials, Failure, LoggedIn};
use pampa_store::{
    Account, AccountError, Key, Login, Name, NameError, Store, StoreError, unix_time,
};
use pampa_telemetry::{Context, Readings, Span, metrics};
use pampa_world::{Layout, Tile};
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};

pub(crate) use self::queue::Ticket;
use self::{jwt::Refusal, queue::Queue, throttle::Throttle};
pub use self::{
    jwt::{JwtError, JwtRules, JwtVerifier},
    password::{Password, PasswordError},
};
use crate::{Arrival, Settings, server::Source};

/// Logins of each kind that are served at once. They mostly wait for the database.
const WORKERS: usize = 3;
const DATABASE_LIMIT: Duration = Duration::from_secs(10);

/// One of the ways to log in. It has no `Debug`, as it holds secrets.
pub(crate) enum Request {
    Register(Credentials),
    Login(Credentials),
    ChangePassword(ChangePassword),
    Resume(String),
    Signed(String),
}

impl Request {
    pub fn method(&self) -> &'static str {
        match self {
            Self::Register(_) => "register",
            Self::Login(_) => "password",
            Self::ChangePassword(_) => "change_password",
            Self::Resume(_) => "token",
            Self::Signed(_) => "signed",
        }
    }
}

/// Why a login has failed. The text is for the player.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Denial {
    #[error("The name or the password is wrong.")]
    BadCredentials,
    #[error("The token is not valid. Please log in again.")]
    BadToken,
    #[error("That name will not do: {0}.")]
    BadName(#[from] NameError),
    #[error("That password will not do: {0}.")]
    BadPassword(#[from] PasswordError),
    #[error("That name is taken.")]
    NameTaken,
    #[error("This server takes no new accounts.")]
    RegistrationClosed,
    #[error("{0}")]
    Banned(String),
    #[error("There have been too many attempts. Wait a minute.")]
    Throttled,
    #[error("Accounts cannot be reached just now. Try again.")]
    Unavailable,
}

pub(crate) type Outcome = Result<(Arrival, LoggedIn), Denial>;

pub(crate) struct Accounts {
    store: Store,
    layout: Arc<Layout>,
    start: Tile,
    settings: Arc<Settings>,
    /// Two queues, so that those who resume after a crash do not wait behind passwords.
    by_password: Arc<Queue>,
    by_token: Arc<Queue>,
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
    pub fn enqueue(
        self: &Arc<Self>,
        source: Source,
        request: Request,
        login: Option<Context>,
    ) -> Result<(Ticket, impl Future<Output = Outcome> + use<>), Denial> {
        self.throttle().attempt(Instant::now(), source)?;
        let queue = match &request {
            Request::Register(_) if self.settings.closed_registration => {
                return Err(Denial::RegistrationClosed);
            }
            Request::Register(credentials) => {
                Name::new(&credentials.name)?;
                Password::new(&credentials.password).check()?;
                self.throttle().register(Instant::now(), source)?;
                &self.by_password
            }
            Request::ChangePassword(change) => {
                Password::new(&change.new_password).check()?;
                &self.by_password
            }
            Request::Login(_) => &self.by_password,
            Request::Resume(_) | Request::Signed(_) => &self.by_token,
        };
        let (ticket, turn) = queue.join();
        let accounts = self.clone();
        Ok((ticket, async move {
            let mut queued = (Span::under(login, "queue"), Readings::default());
            queued.1.set(&metrics::QUEUE_DEPTH, &["gateway", "logins"], 1);
            let permit = turn.await;
            drop(queued);
            // In a task of its own, so that hanging up does not free a worker that still hashes.
            let work = tokio::spawn(async move {
                let _held = (permit, Span::under(login, "verify"));
                timeout(DATABASE_LIMIT, Context::scope(login, accounts.serve(source, request)))
                    .await
            });
            work.await.ok().and_then(Result::ok).unwrap_or(Err(Denial::Unavailable))
        }))
    }

    /// Whether any login is being served.
    pub fn is_busy(&self) -> bool {
        self.by_token.is_busy() || self.by_password.is_busy()
    }

    /// False if the database is away.
    pub async fn revoke(&self, token: &str) -> bool {
        matches!(timeout(DATABASE_LIMIT, self.store.revoke_token(token)).await, Ok(Ok(())))
    }

    async fn serve(&self, source: Source, request: Request) -> Outcome {
        match request {
            Request::Register(Credentials { name, password }) => {
                if self.store.account(&name).await?.is_some() {
                    return Err(Denial::NameTaken);
                }
                let hash = self.hashing(Password::new(&password).hash()).await;
                self.open(self.register(&name, Key::PasswordHash(&hash)).await?, None).await
            }
            Request::Login(Credentials { name, password }) => {
                self.open(self.verify(source, &name, &password).await?, None).await
            }
            Request::ChangePassword(ChangePassword { name, password, new_password }) => {
                let account = self.verify(source, &name, &password).await?;
                self.open(account, Some(&self.hashing(Password::new(&new_password).hash()).await))
                    .await
            }
            Request::Resume(token) => {
                let account = self.store.account_of_token(&token).await?.ok_or(Denial::BadToken)?;
                check_ban(&account)?;
                let login = self.store.resume(&account, &token).await?;
                Ok(admit(account, login.ok_or(Denial::Unavailable)?, token))
            }
            Request::Signed(jwt) => {
                let verifier = self.settings.jwt.as_ref().ok_or(Refusal::NotConfigured);
                let verifier = verifier.map_err(Refusal::report)?;
                let claims = verifier.verify(&jwt).await.map_err(Refusal::report)?;
                let opened = async {
                    let account = match self.store.account_of_subject(&claims.sub).await? {
                        Some(account) => account,
                        None => self.register(&claims.name, Key::Subject(&claims.sub)).await?,
                    };
                    self.open(account, None).await
                };
                opened.await.map_err(|denial| Refusal::Account(denial).report())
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
        self.throttle().guess(Instant::now(), source, id)?;
        if let Some(account) = account
            && self.hashing(Password::new(password).matches(account.password_hash.clone())).await
        {
            return Ok(account);
        }
        self.throttle().fail(Instant::now(), source, id);
        Err(Denial::BadCredentials)
    }

    async fn open(&self, account: Account, new_password_hash: Option<&str>) -> Outcome {
        check_ban(&account)?;
        let lifetime = self.settings.limits.token_lifetime();
        let opened = self.store.open_account(&account, new_password_hash, lifetime).await?;
        let (login, token) = opened.ok_or(Denial::Unavailable)?;
        Ok(admit(account, login, token))
    }

    fn throttle(&self) -> MutexGuard<'_, Throttle> {
        self.throttle.lock().expect("nothing panics while it holds the throttle")
    }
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

impl From<StoreError> for Denial {
    fn from(cause: StoreError) -> Self {
        // An outage is logged once by the directory's reader, not once for each login.
        tracing::debug!(%cause, "a login failed");
        Self::Unavailable
    }
}

impl From<Denial> for Failure {
    fn from(denial: Denial) -> Self {
        let code = match denial {
            Denial::BadCredentials => "bad_credentials",
            Denial::BadToken => "bad_token",
            Denial::BadName(_) => "bad_name",
            Denial::BadPassword(_) => "bad_password",
            Denial::NameTaken => "name_taken",
            Denial::RegistrationClosed => "registration_closed",
            Denial::Banned(_) => "banned",
            Denial::Throttled => "throttled",
            Denial::Unavailable => "unavailable",
        };
        Self { code: code.to_owned(), detail: denial.to_string() }
    }
}
