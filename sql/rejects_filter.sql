-- A condition that fails to convert a value rejects the record.
CREATE SCHEMA rejects_filter;
SET search_path = rejects_filter;
CREATE SERVER rejects_filter_files FOREIGN DATA WRAPPER audit_fdw;
\pset format unaligned
\pset tuples_only on
\set VERBOSITY terse
CREATE FOREIGN TABLE t (id int, v text) SERVER rejects_filter_files
  OPTIONS (program 'printf "1,10\n2,ten\n3,0\n4,99999999999\n5,50\n"',
    log_errors_into 'errors', log_details 'on', overwrite 'on');
CREATE VIEW logged AS SELECT error__kind, error__sqlstate, error__msg FROM errors ORDER BY error__line;
CREATE FUNCTION number(text) RETURNS int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN $1::int; END $$;

-- Only with auditing on
SELECT id FROM t WHERE v::int > 5;
SET audit_fdw.data_audit = on;
SELECT id FROM t WHERE v::int > 5;
TABLE logged;
SELECT count(*) FROM t WHERE number(v) > 5;
TABLE logged;

-- A row that another condition drops is not converted.
SELECT id FROM t WHERE id % 2 = 1 AND v::int > 5;
TABLE logged;

-- Other errors are the statement's, if it gets that far.
SELECT id FROM t WHERE 100 / number(v) > 1;
SELECT id FROM t WHERE 100 / number(v) > 1 LIMIT 1;

-- So are those of the target list, a volatile function, a subquery and a bad parameter.
SELECT v::int FROM t;
SELECT id FROM t WHERE v::int > random();
SELECT id FROM t WHERE v::int > (SELECT 5);
SET plan_cache_mode = force_generic_plan;
PREPARE above(text) AS SELECT id FROM t WHERE id > $1::int;
EXECUTE above('4');
EXECUTE above('four');
PREPARE either(text) AS SELECT id FROM t WHERE v::int > 20 OR $1 <> '' AND id > $1::int;
EXECUTE either('');
EXECUTE either('four');
RESET plan_cache_mode;

-- A PL/pgSQL variable, and a function that itself reads the table
DO $$
DECLARE least_value int = 20;
BEGIN
  RAISE NOTICE '%', (SELECT array_agg(id) FROM t WHERE number(v) > least_value);
END $$;
SET client_min_messages = warning;
CREATE FUNCTION value_of(int) RETURNS int LANGUAGE plpgsql STABLE AS
  $$ BEGIN RETURN (SELECT v::int FROM t WHERE id = $1); END $$;
SELECT id FROM t WHERE value_of(id) > 5;
SELECT error__line FROM errors ORDER BY 1;

-- A function is shown no row that a security barrier hides.
CREATE VIEW odd WITH (security_barrier) AS SELECT * FROM t WHERE id IN (SELECT 1 UNION SELECT 5);
SELECT id FROM odd WHERE number(v) > 5 ORDER BY id;
TABLE logged;

DROP SCHEMA rejects_filter CASCADE;
DROP SERVER rejects_filter_files;
