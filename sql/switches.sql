-- The three switches, under both of their names.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

CALL put('f', '1,ann,30\n2,bob,x\n,cy,40\n4,di\n5,ed,50,extra\n6,flo,60\n');
CALL define('f', 'id int NOT NULL, name text, age int', $$log_errors_into 'rejects'$$);
CREATE VIEW switches AS SELECT current_setting('audit_fdw.data_audit') AS a,
  current_setting('audit_fdw.strict_evaluate') AS b, current_setting('audit_fdw.notnull_audit') AS c,
  current_setting('inceptor.data.audit') AS d, current_setting('inceptor.strict.evaluate') AS e,
  current_setting('inceptor.notnull.audit') AS f;

-- off, on, on: an error, and nothing logged, although the table names an error table
TABLE switches;
TABLE t;
\echo :SQLSTATE
SELECT count(*) FROM rejects;
CALL put('f', '1,ann,30\n,cy,40\n');
TABLE t;
\echo :SQLSTATE

-- off, on, off
SET audit_fdw.notnull_audit = off;
TABLE t;
SELECT name FROM t WHERE id IS NULL;
CALL put('f', '1,ann,30\n2,bob,x\n,cy,40\n4,di\n5,ed,50,extra\n6,flo,60\n');
TABLE t;

-- off, off, off
SET audit_fdw.strict_evaluate = off;
TABLE t;

-- off, off, on
RESET audit_fdw.notnull_audit;
TABLE t;
SELECT count(*) FROM rejects;

-- on: the others are forced on, and come back when it is off
SET audit_fdw.data_audit = on;
SET audit_fdw.notnull_audit = off;
TABLE switches;
TABLE t;
SELECT error__msg FROM rejects ORDER BY error__block__offset;
RESET audit_fdw.data_audit;
TABLE switches;
RESET audit_fdw.strict_evaluate;
RESET audit_fdw.notnull_audit;

-- Either name moves a switch off its default, and any user may.
CREATE ROLE regress_switcher;
SET ROLE regress_switcher;
SET inceptor.strict.evaluate = false;
SET inceptor."notnull".audit = false;
SET audit_fdw.strict_evaluate = on;
RESET ROLE;
DROP ROLE regress_switcher;
TABLE switches;
SET inceptor.data.audit = true;
SET inceptor.strict.evaluate = false;
TABLE switches;
SELECT count(age) FROM t;
RESET inceptor.data.audit;
RESET inceptor.strict.evaluate;
RESET inceptor."notnull".audit;
SET audit_fdw.data_audt = on;

-- A prepared statement follows the switches.
PREPARE ages AS SELECT count(id), count(age) FROM t;
EXECUTE ages;
BEGIN;
SET LOCAL audit_fdw.data_audit = on;
EXECUTE ages;
COMMIT;
SET audit_fdw.strict_evaluate = off;
SET audit_fdw.notnull_audit = off;
EXECUTE ages;

-- errors_log overrules them.  Without an error table, rejects are counted.
CALL define('f', 'id int NOT NULL, name text, age int', $$errors_log 'always'$$);
TABLE t;
SET audit_fdw.data_audit = on;
ALTER FOREIGN TABLE t OPTIONS (SET errors_log 'off', ADD reject_limit '0');
TABLE t;
RESET audit_fdw.data_audit;
RESET audit_fdw.notnull_audit;

-- Only the first ten records that are left out are printed.
CALL put('f', repeat(',x\n', 12) || '1,y\n');
CALL define('f', 'id int NOT NULL, name text');
\set VERBOSITY terse
TABLE t;
\set VERBOSITY default

-- With strict_evaluate off, a broken quote costs the rest of its record, and bad bytes their value.
CALL put('f', '1,ann,"30\n2,b\377b,40\n');
CALL define('f', 'id int, name text, age int');
TABLE t;

-- Empty lines and the header draw no NOTICE; anything else that is passed over does.
CALL put('f', '\nid,name,age\n1,ann,30\n\n');
TABLE t;
TABLE counts;
CALL put('f', 'Staff\nid,name,age\n1,ann,30\n,,\n');
TABLE t;
TABLE counts;

-- A switch that was set before the library was loaded holds, also if a parallel query loads it.
CALL put('f', '1,ann,30\n2,bob,x\n');
CREATE TABLE heap WITH (parallel_workers = 2) AS SELECT 1 AS n;
CREATE FUNCTION ages() RETURNS bigint LANGUAGE plpgsql STABLE PARALLEL RESTRICTED
  AS 'BEGIN RETURN (SELECT count(age) FROM test.t); END';
\c
SET audit_fdw.data_audit = on;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SELECT count(*), test.ages() FROM test.heap;
SHOW audit_fdw.data_audit;

\i :srcdir/sql/include/end.sql
