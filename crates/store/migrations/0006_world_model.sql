-- An account has several characters. Its id and name are those of its first.
CREATE TABLE characters (
    id BIGINT PRIMARY KEY,
    account BIGINT NOT NULL,
    -- The name in the form that two names are compared in.
    name_key TEXT NOT NULL UNIQUE
);
CREATE INDEX characters_by_account ON characters (account);
INSERT INTO characters (id, account, name_key) SELECT id, id, name_key FROM accounts;
-- The character that it played last. NULL for its first.
ALTER TABLE accounts ADD COLUMN played BIGINT;
ALTER TABLE evictions RENAME COLUMN account TO entity;
ALTER TABLE traced RENAME COLUMN account TO entity;

-- An actor is a fixture with a name.
CREATE UNIQUE INDEX actors_by_name ON entities (name) WHERE kind = 3 AND name <> '';

-- The name of the container that the stack is in. `holder` is then a hash of that name.
ALTER TABLE items ADD COLUMN container TEXT;
-- Milliseconds since 1970, or 0 for never. After that time the row counts as deleted.
ALTER TABLE items ADD COLUMN expires BIGINT NOT NULL DEFAULT 0;
CREATE INDEX items_by_expiry ON items (expires) WHERE expires > 0;

-- What the game has put in place of the map's tiles.
CREATE TABLE live_tiles (
    plane BIGINT NOT NULL,
    x BIGINT NOT NULL,
    y BIGINT NOT NULL,
    region BIGINT NOT NULL,
    -- An entity id, which is new at each change.
    id BIGINT NOT NULL,
    terrain BIGINT NOT NULL,
    ground BIGINT,
    feature BIGINT NOT NULL,
    graphic BIGINT NOT NULL,
    -- As in `items`.
    expires BIGINT NOT NULL,
    PRIMARY KEY (plane, x, y)
);
CREATE INDEX live_tiles_by_region ON live_tiles (region);
CREATE INDEX live_tiles_by_expiry ON live_tiles (expires) WHERE expires > 0;

-- The open copies of planes. Every row that is in one has its anchor as `region`.
CREATE TABLE instances (
    plane BIGINT PRIMARY KEY,
    anchor BIGINT NOT NULL,
    exit_plane BIGINT NOT NULL,
    exit_x BIGINT NOT NULL,
    exit_y BIGINT NOT NULL,
    exit_region BIGINT NOT NULL,
    empty_ms BIGINT NOT NULL
);
CREATE INDEX instances_by_anchor ON instances (anchor);

-- A letter is deleted by the commit of the hook that handles it.
CREATE TABLE letters (
    id BIGINT PRIMARY KEY,
    recipient BIGINT NOT NULL,
    -- Its place among the recipient's letters.
    number BIGINT NOT NULL,
    -- How often its hook has been undone. Those with the fewest tries are read first.
    tries BIGINT NOT NULL DEFAULT 0,
    sender BIGINT NOT NULL,
    payload BYTEA NOT NULL,
    -- Why it is on its way back to the entity that posted it, if it is: a `pampa.shard.Bounce`.
    bounce BIGINT
);
CREATE INDEX letters_by_recipient ON letters (recipient, number);

-- A webhook is deleted once the studio's server has taken it.
CREATE TABLE webhooks (
    id BIGINT PRIMARY KEY,
    body TEXT NOT NULL,
    tries BIGINT NOT NULL DEFAULT 0,
    -- When it may next be sent, in milliseconds since 1970.
    due BIGINT NOT NULL
);
CREATE INDEX webhooks_by_due ON webhooks (due);

-- No shard runs during a migration, so the old notices have nobody left to tell.
DROP TABLE notices;
-- Written with a change to what a shard has in memory, and deleted when it has reread that.
CREATE TABLE notices (
    -- What `subject` is: 0 a holder, 1 an item on the ground, 2 a live tile's plane, 3 an instance's.
    kind BIGINT NOT NULL,
    subject BIGINT NOT NULL,
    -- 0 for a holder, whose own row names its region.
    region BIGINT NOT NULL,
    x BIGINT NOT NULL,
    y BIGINT NOT NULL,
    PRIMARY KEY (kind, subject, region, x, y)
);
