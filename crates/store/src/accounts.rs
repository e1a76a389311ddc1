//! Accounts, their tokens, and what operators do to them. Passwords arrive here already hashed.

use std::time::{Duration, SystemTime};

use pampa_world::{EntityId, Layout, Tile};
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;

use crate::{
    Character, Login, Name, Store, StoreError,
    characters::{evict, list_characters, lock_characters},
    columns::{Parameters, from_columns},
    name_key,
    pool::Db,
    population::{insert_character, place},
};

/// An account keeps this many of its newest tokens, so that logins cannot fill the table.
const TOKENS_PER_ACCOUNT: i64 = 10;
const BOT_TOKEN_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// Keeps each transaction short, as shards wait behind it on SQLite.
const BOTS_PER_TRANSACTION: usize = 100;

const SET_BAN: &str = "UPDATE accounts SET banned_until = $2, ban_reason = $3 WHERE id = $1";
const SET_PASSWORD: &str = "UPDATE accounts SET password = $2 WHERE id = $1";

/// Its id and name are those of its first character.
#[derive(Clone, PartialEq, Eq)]
pub struct Account {
    pub id: EntityId,
    pub name: String,
    /// A PHC string, or empty where no password opens the account.
    pub password_hash: String,
    pub role: String,
    /// Seconds since 1970.
    pub banned_until: i64,
    pub ban_reason: String,
    pub played_last: Character,
}

/// What opens a new account.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    PasswordHash(&'a str),
    /// The player's id in the studio's own account service.
    Subject(&'a str),
}

/// Why an account could not be made or changed.
#[derive(Debug, thiserror::Error)]
pub enum AccountError {
    /// A character has this name, or one that looks the same.
    #[error("the name {0:?} is taken")]
    NameTaken(String),
    /// The account has as many characters as it may.
    #[error("an account has at most {0} characters")]
    TooManyCharacters(u32),
    /// No character has this name.
    #[error("no account is named {0:?}")]
    Unknown(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A bot's character, and the token that logs it in.
#[derive(Clone, Debug)]
pub struct Bot {
    pub entity: EntityId,
    pub token: String,
}

/// An order to close a character's connection, if its login number is `session` or lower.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Eviction {
    /// Rises with each eviction.
    pub number: u64,
    pub character: EntityId,
    pub session: u64,
    /// What the client is told.
    pub code: String,
    pub detail: String,
}

from_columns! {
    Account { id, name, password_hash, role, banned_until, ban_reason, played_last }
    Eviction { number, character, session, code, detail }
}

/// Seconds since 1970, as bans and tokens count time.
pub fn unix_time() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64)
}

impl Store {
    /// Makes an account, whose character will first appear at `start`.
    pub async fn register(
        &self,
        layout: &Layout,
        name: &Name,
        key: Key<'_>,
        start: Tile,
    ) -> Result<Account, AccountError> {
        let (password, subject) = match key {
            Key::PasswordHash(hash) => (hash, None),
            Key::Subject(subject) => ("", Some(subject)),
        };
        let name = name.as_str();
        let mut tx = self.begin().await?;
        let taken = || AccountError::NameTaken(name.to_owned());
        let id = insert_character(&mut tx, layout, name, start, None).await?.ok_or_else(taken)?;
        let insert = "INSERT INTO accounts (id, name, name_key, password, subject)
                      VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
        if tx.execute(insert, &[&id, &name, &name_key(name), &password, &subject]).await? == 0 {
            return Err(taken());
        }
        let account = named(&mut tx, name).await?;
        tx.commit().await?;
        Ok(account)
    }

    /// Gives an account one more character, if it has fewer than `limit`.
    pub async fn add_character(
        &self,
        layout: &Layout,
        account: EntityId,
        name: &Name,
        start: Tile,
        limit: u32,
    ) -> Result<Character, AccountError> {
        let (name, mut tx) = (name.as_str().to_owned(), self.begin().await?);
        lock_characters(&mut tx, self.dialect(), account, None).await?;
        if list_characters(&mut tx, account).await?.len() >= limit as usize {
            return Err(AccountError::TooManyCharacters(limit));
        }
        let Some(id) = insert_character(&mut tx, layout, &name, start, Some(account)).await? else {
            return Err(AccountError::NameTaken(name));
        };
        tx.commit().await?;
        Ok(Character { id, name })
    }

