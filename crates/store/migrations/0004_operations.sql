-- For operators alone: nothing in the world depends on these tables.

-- The characters of which everything is traced.
CREATE TABLE traced (
    account BIGINT PRIMARY KEY,
    -- Seconds since 1970.
    until BIGINT NOT NULL
);

-- The newest region moves and failovers.
CREATE TABLE history (
    -- Milliseconds since 1970, by the clock of the shard that wrote it.
    at BIGINT NOT NULL,
    -- The shard that gave the regions, or that died with them.
    shard BIGINT NOT NULL,
    -- 0 for a failover.
    heir BIGINT NOT NULL,
    regions BIGINT NOT NULL,
    -- Empty while tracing is off.
    trace TEXT NOT NULL
);

CREATE TABLE admin_ports (
    -- `shard` or `gateway`.
    role TEXT NOT NULL,
    id BIGINT NOT NULL,
    url TEXT NOT NULL,
    PRIMARY KEY (role, id)
);
