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

use pampa_proto::client::{ChangePassword, Characters, Credentials, LoggedIn};
use pampa_store::{Account, Character, Key, Login, Name, Store, name_key, unix_time};
use pampa_telemetry::{Context, Span, StatsRecorder, metrics};
use pampa_world::{Layout, Tile};
use tokio::{
    sync::{Semaphore, watch},
    time::timeout,
};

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

/// Which of the account's characters to play.
pub(crate) enum Choice {
    Last,
    Play(String),
    Create(String),
    /// None: the client wants their names.
    List,
}

pub(crate) enum Granted {
    Login(Arrival, LoggedIn),
    List(Characters),
}

pub(crate) type Outcome = Result<Granted, Denial>;

pub(crate) struct Accounts {
    store: Store,
    start: watch::Sender<(Arc<Layout>, Tile)>,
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
            start: watch::Sender::new((layout, start)),
            settings,
            by_password: Queue::new(hashers.max(WORKERS)),
            by_token: Queue::new(WORKERS),
            hashers: Semaphore::new(hashers),
            throttle: Mutex::default(),
        }
    }

    /// Where new characters appear from now on.
    pub fn set_start(&self, layout: Arc<Layout>, start: Tile) {
        self.start.send_replace((layout, start));
    }

    fn start(&self) -> (Arc<Layout>, Tile) {
        self.start.borrow().clone()
    }

    /// Queues a login, unless it can be denied without the database or a hash.
    pub fn enqueue(
        &self,
        source: Source,
        attempt: &Attempt,
        choice: &Choice,
    ) -> Result<Ticket<'_>, Denial> {
        self.throttle().attempt(clock::now(), source)?;
        if let Choice::Create(name) = choice {
            Name::new(name)?;
            self.throttle().register(clock::now(), source)?;
        }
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
        (attempt, choice): (Attempt, Choice),
        login: Option<Context>,
    ) -> Outcome {
        let mut queued = (Span::under(login, "queue"), StatsRecorder::default());
        queued.1.set(&metrics::QUEUE_DEPTH, &["gateway", "logins"], 1);
        let worker = ticket.worker().await;
        drop(queued);
        // In a task of its own, so that hanging up does not free a worker that still hashes.
        let work = tokio::spawn(async move {
            let _held = (worker, Span::under(login, "verify"));
            timeout(DATABASE_LIMIT, Context::scope(login, self.serve(source, attempt, choice)))
                .await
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

    async fn serve(&self, source: Source, attempt: Attempt, choice: Choice) -> Outcome {
        match attempt {
            Attempt::Register(Credentials { name, password }) => {
                if self.store.account(&name).await?.is_some() {
                    return Err(Denial::NameTaken);
                }
                let hash = self.hashing(Password::new(&password).hash()).await;
                self.open(self.register(&name, Key::PasswordHash(&hash)).await?, choice, None).await
            }
            Attempt::Login(Credentials { name, password }) => {
                self.open(self.verify(source, &name, &password).await?, choice, None).await
            }
            Attempt::ChangePassword(ChangePassword { name, password, new_password }) => {
                let account = self.verify(source, &name, &password).await?;
                self.open(
                    account,
                    choice,
                    Some(&self.hashing(Password::new(&new_password).hash()).await),
                )
                .await
            }
            Attempt::Resume(token) => {
                let account = self.store.account_of_token(&token).await?.ok_or(Denial::BadToken)?;
                check_ban(&account)?;
                let Some(character) = self.choose(&account, choice).await? else {
                    return self.list(&account, token).await;
                };
                let login = self.store.resume(&account, character.id, &token).await?;
                Ok(admit(account, character, login.ok_or(Denial::Unavailable)?, token))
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
                    self.open(account, choice, None).await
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
        let (layout, start) = self.start();
        Ok(self.store.register(&layout, &Name::new(name)?, key, start).await?)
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

    async fn open(
        &self,
        account: Account,
        choice: Choice,
        new_password_hash: Option<&str>,
    ) -> Outcome {
        check_ban(&account)?;
        let (character, lifetime) =
            (self.choose(&account, choice).await?, self.settings.limits.token_lifetime);
        let plays = character.as_ref().map(|character| character.id);
        let opened = self.store.open_account(&account, plays, new_password_hash, lifetime).await?;
        let (login, token) = opened.ok_or(Denial::Unavailable)?;
        match character.zip(login) {
            Some((character, login)) => Ok(admit(account, character, login, token)),
            None => self.list(&account, token).await,
        }
    }

    /// `None` if the client wants the list.
    async fn choose(&self, account: &Account, choice: Choice) -> Result<Option<Character>, Denial> {
        Ok(Some(match choice {
            Choice::List => return Ok(None),
            Choice::Last => account.played_last.clone(),
            Choice::Play(name) if name == account.played_last.name => account.played_last.clone(),
            Choice::Play(name) => {
                let (all, key) = (self.store.characters(account.id).await?, name_key(&name));
                all.into_iter().find(|it| name_key(&it.name) == key).ok_or(Denial::NoCharacter)?
            }
            Choice::Create(name) => {
                let (name, limit) = (Name::new(&name)?, self.most_characters());
                let (layout, start) = self.start();
                self.store.add_character(&layout, account.id, &name, start, limit).await?
            }
        }))
    }

    async fn list(&self, account: &Account, token: String) -> Outcome {
        let names =
            self.store.characters(account.id).await?.into_iter().map(|it| it.name).collect();
        Ok(Granted::List(Characters { names, limit: self.most_characters(), token }))
    }

    fn most_characters(&self) -> u32 {
        self.settings.characters.unwrap_or(1)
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
        Denial::NoCharacter | Denial::TooManyCharacters(_) => "it cannot have that character",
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

fn admit(account: Account, character: Character, login: Login, token: String) -> Granted {
    let arrival = Arrival { entity: character.id, account: account.id, login, role: account.role };
    Granted::Login(arrival, LoggedIn { entity: character.id.0, name: character.name, token })
}