    /// The one played last comes first, and then the others by age.
    pub async fn characters(&self, account: EntityId) -> Result<Vec<Character>, StoreError> {
        list_characters(&mut self.pool.acquire().await?, account).await
    }

    /// The account that has a character of this name, however it was typed.
    pub async fn account(&self, name: &str) -> Result<Option<Account>, StoreError> {
        find_by_name(&mut self.pool.acquire().await?, name).await
    }

    /// The account that was registered with [`Key::Subject`].
    pub async fn account_of_subject(&self, subject: &str) -> Result<Option<Account>, StoreError> {
        find(&mut self.pool.acquire().await?, "subject = $1", &[&subject]).await
    }

    /// The secret that the cluster keeps under `name`. The first to ask sets it to `proposal`.
    pub async fn shared_secret(&self, name: &str, proposal: &str) -> Result<String, StoreError> {
        let insert = "INSERT INTO secrets (name, value) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        self.write(insert, &[&name, &proposal]).await?;
        Ok(self.stored_secret(name).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// A [shared secret](Self::shared_secret), if anybody has set it.
    pub async fn stored_secret(&self, name: &str) -> Result<Option<String>, StoreError> {
        Ok(self.read("SELECT value FROM secrets WHERE name = $1", &[&name]).await?.pop())
    }

    /// Opens an account whose password or signature was checked, and returns a new token. With a
    /// `character` it also logs that one in.
    ///
    /// `None` if the account has changed since it was read. With `new_password_hash` it replaces
    /// the password and revokes all earlier tokens.
    pub async fn open_account(
        &self,
        account: &Account,
        character: Option<EntityId>,
        new_password_hash: Option<&str>,
        lifetime: Duration,
    ) -> Result<Option<(Option<Login>, String)>, StoreError> {
        let mut tx = self.begin().await?;
        let logins = lock_characters(&mut tx, self.dialect(), account.id, character).await?;
        let now = find_by_name(&mut tx, &account.name).await?;
        let Some(now) = now.filter(|now| now.is_opened_as(account)) else { return Ok(None) };
        let login = play(&mut tx, &now, character, logins).await?;
        let mut kept = TOKENS_PER_ACCOUNT - 1;
        if let Some(hash) = new_password_hash {
            tx.execute(SET_PASSWORD, &[&account.id, &hash]).await?;
            kept = 0;
        }
        let token = issue(&mut tx, account.id, lifetime, kept).await?;
        tx.commit().await?;
        Ok(Some((login, token)))
    }

    /// The account that a token opens, unless it has expired or was revoked.
    pub async fn account_of_token(&self, token: &str) -> Result<Option<Account>, StoreError> {
        holder(&mut self.pool.acquire().await?, token).await
    }

    /// Logs in with a token. `None` if it was revoked, or the account changed, since that was read.
    pub async fn resume(
        &self,
        account: &Account,
        character: EntityId,
        token: &str,
    ) -> Result<Option<Login>, StoreError> {
        let mut tx = self.begin().await?;
        let logins = lock_characters(&mut tx, self.dialect(), account.id, Some(character)).await?;
        let now = holder(&mut tx, token).await?;
        let Some(now) = now.filter(|now| now.is_opened_as(account)) else { return Ok(None) };
        let login = play(&mut tx, &now, Some(character), logins).await?;
        tx.commit().await?;
        Ok(login)
    }

    /// Logs a character in with no check, which displaces its account's earlier connection.
    pub async fn log_in(&self, character: EntityId) -> Result<Login, StoreError> {
        let unknown =
            || StoreError::Damaged(format!("character, {character}, which has no account"));
        let mut tx = self.begin().await?;
        let owner = "a.id = (SELECT account FROM characters WHERE id = $1)";
        let account = find(&mut tx, owner, &[&character]).await?.ok_or_else(unknown)?;
        let logins = lock_characters(&mut tx, self.dialect(), account.id, Some(character)).await?;
        let login = play(&mut tx, &account, Some(character), logins).await?;
        tx.commit().await?;
        login.ok_or_else(unknown)
    }

    pub async fn revoke_token(&self, token: &str) -> Result<(), StoreError> {
        self.write("DELETE FROM tokens WHERE hash = $1", &[&digest(token)]).await.map(drop)
    }

    /// Makes or reuses a bot for each name, and puts it on its tile unless it is in the world.
    ///
    /// It refuses a name that a player has. No player can take a name with a `#` in it.
    pub async fn create_bots(
        &self,
        layout: &Layout,
        bots: &[(String, Tile)],
    ) -> Result<Vec<Bot>, AccountError> {
        let mut made = Vec::with_capacity(bots.len());
        for chunk in bots.chunks(BOTS_PER_TRANSACTION) {
            let mut tx = self.begin().await?;
            for (name, tile) in chunk {
                let entity = prepare_bot(&mut tx, layout, name, *tile).await?;
                let token = issue(&mut tx, entity, BOT_TOKEN_LIFETIME, 1).await?;
                made.push(Bot { entity, token });
            }
            tx.commit().await?;
        }
        Ok(made)
    }

    /// Sets the role that the game's rules see. The client is told to resume, and then has it.
    pub async fn set_role(&self, name: &str, role: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "restarting", "Your role has changed.").await?;
        tx.execute("UPDATE accounts SET role = $2 WHERE id = $1", &[&id, &role]).await?;
        Ok(tx.commit().await?)
    }

    /// Replaces the password and revokes every token.
    pub async fn reset_password(&self, name: &str, hash: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "revoked", "Your password was reset.").await?;
        tx.execute(SET_PASSWORD, &[&id, &hash]).await?;
        keep_newest(&mut tx, id, 0).await?;
        Ok(tx.commit().await?)
    }

