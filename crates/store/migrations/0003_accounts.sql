-- An account has one character, whose entity id it shares.
CREATE TABLE accounts (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name in the form that two names are compared in.
    name_key TEXT NOT NULL UNIQUE,
    -- Argon2id, as a PHC string. Empty where no password opens the account.
    password TEXT NOT NULL,
    -- The player's id in the studio's own account service, for accounts made by a signed token.
    subject TEXT UNIQUE,
    bot BIGINT NOT NULL DEFAULT 0,
    role TEXT NOT NULL DEFAULT '',
    -- Seconds since 1970.
    banned_until BIGINT NOT NULL DEFAULT 0,
    ban_reason TEXT NOT NULL DEFAULT ''
);

CREATE TABLE tokens (
    -- SHA-256, in hexadecimal.
    hash TEXT PRIMARY KEY,
    account BIGINT NOT NULL,
    -- Seconds since 1970.
    expires BIGINT NOT NULL
);
CREATE INDEX tokens_by_account ON tokens (account);

-- Tells gateways to close an account's connection, if its login number is `session` or lower.
CREATE TABLE evictions (
    account BIGINT PRIMARY KEY,
    number BIGINT NOT NULL UNIQUE,
    session BIGINT NOT NULL,
    code TEXT NOT NULL,
    detail TEXT NOT NULL
);
INSERT INTO counters (name, value) VALUES ('eviction', 0);

-- What the first gateway makes and all must share: the self-signed certificate and its key.
CREATE TABLE secrets (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
