-- +goose Up
-- How a replica that may be a one-shot was last seen: running, stopped, crashed or finished. It outlives the container.
CREATE TABLE last_seen (
    stack_id   TEXT NOT NULL REFERENCES stacks (id) ON DELETE CASCADE,
    node       TEXT NOT NULL,
    service    TEXT NOT NULL,
    replica    INTEGER NOT NULL,
    generation INTEGER NOT NULL,
    state      TEXT NOT NULL,
    PRIMARY KEY (node, stack_id, service, replica)
);
CREATE INDEX last_seen_by_stack ON last_seen (stack_id);

-- An image that shc brought to a node, by each tag that shc gave it. tag is empty if it gave none.
CREATE TABLE images (
    node    TEXT NOT NULL REFERENCES nodes (name),
    id      TEXT NOT NULL,
    tag     TEXT NOT NULL,
    used_at TIMESTAMP NOT NULL,
    PRIMARY KEY (node, id, tag)
);

CREATE INDEX deployments_by_end ON deployments (finished_at);