    pub async fn revoke_tokens(&self, name: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "revoked", "Please log in again.").await?;
        keep_newest(&mut tx, id, 0).await?;
        Ok(tx.commit().await?)
    }

    /// Refuses logins until `until`, in seconds since 1970.
    pub async fn ban(&self, name: &str, until: i64, reason: &str) -> Result<(), AccountError> {
        let (mut tx, id) = self.evict(name, "banned", reason).await?;
        tx.execute(SET_BAN, &[&id, &until, &reason]).await?;
        Ok(tx.commit().await?)
    }

    pub async fn unban(&self, name: &str) -> Result<(), AccountError> {
        let mut db = self.begin().await?;
        let id = named(&mut db, name).await?.id;
        db.execute(SET_BAN, &[&id, &0_i64, &""]).await?;
        Ok(db.commit().await?)
    }

    /// The evictions whose number is above `after`, oldest first.
    pub async fn evictions(&self, after: u64) -> Result<Vec<Eviction>, StoreError> {
        let read = "SELECT number, entity, session, code, detail FROM evictions
                    WHERE number > $1 ORDER BY number";
        self.read(read, &[&after]).await
    }

    /// Begins an operator's change, which also closes the account's connection.
    ///
    /// The transaction holds off the account's logins, and evicts those before it.
    async fn evict(
        &self,
        name: &str,
        code: &str,
        detail: &str,
    ) -> Result<(Db, EntityId), AccountError> {
        let mut tx = self.begin().await?;
        let id = named(&mut tx, name).await?.id;
        for (character, _) in lock_characters(&mut tx, self.dialect(), id, None).await? {
            evict(&mut tx, character, code, detail).await?;
        }
        Ok((tx, id))
    }
}

impl Account {
    /// Whether a login that was checked against `earlier` would pass now too.
    fn is_opened_as(&self, earlier: &Account) -> bool {
        *self == Account { played_last: self.played_last.clone(), ..earlier.clone() }
    }
}

