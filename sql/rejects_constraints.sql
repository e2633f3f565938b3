-- Constraints, domains and generated columns, and the planner's trust in them.
CREATE SCHEMA rejects_constraints;
SET search_path = rejects_constraints;
CREATE SERVER constraints_files FOREIGN DATA WRAPPER audit_fdw
  OPTIONS (log_errors_into 'errors', overwrite 'on');
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
CREATE FUNCTION is_even(int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS
  $$ BEGIN IF $1 = 0 THEN RAISE 'zero is special'; END IF; RETURN $1 % 2 = 0; END $$;
CREATE DOMAIN even AS int NOT NULL CHECK (is_even(VALUE));
CREATE TYPE pair AS (a int, b int);
CREATE FOREIGN TABLE t (id int CONSTRAINT small CHECK (id < 10), e even, p pair)
  SERVER constraints_files OPTIONS (delimiter ';',
    program 'printf "1;2;(1,1)\n20;2;\n3;3;\n4;0;\n5;;\n6;6;(1,x)\n7;8;\n"');
CREATE VIEW logged AS SELECT error__msg FROM errors ORDER BY real__table__name, error__block__offset;

SELECT * FROM t;
SET audit_fdw.data_audit = on;
SELECT * FROM t;
TABLE logged;
-- A CHECK counts when the query uses one of its columns.
SELECT count(id) FROM t;
SELECT count(p) FROM t;

-- A type that is not built in, as an extension's
SET client_min_messages = warning;
CREATE TYPE code;
CREATE FUNCTION code_in(cstring) RETURNS code LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION code_out(code) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE code (INPUT = code_in, OUTPUT = code_out, LIKE = int);
RESET client_min_messages;
CREATE FOREIGN TABLE c (code code) SERVER constraints_files OPTIONS (program 'printf "x\n1\ny\n2"');
TABLE c;

-- The same under a plan that has a Gather elsewhere
CREATE TABLE heap AS SELECT generate_series(1, 1000) AS id;
ALTER TABLE heap SET (parallel_workers = 2);
ANALYZE heap;
CREATE FUNCTION has_gather(query text) RETURNS boolean LANGUAGE plpgsql AS
  $$ DECLARE plan json; BEGIN EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
     RETURN plan::text LIKE '%Gather%'; END $$;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
\set query 'SELECT count(t), (SELECT count(*) FROM heap) FROM t'
SELECT has_gather(:'query');
:query;
\set query 'SELECT count(code), (SELECT count(*) FROM heap) FROM c'
SELECT has_gather(:'query');
:query;
RESET parallel_setup_cost;
RESET parallel_tuple_cost;

-- NOT NULL is checked, not trusted; a prepared statement follows switches and options.
CREATE FOREIGN TABLE n (id int NOT NULL CHECK (id < 10), note text) SERVER constraints_files
  OPTIONS (program 'printf "1,a\n,b\n30,c\n"');
SET constraint_exclusion = on;
SET plan_cache_mode = force_generic_plan;
PREPARE present AS SELECT note FROM n WHERE id IS NOT NULL;
PREPARE absent AS SELECT note FROM n WHERE id IS NULL;
PREPARE large AS SELECT note FROM n WHERE id > 20;
EXECUTE present;
EXECUTE absent;
EXECUTE large;
SET audit_fdw.data_audit = off;
EXECUTE present;
SET audit_fdw.notnull_audit = off;
EXECUTE present;
EXECUTE absent;
EXECUTE large;
BEGIN;
SELECT max(id) FROM n;
SHOW constraint_exclusion;
COMMIT;
ALTER FOREIGN TABLE n OPTIONS (ADD errors_log 'always');
EXECUTE present;
RESET audit_fdw.notnull_audit;
ALTER FOREIGN TABLE n OPTIONS (SET errors_log 'off');
EXECUTE absent;
EXECUTE large;
RESET constraint_exclusion;

-- Partitions, whose bounds are constraints too, and inheritance children
SET audit_fdw.data_audit = on;
TRUNCATE errors;
CREATE TABLE parted (k int, id int NOT NULL) PARTITION BY LIST (k);
CREATE FOREIGN TABLE part1 PARTITION OF parted FOR VALUES IN (1) SERVER constraints_files
  OPTIONS (program 'printf "1,1\n1,\n2,3\n"');
CREATE FOREIGN TABLE part2 (id int NOT NULL, k int) SERVER constraints_files
  OPTIONS (program 'printf "4,2\nx,2\n"');
ALTER TABLE parted ATTACH PARTITION part2 FOR VALUES IN (2);
SELECT tableoid::regclass, * FROM parted;
TABLE logged;
SELECT id FROM parted WHERE k = 2;
CREATE TABLE parent (id int NOT NULL);
CREATE FOREIGN TABLE child (extra int) INHERITS (parent) SERVER constraints_files
  OPTIONS (program 'printf "1,x\n,2\n"');
SELECT * FROM parent WHERE id IS NOT NULL;

-- The query that loads the library checks NOT NULL too.
\c
SET search_path = rejects_constraints;
SET audit_fdw.data_audit = on;
SELECT k FROM parted WHERE k = 1 AND id IS NOT NULL;
\c
SET search_path = rejects_constraints;
SET audit_fdw.notnull_audit = off;
SELECT k FROM part1 WHERE id IS NULL;
SELECT k FROM parted WHERE k = 1 AND id IS NULL;

-- Dropped columns are not in the file, nor are generated ones.
SET audit_fdw.data_audit = on;
TRUNCATE errors;
CREATE FOREIGN TABLE g (gone int, id int, share int GENERATED ALWAYS AS (100 / id) STORED, note text)
  SERVER constraints_files OPTIONS (program 'printf "4,a\n0,b\nx,c\n50,d\n"');
ALTER FOREIGN TABLE g DROP gone;
SELECT g FROM g;
TABLE logged;
SELECT note FROM g WHERE share < 10;

SET client_min_messages = warning;
DROP SCHEMA rejects_constraints CASCADE;
DROP SERVER constraints_files;
