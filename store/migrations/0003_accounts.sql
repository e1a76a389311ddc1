-- An account has one character, whose entity id it shares.
CREATE TABLE accounts (
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    -- The name in the form that two names are compared in.
    name_key TEXT NOT NULL UNIQUE,
    -- Argon2id, as a PHC string. Empty where no password opens the account.
    password TEXT NOT NULL,
    role TEXT NOT NULL DEFAULT '',
    -- Seconds since 1970.
    banned_until BIGINT NOT NULL DEFAULT 0,
    ban_reason TEXT NOT NULL DEFAULT ''
);
