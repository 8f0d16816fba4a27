-- +goose Up

-- Clicks that have been flushed and not yet folded into shortlink_codes. An entry is one batch's clicks
-- in one namespace.
CREATE TABLE shortlink_journal (
    id        text    PRIMARY KEY,
    domain    text    NOT NULL,
    namespace text    NOT NULL,
    written   bigint  NOT NULL,
    -- 1 while the entry belongs to the round that shortlink_fold describes.
    folding   integer NOT NULL DEFAULT 0,
    clicks    bytea   NOT NULL
);

-- One row for each code that has been clicked. Times are Unix times, and 0 means never.
CREATE TABLE shortlink_codes (
    domain         text   NOT NULL,
    namespace      text   NOT NULL,
    code           text   NOT NULL,
    people         bigint NOT NULL,
    automated      bigint NOT NULL,
    last_click     bigint NOT NULL,
    last_automated bigint NOT NULL,
    -- When pruning next has work to do for this code. It has no index, which would cost the fold more than
    -- a scan every few minutes costs pruning.
    due            bigint NOT NULL,
    -- The buckets that pruning has not yet moved to shortlink_histories.
    recent         bytea  NOT NULL,
    PRIMARY KEY (domain, namespace, code)
);

-- A code's other buckets. They are kept apart so that a fold need not rewrite them.
CREATE TABLE shortlink_histories (
    domain    text  NOT NULL,
    namespace text  NOT NULL,
    code      text  NOT NULL,
    history   bytea NOT NULL,
    PRIMARY KEY (domain, namespace, code)
);

-- This table has one row. Whoever changes shortlink_codes or shortlink_histories locks that row first.
CREATE TABLE shortlink_fold (
    -- The process that folds. Others leave the journal alone until its lease expires.
    holder     text   NOT NULL,
    expires    bigint NOT NULL,
    -- Increased whenever a round is begun or resumed, which stops any process that is still in an earlier turn.
    turn       bigint NOT NULL,
    -- How far the round has come: all namespaces before this one, and this many of its codes.
    domain     text   NOT NULL,
    namespace  text   NOT NULL,
    codes_done bigint NOT NULL
);
INSERT INTO shortlink_fold VALUES ('', 0, 0, '', '', 0);
