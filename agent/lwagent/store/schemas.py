"""The three SQLite files. They are apart so that no event waits for a trend, or is lost with it."""

from lwagent.store.migration import Schema

LEDGER = Schema(
    "store.sqlite",
    "alarms and events",
    [
        """
        CREATE TABLE counter (
            store_id TEXT NOT NULL, seq INTEGER NOT NULL CHECK (typeof(seq) = 'integer')
        );
        CREATE TABLE outbox (
            seq INTEGER PRIMARY KEY,
            topic TEXT NOT NULL CHECK (topic NOT GLOB '*[#+]*'),
            payload TEXT NOT NULL CHECK (json_valid(payload))
        );
        CREATE TABLE events (
            number INTEGER PRIMARY KEY,
            alarm_id TEXT NOT NULL,
            machine TEXT NOT NULL,
            point TEXT NOT NULL,
            event TEXT NOT NULL CHECK (json_valid(event))
        );
        CREATE INDEX events_by_alarm ON events (alarm_id);
        CREATE TABLE open_alarms (
            alarm_id TEXT NOT NULL, event TEXT NOT NULL CHECK (json_valid(event))
        );
        -- A point without a fingerprint has been removed.
        CREATE TABLE points (
            machine TEXT NOT NULL,
            point TEXT NOT NULL,
            fingerprint TEXT CHECK (fingerprint IS NULL OR json_valid(fingerprint))
        )
        """
    ],
)

BASELINES = Schema(
    "baselines.sqlite",
    "baselines",
    ["CREATE TABLE baselines (name TEXT PRIMARY KEY, gzip BLOB NOT NULL)"],
)

TRENDS = Schema(
    "trends.sqlite",
    "trends",
    [
        """
        -- `turn` counts a step's stretches as they came. That is their age, by any clock.
        CREATE TABLE trends (
            step INTEGER NOT NULL,
            turn INTEGER NOT NULL CHECK (typeof(turn) = 'integer'),
            point TEXT NOT NULL,
            start INTEGER NOT NULL,
            cells BLOB NOT NULL,
            PRIMARY KEY (step, turn, point)
        ) WITHOUT ROWID;
        CREATE INDEX trends_by_time ON trends (step, start)
        """
    ],
    small=False,
)
