-- +goose Up

-- One that hears of everything is the operators', and stands under the tenant system.
CREATE TABLE receivers (
    id         TEXT PRIMARY KEY,
    tenant     TEXT NOT NULL REFERENCES tenants (name) ON DELETE CASCADE,
    everything BOOLEAN NOT NULL,
    name       TEXT NOT NULL,
    host       TEXT NOT NULL,
    sealed     BYTEA NOT NULL,
    last       TEXT,
    dropped    INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    created_at TIMESTAMP NOT NULL,
    UNIQUE (tenant, everything, name)
);

CREATE TABLE notifications (
    id       TEXT PRIMARY KEY,
    receiver TEXT NOT NULL REFERENCES receivers (id) ON DELETE CASCADE,
    topic    TEXT NOT NULL,
    content  TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    opens_at TIMESTAMP NOT NULL,
    due_at   TIMESTAMP
);
CREATE INDEX notifications_by_topic ON notifications (receiver, topic, opens_at);
CREATE INDEX notifications_by_time ON notifications (due_at);
