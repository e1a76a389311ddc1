-- Only types that SQLite and PostgreSQL read alike: BIGINT, TEXT and BYTEA.

-- Each holds the last number given out.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES
    ('entity', 0), ('shard', 0), ('gateway', 0), ('record', 0);

-- A row is a shard's lease. Each of its commits locks the row first, and deleting it is the fence.
CREATE TABLE shards (
    id BIGINT PRIMARY KEY,
    address TEXT NOT NULL,
    -- The number of the last commit and what came of it, so that a retry cannot repeat it.
    commits BIGINT NOT NULL DEFAULT 0,
    outcomes TEXT NOT NULL DEFAULT ''
);

-- Apart from the lease, so that a long commit does not hold up the heartbeat.
CREATE TABLE heartbeats (
    shard BIGINT PRIMARY KEY,
    beat BIGINT NOT NULL DEFAULT 0,
    draining BIGINT NOT NULL DEFAULT 0,
    -- JSON: players, tick time, and the load of each region.
    report TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE gateways (
    id BIGINT PRIMARY KEY,
    address TEXT NOT NULL,
    beat BIGINT NOT NULL DEFAULT 0,
    players BIGINT NOT NULL DEFAULT 0,
    resyncs BIGINT NOT NULL DEFAULT 0
);

-- One row for each region. It is unowned while `owner` names no row of `shards`.
CREATE TABLE ownership (
    region BIGINT PRIMARY KEY,
    owner BIGINT NOT NULL DEFAULT 0,
    epoch BIGINT NOT NULL DEFAULT 0,
    -- 0 from when the region is given to its owner until the owner has loaded it.
    loaded BIGINT NOT NULL DEFAULT 0
);

-- Characters, creatures and fixtures. The owner of `region` owns the row.
CREATE TABLE entities (
    id BIGINT PRIMARY KEY,
    kind BIGINT NOT NULL,
    name TEXT NOT NULL DEFAULT '',
    definition BIGINT NOT NULL DEFAULT 0,
    region BIGINT NOT NULL,
    plane BIGINT NOT NULL,
    x BIGINT NOT NULL,
    y BIGINT NOT NULL,
    heading BIGINT NOT NULL DEFAULT 2,
    incarnation BIGINT NOT NULL DEFAULT 0,
    -- The version that the place and `carried` were saved at.
    saved_incarnation BIGINT NOT NULL DEFAULT 0,
    saved_counter BIGINT NOT NULL DEFAULT 0,
    -- Characters only: 0 out of the world, 1 in it, 2 in it and moving with its region.
    presence BIGINT NOT NULL DEFAULT 0,
    -- Characters only: raised by each login.
    session BIGINT NOT NULL DEFAULT 0,
    -- A `pampa.shard.Carried` message. NULL until a shard first saves the entity.
    carried BYTEA
);
CREATE INDEX entities_by_region ON entities (region);

-- An item is held, or lies on a tile.
CREATE TABLE items (
    id BIGINT PRIMARY KEY,
    definition BIGINT NOT NULL,
    amount BIGINT NOT NULL CHECK (amount > 0),
    -- The game's own data, as JSON. Only stacks that agree in it merge.
    state TEXT NOT NULL DEFAULT '',
    version BIGINT NOT NULL DEFAULT 1,
    holder BIGINT,
    region BIGINT,
    plane BIGINT,
    x BIGINT,
    y BIGINT,
    CHECK ((holder IS NULL) <> (region IS NULL))
);
CREATE INDEX items_by_holder ON items (holder);
CREATE INDEX items_by_region ON items (region);

-- Written with a change to items that another shard has in memory, and deleted when it has reread them.
-- `subject` is a holder where `region` is -1, and otherwise an item that lies or lay in the region.
CREATE TABLE notices (
    subject BIGINT NOT NULL,
    region BIGINT NOT NULL,
    PRIMARY KEY (subject, region)
);

-- The game's world-wide records. An empty value is a deleted one.
CREATE TABLE records (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL,
    version BIGINT NOT NULL
);
CREATE INDEX records_by_version ON records (version);
