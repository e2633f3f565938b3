-- Reject limits, which count per file.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

-- A file of n records, of which the listed ones are dirty
CREATE PROCEDURE numbers(name text, n int, VARIADIC dirty int[]) LANGUAGE plpgsql AS $$
DECLARE
  content text := (SELECT string_agg(CASE WHEN i = ANY (dirty) THEN '0x' ELSE i::text END || '\n', '')
    FROM generate_series(1, n) AS i);
BEGIN
  CALL put(name, content);
END $$;
SET audit_fdw.data_audit = on;

-- A limit trips when it is exceeded, and the record that trips it is logged.
CALL numbers('f', 11, 1, 5, 9);
CALL define('f', 'n int', $$reject_limit '3', log_errors_into 'rejects'$$);
SELECT count(n) FROM t;
CALL define('f', 'n int', $$reject_limit '1 row', log_errors_into 'rejects'$$);
SELECT count(n) FROM t;
\echo :SQLSTATE
TABLE counts;
SELECT error__block__offset FROM rejects ORDER BY 1;
CALL define('f', 'n int', $$reject_limit '0 rows'$$);
SELECT count(n) FROM t;

-- Each file has its own count, and "stop" stops only that file.
CALL shell('mkdir d');
CALL numbers('d/a', 5, 1, 2);
CALL numbers('d/b', 5, 2, 3, 4);
CALL numbers('d/c', 5, 4, 5);
CALL define('d', 'n int', $$reject_limit '3 rows'$$);
SELECT count(n) FROM t;
CALL define('d', 'n int', $$reject_limit '2 rows', on_reject_limit 'stop'$$);
SET client_min_messages = error;
SELECT array_agg(n) FROM t;
TABLE counts;
RESET client_min_messages;
CALL define($$program 'echo 1; echo x; echo 3'$$, 'n int', $$reject_limit '0', on_reject_limit 'stop'$$);
TABLE t;

-- A percentage is judged on the whole file, at its end.
CALL numbers('f', 1000, 1, 2, 3, 4, 5, 6, 7);
CALL define('f', 'n int', $$reject_limit '0.7 percent'$$);
SELECT count(n) FROM t;
CALL define('f', 'n int', $$reject_limit '0.69 percent'$$);
SELECT count(n) FROM t;

-- Under "stop", it is judged on the records so far, from the 100th on.
SET client_min_messages = error;
CALL define('f', 'n int', $$reject_limit '5 percent', on_reject_limit 'stop'$$);
SELECT count(n) FROM t;
TABLE counts;
CALL numbers('f', 1000, 1, 2, 3, 4, 5, 110);
SELECT count(n) FROM t;
TABLE counts;
RESET client_min_messages;

-- A file whose first records are all dirty is an error that names the likely cause.
CALL put('f', repeat('1;a\n', 100) || '2,b\n');
CALL define('f', 'n int, v text');
TABLE t;
CALL define('f', 'n int, v text', $$reject_limit '100 percent', initial_reject_limit '3'$$);
\set VERBOSITY terse
TABLE t;
CALL define('f', 'n int, v text', $$initial_reject_limit '101'$$);
TABLE t;
CALL define('f', 'n int, v text', $$initial_reject_limit '0'$$);
TABLE t;
CALL define('f', 'n int, v text', $$reject_limit '100 rows'$$);
TABLE t;

-- Corrected records don't count, and limits apply only to audited scans.
CALL define('f', 'n text, v text', $$reject_limit '0', fill_missing_fields 'on'$$);
SELECT count(v) FROM t;
RESET audit_fdw.data_audit;
SET audit_fdw.strict_evaluate = off;
CALL define('f', 'n int, v text', $$reject_limit '0'$$);
SELECT count(n) FROM t;

\i :srcdir/sql/include/end.sql
