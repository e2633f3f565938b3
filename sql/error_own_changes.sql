-- Rejects share the fate of a transaction that has created, changed or locked their error table.
CREATE SCHEMA own_changes;
SET search_path = own_changes;
CREATE SERVER own_changes_files FOREIGN DATA WRAPPER audit_fdw
  OPTIONS (log_errors_into 'errors');
SET audit_fdw.data_audit = on;
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
\set create 'CREATE FOREIGN TABLE t (id int) SERVER own_changes_files OPTIONS (program ''printf "1\\né\\n2\\nb\\n"'')'
\set logged 'SELECT count(*) || '' logged'' FROM errors'

-- CREATE
BEGIN;
:create;
SELECT sum(id) FROM t;
:logged;
COMMIT;
:logged;

-- TRUNCATE, DELETE and DROP
BEGIN;
TRUNCATE errors;
COPY (TABLE t) TO STDOUT;
SELECT sum(id) FROM t;
:logged;
ROLLBACK;
:logged;
ALTER FOREIGN TABLE t OPTIONS (ADD overwrite 'on');
BEGIN;
DELETE FROM errors;
SELECT sum(id) FROM t;
SELECT sum(id) FROM t;
COMMIT;
:logged;
ALTER FOREIGN TABLE t OPTIONS (DROP overwrite);
BEGIN;
DROP TABLE errors;
SELECT sum(id) FROM t;
COMMIT;
:logged;

-- A new foreign table alone is no such change.
BEGIN;
DROP FOREIGN TABLE t;
:create;
SELECT sum(id) FROM t;
ROLLBACK;
:logged;

-- A statement that fails under a savepoint leaves its rejects to the transaction.
BEGIN;
TRUNCATE errors;
SAVEPOINT s;
SELECT sum(id) / 0 FROM t;
ROLLBACK TO s;
:logged;
DO $$ BEGIN PERFORM sum(id) / 0 FROM t; EXCEPTION WHEN division_by_zero THEN NULL; END $$;
COMMIT;
:logged;

-- Later savepoints don't take them along, and they don't overwrite a later run.
BEGIN;
TRUNCATE errors;
DO $$ BEGIN FOR i IN 1..3 LOOP
  BEGIN PERFORM sum(id) / 0 FROM t; EXCEPTION WHEN division_by_zero THEN NULL; END;
END LOOP; END $$;
:logged;
ALTER FOREIGN TABLE t OPTIONS (ADD overwrite 'on');
SAVEPOINT s;
SELECT sum(id) / 0 FROM t;
ROLLBACK TO s;
SELECT max(id) FROM t;
RELEASE s;
SELECT issue__sql FROM errors;
ROLLBACK;

-- If they can't be written then, the next statement is not to blame.
BEGIN;
ALTER TABLE errors ADD CONSTRAINT never CHECK (false) NOT VALID;
SAVEPOINT s;
SELECT sum(id) / 0 FROM t;
ROLLBACK TO s;
:logged;
-- With no savepoint they go with the transaction, and a warning says so.
SELECT sum(id) / 0 FROM t;
ROLLBACK;

-- The client's encoding and a read-only mode play no part.
BEGIN;
TRUNCATE errors;
SET LOCAL client_encoding = 'LATIN1';
SET TRANSACTION READ ONLY;
SELECT sum(id) FROM t;
SHOW transaction_read_only;
COMMIT;
SELECT raw__data FROM errors;

-- The same goes for a row or a table that the error table's trigger needs.
CREATE TABLE counter AS SELECT 0 AS n;
CREATE FUNCTION count_it() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN UPDATE own_changes.counter SET n = n + 1; RETURN NULL; END $$;
CREATE TRIGGER count_it AFTER INSERT ON errors FOR EACH ROW EXECUTE FUNCTION count_it();
BEGIN;
UPDATE counter SET n = 100;
SELECT sum(id) FROM t;
COMMIT;
TABLE counter;
BEGIN;
TRUNCATE counter;
INSERT INTO counter VALUES (200);
SELECT sum(id) FROM t;
COMMIT;
TABLE counter;
BEGIN;
UPDATE counter SET n = 300;
SAVEPOINT s;
SELECT sum(id) / 0 FROM t;
ROLLBACK TO s;
COMMIT;
TABLE counter;
:logged;

-- A trigger may run a parallel query.
CREATE OR REPLACE FUNCTION count_it() RETURNS trigger LANGUAGE plpgsql
  SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0 SET min_parallel_table_scan_size = 0 AS
  $$ BEGIN PERFORM count(*) FROM pg_attribute; RETURN NULL; END $$;
SELECT sum(id) FROM t;
:logged;

-- A temporary foreign table has a temporary error table.
CREATE FOREIGN TABLE pg_temp.brief (id int) SERVER own_changes_files
  OPTIONS (program 'echo x', log_errors_into 'brief_errors');
TABLE brief;
SELECT raw__data FROM pg_temp.brief_errors;

DROP SERVER own_changes_files CASCADE;
DROP SCHEMA own_changes CASCADE;
