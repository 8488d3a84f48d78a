-- +goose Up
-- SQLite has no statistics here, and takes the index with the most columns that match. The old one
-- started with the tenant and the environment, and so won over the key for a stack's own revisions.
DROP INDEX revisions_by_bundle;
CREATE INDEX revisions_by_bundle ON revisions (bundle, tenant, environment);
CREATE INDEX revisions_on_segments ON revisions (tenant, environment) WHERE summary LIKE '%"segments"%';

-- In SQLite's rows stored_at comes after the whole bundle.
CREATE INDEX bundles_by_time ON bundles (stored_at, tenant, environment, digest);

-- These hold all that the sums for quotas and capacity read.
CREATE INDEX reservations_by_tenant ON reservations (tenant, stack_id, environment, cpu, charged_memory);
CREATE INDEX reservations_by_node ON reservations (node, on_swarm, cpu, memory, stack_id);
CREATE INDEX data_records_by_size ON data_records (tenant, environment, disk, measured);

CREATE INDEX stacks_by_status ON stacks (status);

CREATE INDEX audit_events_by_actor ON audit_events (actor, created_at);
CREATE INDEX audit_events_by_code ON audit_events (code, created_at);
CREATE INDEX audit_events_by_tenant_and_actor ON audit_events (tenant, actor, created_at);
CREATE INDEX audit_events_by_tenant_and_code ON audit_events (tenant, code, created_at);