/// Notes that the account now plays `character`, and puts out the one that it played before.
async fn play(
    db: &mut Db,
    account: &Account,
    character: Option<EntityId>,
    logins: Vec<(EntityId, Login)>,
) -> Result<Option<Login>, StoreError> {
    let Some((id, login)) = logins.into_iter().find(|it| Some(it.0) == character) else {
        return Ok(None);
    };
    if id != account.played_last.id {
        let detail = "This account has logged in as another character.";
        evict(db, account.played_last.id, "displaced", detail).await?;
        db.execute("UPDATE accounts SET played = $2 WHERE id = $1", &[&account.id, &id]).await?;
    }
    Ok(Some(login))
}

async fn prepare_bot(
    db: &mut Db,
    layout: &Layout,
    name: &str,
    tile: Tile,
) -> Result<EntityId, AccountError> {
    let key = name_key(name);
    match db.all("SELECT id, bot FROM accounts WHERE name_key = $1", &[&key]).await?.pop() {
        Some((_, false)) => Err(AccountError::NameTaken(name.to_owned())),
        Some((id, true)) => {
            let update = "UPDATE entities SET region = $2, plane = $3, x = $4, y = $5
                          WHERE id = $1 AND presence = 0";
            let [region, plane, x, y] = place(layout, tile)?;
            db.execute(update, &[&id, &region, &plane, &x, &y]).await?;
            Ok(id)
        }
        None => {
            let id = insert_character(db, layout, name, tile, None).await?;
            let id = id.ok_or_else(|| AccountError::NameTaken(name.to_owned()))?;
            let insert = "INSERT INTO accounts (id, name, name_key, password, bot)
                          VALUES ($1, $2, $3, '', 1)";
            db.execute(insert, &[&id, &name, &key]).await?;
            Ok(id)
        }
    }
}

async fn named(db: &mut Db, name: &str) -> Result<Account, AccountError> {
    find_by_name(db, name).await?.ok_or_else(|| AccountError::Unknown(name.to_owned()))
}

async fn find_by_name(db: &mut Db, name: &str) -> Result<Option<Account>, StoreError> {
    find(db, "a.id = (SELECT account FROM characters WHERE name_key = $1)", &[&name_key(name)])
        .await
}

async fn holder(db: &mut Db, token: &str) -> Result<Option<Account>, StoreError> {
    let holder = "a.id = (SELECT account FROM tokens WHERE hash = $1 AND expires > $2)";
    find(db, holder, &[&digest(token), &unix_time()]).await
}

async fn find(
    db: &mut Db,
    condition: &str,
    parameters: Parameters<'_>,
) -> Result<Option<Account>, StoreError> {
    let read = format!(
        "SELECT a.id, a.name, password, role, banned_until, ban_reason, e.id, e.name
         FROM accounts a JOIN entities e ON e.id = COALESCE(a.played, a.id) WHERE {condition}"
    );
    Ok(db.all(AssertSqlSafe(read), parameters).await?.pop())
}

/// Makes a token, and revokes all but the `kept` newest of the others.
async fn issue(
    db: &mut Db,
    account: EntityId,
    lifetime: Duration,
    kept: i64,
) -> Result<String, StoreError> {
    keep_newest(db, account, kept).await?;
    let token = hex::encode(rand::random::<[u8; 32]>());
    let insert = "INSERT INTO tokens (hash, account, expires) VALUES ($1, $2, $3)";
    let expires = unix_time() + lifetime.as_secs() as i64;
    db.execute(insert, &[&digest(&token), &account, &expires]).await?;
    Ok(token)
}

async fn keep_newest(db: &mut Db, account: EntityId, kept: i64) -> Result<(), StoreError> {
    let prune = "DELETE FROM tokens WHERE account = $1 AND hash NOT IN
                 (SELECT hash FROM tokens WHERE account = $1 ORDER BY expires DESC LIMIT $2)";
    db.execute(prune, &[&account, &kept]).await.map(drop)
}

/// A token has 256 random bits, so a fast hash is enough.
fn digest(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}
