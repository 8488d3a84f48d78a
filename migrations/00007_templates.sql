-- +goose Up

-- A JSON list. No app that was stored before could have any.
ALTER TABLE repo_apps ADD COLUMN tags TEXT;
