-- The static world. An import writes all of it in one transaction, and nothing else writes it.

CREATE TABLE world (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    version TEXT NOT NULL,
    -- JSON: name, geometry, start, cities, source maps, zones and definitions.
    outline TEXT NOT NULL,
    -- A path in `world_files`, or empty.
    atlas TEXT NOT NULL,
    -- JSON: what the import mended, for `pampa world check`.
    findings TEXT NOT NULL
);

CREATE TABLE regions (
    id BIGINT PRIMARY KEY,
    -- A `pampa.region.RegionFile` message with only terrain and triggers.
    tiles BYTEA NOT NULL,
    -- A path in `world_files`.
    file TEXT NOT NULL
);

CREATE TABLE teleports (
    plane BIGINT NOT NULL,
    x BIGINT NOT NULL,
    y BIGINT NOT NULL,
    -- -1 fires on any step onto the tile. Otherwise, on a step from it in this direction.
    direction BIGINT NOT NULL,
    to_plane BIGINT NOT NULL,
    to_x BIGINT NOT NULL,
    to_y BIGINT NOT NULL
);

-- The creatures, fixtures and items that the world began with.
CREATE TABLE placements (
    id BIGINT PRIMARY KEY,
    -- The entity or item that was made from it, which may be gone.
    entity BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    definition BIGINT NOT NULL,
    amount BIGINT NOT NULL,
    plane BIGINT NOT NULL,
    x BIGINT NOT NULL,
    y BIGINT NOT NULL
);

-- What gateways serve to clients.
CREATE TABLE world_files (
    path TEXT PRIMARY KEY,
    content_type TEXT NOT NULL,
    -- `gzip`, or empty.
    encoding TEXT NOT NULL,
    immutable BIGINT NOT NULL,
    body BYTEA NOT NULL
);
