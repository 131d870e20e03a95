CREATE TABLE IF NOT EXISTS records {{.OnCluster}} (
    partition        UInt64 CODEC(T64, ZSTD(1)),
    seq              UInt64 CODEC(T64, ZSTD(1)),
    received         DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    type             LowCardinality(String),
    agent            LowCardinality(String),
    session          String,
    id               String,
    user             String,
    tool             LowCardinality(String),
    origin           String,
    digest           String,
    targets          Array(String),
    target_keys      Array(String),
    effects          Array(LowCardinality(String)),
    verdict          LowCardinality(String),
    mode             LowCardinality(String),
    asked_by         LowCardinality(String),
    cause_digest     String,
    finding_ids      Array(String),
    rules            Array(LowCardinality(String)),
    severities       Array(LowCardinality(String)),
    incident         String,
    action           String,
    outcome          LowCardinality(String),
    via_tool         LowCardinality(String),
    via_controller   LowCardinality(String),
    via_trusted      UInt64 CODEC(T64, ZSTD(1)),
    via_private      UInt64 CODEC(T64, ZSTD(1)),
    cause_tool       LowCardinality(String),
    cause_controller LowCardinality(String),
    grants           String,
    redactions       UInt64 CODEC(T64, ZSTD(1)),
    body             String CODEC(ZSTD(1)),
    prev_received    DateTime64(6, 'UTC') CODEC(Delta, ZSTD(1)),
    prev_hash        FixedString(32) CODEC(NONE),
    hash             FixedString(32) CODEC(NONE),

    INDEX by_session  session                TYPE bloom_filter(0.005) GRANULARITY 1,
    INDEX by_id       id                     TYPE bloom_filter(0.01)  GRANULARITY 1,
    INDEX by_user     user                   TYPE bloom_filter(0.01)  GRANULARITY 1,
    INDEX by_origin   origin                 TYPE bloom_filter(0.01)  GRANULARITY 1,
    INDEX by_digest   [digest, cause_digest] TYPE bloom_filter(0.01)  GRANULARITY 1,
    INDEX by_target   target_keys            TYPE bloom_filter(0.01)  GRANULARITY 1,
    INDEX by_rule     rules                  TYPE bloom_filter(0.01)  GRANULARITY 1,
    INDEX by_incident incident               TYPE bloom_filter(0.01)  GRANULARITY 1
)
ENGINE = {{.Engine "records"}}
PARTITION BY toYYYYMMDD(received)
ORDER BY (received, partition, seq)
SETTINGS index_granularity = 4096, fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS checkpoints {{.OnCluster}} (
    time DateTime64(6, 'UTC'),
    body String CODEC(ZSTD(1))
)
ENGINE = {{.Engine "checkpoints"}}
PARTITION BY toYYYYMMDD(time)
ORDER BY time
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;
