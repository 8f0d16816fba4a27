-- +goose Up

-- How many clicks of one code had one value of one dimension, in the bucket of
-- span seconds that begins at the Unix time start. Span 0 is all time.
CREATE TABLE shortlink_clicks (
    domain    text   NOT NULL,
    namespace text   NOT NULL,
    code      text   NOT NULL,
    span      bigint NOT NULL,
    start     bigint NOT NULL,
    dimension text   NOT NULL,
    value     text   NOT NULL,
    clicks    bigint NOT NULL,
    -- The most clicks that the value can have had, counting any before it got this row.
    weight    bigint NOT NULL,
    PRIMARY KEY (domain, namespace, code, span, start, dimension, value)
);
-- For pruning alone. On the plain columns, PostgreSQL would use it to find one code's bucket among all.
CREATE INDEX shortlink_clicks_age ON shortlink_clicks ((span + 0), (start + 0));

-- The last batch that each redirector process has added.
CREATE TABLE shortlink_writers (
    writer   text   PRIMARY KEY,
    sequence bigint NOT NULL,
    seen     bigint NOT NULL
);
