//! What can go wrong in the store.

/// Why the store could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The URL names neither SQLite nor PostgreSQL.
    #[error("a database URL begins with sqlite:// or postgres://")]
    UnknownScheme,
    /// The database is away, or refused a statement.
    #[error("database: {0}")]
    Database(sqlx::Error),
    /// The database or its URL is set up in a way that waiting will not mend.
    #[error("this database cannot be used: {0}")]
    Unusable(String),
    /// A migration failed.
    #[error("migrating the database: {0}")]
    Migration(sqlx::migrate::MigrateError),
    /// A later release of Pampa has migrated this database.
    #[error("the database has schema {found}, but this pampa knows only {known}: upgrade pampa")]
    NewerSchema { found: i64, known: i64 },
    /// The database is empty, or was last used by an earlier release.
    #[error("the database has schema {found}, but this pampa needs {known}: run `pampa migrate`")]
    OlderSchema { found: i64, known: i64 },
    /// It has lost commits that it had confirmed, as when an asynchronous standby is promoted.
    #[error("the database has {stored} of this shard's commits, but had confirmed {confirmed}")]
    Rewound { stored: u64, confirmed: u64 },
    /// A row holds what Pampa never writes.
    #[error("the database holds a damaged {0}")]
    Damaged(String),
}

impl StoreError {
    /// Whether the database refused the data itself, so that sending the same again is no use.
    pub fn is_rejection(&self) -> bool {
        let Self::Database(sqlx::Error::Database(error)) = self else {
            return matches!(self, Self::Damaged(_));
        };
        let code = error.code().unwrap_or_default();
        match error.try_downcast_ref::<sqlx::sqlite::SqliteError>() {
            // Too big, or against a constraint.
            Some(_) => code.parse::<u32>().is_ok_and(|code| matches!(code & 0xff, 18 | 19)),
            // Bad data, a constraint, a limit, or a trigger's exception.
            None => ["22", "23", "54", "P0"].iter().any(|class| code.starts_with(class)),
        }
    }

    /// Whether PostgreSQL ended a statement or a transaction for the time that it took.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Database(error) if has_code(error, ["57014", "25P03"]))
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Configuration(cause) => Self::Unusable(cause.to_string()),
            // A prepared statement is there twice, or not at all.
            error if has_code(&error, ["42P05", "26000"]) => Self::Unusable(
                "a pooler in front of it mixes up prepared statements: use PgBouncer 1.21 or later \
                 with max_prepared_statements above 0, or pool_mode = session"
                    .into(),
            ),
            error => Self::Database(error),
        }
    }
}

/// Why there is no sound copy.
#[derive(Debug, thiserror::Error)]
pub enum BackupError {
    /// The URL is no good, or SQLite failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The database is not one of Pampa's, or is still empty.
    #[error("the database holds no world: check --database")]
    NoWorld,
    /// The copy failed SQLite's own check.
    #[error("the copy is damaged, so the database may be too: {0}")]
    Damaged(String),
    /// `pg_dump` or `pg_restore` is not installed, or cannot be run.
    #[error(
        "running {program}: {cause}. Install PostgreSQL's client programs \
         (postgresql-client), of the server's version or later, and put them on the PATH"
    )]
    NoProgram { program: &'static str, cause: std::io::Error },
    /// `pg_dump` or `pg_restore` ran, and failed.
    #[error("{program} failed: {said}")]
    Program { program: &'static str, said: String },
}

impl From<sqlx::Error> for BackupError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

/// Whether the connection has ended: by the network, a shutdown, an operator or a pooler.
pub(crate) fn is_disconnection(error: &sqlx::Error) -> bool {
    matches!(error, sqlx::Error::Io(_))
        || has_code(error, ["08P01", "08006", "57P01", "57P02", "57P05"])
}

/// Whether the server refused one statement, and would take others.
pub(crate) fn is_about_the_statement(error: &sqlx::Error) -> bool {
    const READ_ONLY: &str = "25006";
    error.as_database_error().is_some() && !is_disconnection(error) && !has_code(error, [READ_ONLY])
}

fn has_code<const N: usize>(error: &sqlx::Error, codes: [&str; N]) -> bool {
    error.as_database_error().and_then(|it| it.code()).is_some_and(|code| codes.contains(&&*code))
}
