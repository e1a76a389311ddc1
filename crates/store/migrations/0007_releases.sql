-- The version that the world had when it was last stored with no cluster running.
ALTER TABLE world ADD COLUMN base TEXT NOT NULL DEFAULT '';
UPDATE world SET base = version;

-- The published versions of the game's folder. The counter holds the one that shards are to run.
CREATE TABLE releases (
    number BIGINT PRIMARY KEY,
    -- In seconds since 1970.
    published BIGINT NOT NULL,
    state_version BIGINT NOT NULL,
    -- The release that a rollback from this one goes to, or 0.
    previous BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES ('release', 0);

CREATE TABLE release_files (
    number BIGINT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (number, path)
);

-- Each is stored once, however many releases have it.
CREATE TABLE release_contents (
    digest TEXT PRIMARY KEY,
    body BYTEA NOT NULL
);
