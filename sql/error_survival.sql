-- Rejects outlive whatever happens to the statement and its transaction, and are logged once.
CREATE SCHEMA error_survival;
SET search_path = error_survival;
CREATE SERVER error_survival_files FOREIGN DATA WRAPPER audit_fdw;
SET audit_fdw.data_audit = on;
SET client_min_messages = warning;
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
CREATE FOREIGN TABLE t (id int) SERVER error_survival_files
  OPTIONS (program 'printf "1\na\n2\nb\n3\nc\n"', log_errors_into 'errors');
-- Shows the log and empties it.
CREATE FUNCTION take() RETURNS text LANGUAGE sql AS $$
  WITH gone AS (DELETE FROM errors RETURNING raw__data)
  SELECT 'logged: ' || coalesce(string_agg(raw__data, ' ' ORDER BY raw__data), 'none') FROM gone $$;

-- A tripped limit; an unrelated error; a cancel
ALTER FOREIGN TABLE t OPTIONS (ADD reject_limit '1');
SELECT sum(id) FROM t;
SELECT take();
ALTER FOREIGN TABLE t OPTIONS (DROP reject_limit);
SELECT 1 / (id - 3) FROM t;
SELECT take();
SELECT CASE WHEN id = 2 THEN pg_cancel_backend(pg_backend_pid()) AND pg_sleep(600) IS NULL END FROM t;
SELECT take();

-- ROLLBACK, READ ONLY, and a savepoint
BEGIN READ ONLY;
SELECT sum(id) FROM t;
SELECT count(*) FROM errors;
ROLLBACK;
SELECT take();
BEGIN;
SAVEPOINT s;
SELECT 1 / (id - 3) FROM t;
ROLLBACK TO s;
SELECT count(*) FROM errors;
ROLLBACK;
SELECT take();

-- REPEATABLE READ sees them once it has ended.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT sum(id) FROM t;
SELECT count(*) FROM errors;
ROLLBACK;
SELECT take();

-- PL/pgSQL: an EXCEPTION block, a loop that fails, and one that rolls back
DO $$
DECLARE r record;
BEGIN
  BEGIN PERFORM 1 / (id - 2) FROM t; EXCEPTION WHEN division_by_zero THEN NULL; END;
  RAISE WARNING 'in the log: %', (SELECT count(*) FROM errors);
  BEGIN
    FOR r IN TABLE t LOOP ASSERT r.id < 3; END LOOP;
  EXCEPTION WHEN assert_failure THEN NULL;
  END;
  RAISE 'undo';
END $$;
SELECT take();
DO $$ DECLARE r record; BEGIN FOR r IN TABLE t LOOP ROLLBACK; END LOOP; END $$;
SELECT take();

-- A cursor's are written when it is exhausted, closed or rolled back, and only those it passed.
BEGIN;
DECLARE c CURSOR FOR TABLE t;
FETCH 2 c;
SELECT count(*) FROM errors;
CLOSE c;
SELECT count(*) FROM errors;
DECLARE c SCROLL CURSOR FOR TABLE t;
MOVE ALL c;
SELECT count(*) FROM errors;
MOVE ABSOLUTE 0 c;
MOVE ALL c;
DECLARE d CURSOR FOR TABLE t;
MOVE 2 d;
ROLLBACK;
SELECT take();
BEGIN;
DECLARE c SCROLL CURSOR WITH HOLD FOR TABLE t;
MOVE 2 c;
COMMIT;
CLOSE c;
SELECT take();

-- A cursor goes on after a savepoint's rollback, also in a SQL function that began under it.
CREATE FUNCTION lazily() RETURNS SETOF int LANGUAGE sql STABLE STRICT AS 'SELECT id FROM t';
BEGIN;
DECLARE c CURSOR FOR TABLE t;
SAVEPOINT s;
FETCH 2 c;
ROLLBACK TO s;
FETCH ALL c;
ROLLBACK;
SELECT take();
BEGIN;
DECLARE c CURSOR FOR SELECT lazily();
SAVEPOINT s;
FETCH 2 c;
ROLLBACK TO s;
SELECT id FROM t LIMIT 1;
MOVE ALL c;
ROLLBACK;
-- Before PostgreSQL 18 the function starts again, as a new statement.
SELECT DISTINCT raw__data FROM errors ORDER BY 1;
TRUNCATE errors;

-- A cursor that fails under a savepoint; a SQL function whose caller fails or stops early
BEGIN;
DECLARE c CURSOR FOR SELECT 1 / (id - 3) FROM t;
SAVEPOINT s;
FETCH ALL c;
ROLLBACK TO s;
SELECT count(*) FROM errors;
ROLLBACK;
SELECT take();
DO $$ BEGIN PERFORM 1 / (lazily() - 3); EXCEPTION WHEN division_by_zero THEN NULL; END $$;
SELECT take();
SELECT lazily() LIMIT 2;
SELECT take();

-- Once per statement, however often the table is scanned
SELECT count(*) FROM t a JOIN t b USING (id);
SELECT take();
SELECT sum((SELECT count(*) FROM t WHERE id > n)) FROM generate_series(0, 3) n;
SELECT take();
SELECT count(*) FROM generate_series(1, 3) n, LATERAL (TABLE t LIMIT n) s WHERE id > 0;
SELECT take();

-- Statements that wrap a query
CREATE TABLE kept AS TABLE t;
WITH added AS (INSERT INTO kept TABLE t RETURNING id) SELECT id FROM added LIMIT 1;
COPY (TABLE t) TO STDOUT;
CREATE MATERIALIZED VIEW frozen AS TABLE t;
CREATE FUNCTION total() RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT sum(id) FROM t; END;
SELECT total();
SELECT rtrim(issue__sql, ';'), count(*) FROM errors GROUP BY 1 ORDER BY min(sql__time);

DROP SCHEMA error_survival CASCADE;
DROP SERVER error_survival_files;
