-- A shard commits in two lanes, so that a handoff never waits behind item changes. Each commit
-- locks its lane's row first. Deleting the shard's lease deletes these rows, which is the fence.
CREATE TABLE lanes (
    shard BIGINT NOT NULL REFERENCES shards (id) ON DELETE CASCADE,
    lane BIGINT NOT NULL,
    -- The number of the last commit and what came of it, so that a retry cannot repeat it.
    commits BIGINT NOT NULL DEFAULT 0,
    outcomes TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (shard, lane)
);

-- The version up to which the shard has read the records. Deleted ones are kept until all have.
ALTER TABLE heartbeats ADD COLUMN records BIGINT NOT NULL DEFAULT 0;

-- JSON: which shards the gateway can call and hear.
ALTER TABLE gateways ADD COLUMN health TEXT NOT NULL DEFAULT '{}';

-- Characters only: the last login that ended in a logout or a kick. It cannot enter again.
ALTER TABLE entities ADD COLUMN ended_session BIGINT NOT NULL DEFAULT 0;

-- When a hook put the stack on the ground, in milliseconds since 1970. 0 if that is not known.
-- NULL for a stack that is held, or that lies where the map placed it.
ALTER TABLE items ADD COLUMN dropped BIGINT;
UPDATE items SET dropped = 0
WHERE holder IS NULL AND (id, plane, x, y) NOT IN (SELECT entity, plane, x, y FROM placements);

-- Entities that stay out of the world, because a hook never returned for them.
CREATE TABLE set_aside (
    entity BIGINT PRIMARY KEY,
    hook TEXT NOT NULL
);

-- `cluster` is a random number, drawn anew when a shard joins and no other lives.
-- `rewind` counts the times that the database was found to have lost commits.
INSERT INTO counters (name, value) VALUES ('cluster', 0), ('rewind', 0);
