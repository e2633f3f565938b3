-- The option overwrite, on an error table that two foreign tables share.
CREATE SCHEMA error_overwrite;
SET search_path = error_overwrite;
CREATE SERVER error_overwrite_files FOREIGN DATA WRAPPER audit_fdw
  OPTIONS (log_errors_into 'errors', overwrite 'on');
SET audit_fdw.data_audit = on;
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
CREATE FOREIGN TABLE a (id int) SERVER error_overwrite_files OPTIONS (program 'printf "a\n1\nb\n2"');
CREATE FOREIGN TABLE b (id int) SERVER error_overwrite_files OPTIONS (program 'echo z');
CREATE VIEW logged AS
  SELECT string_agg(right(real__table__name, 1) || ':' || raw__data, ' '
    ORDER BY real__table__name, raw__data) FROM errors;

-- A run replaces its own table's rejects only.
SELECT sum(id) FROM b;
SELECT sum(id) FROM a;
SELECT sum(id) FROM a;
TABLE logged;

-- One that stops early appends.
SELECT id FROM a LIMIT 1;
TABLE logged;

-- One that trips its limit replaces, as does one that is rolled back.
ALTER FOREIGN TABLE a OPTIONS (SET program 'printf "c\nd\ne\n"', ADD reject_limit '1');
SELECT sum(id) FROM a;
TABLE logged;
ALTER FOREIGN TABLE a OPTIONS (SET program 'printf "f\n1\n"');
BEGIN;
SELECT sum(id) FROM a;
ROLLBACK;
TABLE logged;

-- A scan that is not audited replaces nothing, nor does ANALYZE or EXPLAIN.
ALTER FOREIGN TABLE a OPTIONS (SET program 'echo 1');
SET audit_fdw.data_audit = off;
SELECT sum(id) FROM a;
SET audit_fdw.data_audit = on;
ANALYZE a;
DO $$ BEGIN EXECUTE 'EXPLAIN SELECT * FROM a'; END $$;
TABLE logged;

-- A clean run leaves none.
SELECT sum(id) FROM a;
TABLE logged;

-- A publication doesn't stand in the way.
SET client_min_messages = error;
CREATE PUBLICATION error_overwrite FOR TABLE errors;
ALTER FOREIGN TABLE b OPTIONS (SET program 'echo y');
SELECT sum(id) FROM b;
TABLE logged;

DROP PUBLICATION error_overwrite;
DROP SERVER error_overwrite_files CASCADE;
DROP SCHEMA error_overwrite CASCADE;
