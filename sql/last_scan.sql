-- The NOTICE and last_scan().
CREATE SCHEMA last_scan;
SET search_path = last_scan;
CREATE SERVER last_scan_files FOREIGN DATA WRAPPER audit_fdw;
\pset format unaligned
\set VERBOSITY terse
CREATE VIEW report AS
  SELECT table_name, rows_read, rows_valid, rows_rejected, rows_corrected, lines_skipped,
    bytes_read, rejects_by_kind, rejects_by_column, status
  FROM audit_fdw.last_scan();
CREATE FOREIGN TABLE clean (id int) SERVER last_scan_files OPTIONS (program 'printf "id\n1\n2\n"');
CREATE FOREIGN TABLE t (id int NOT NULL, note text) SERVER last_scan_files
  OPTIONS (program 'printf "1,a\nx,b\n\n3,c\n,d\n5\n6,f,g\n"', log_errors_into 'errors');
TABLE report;

-- A clean scan says nothing.
SELECT sum(id) FROM clean;
TABLE report;

-- A failed one is reported, and other statements leave the report alone.
SELECT sum(id) FROM t;
ANALYZE errors;
TABLE report;

SET audit_fdw.data_audit = on;
SELECT sum(id) FROM t;
TABLE report;
SELECT id FROM t LIMIT 2;
TABLE report;

-- One NOTICE and one row for each table, however often it is scanned
SELECT count(*) FROM t a JOIN t b USING (id) JOIN clean USING (id);
TABLE report ORDER BY 1;

ALTER FOREIGN TABLE t OPTIONS (ADD reject_limit '1');
SELECT sum(id) FROM t;
\echo :LAST_ERROR_SQLSTATE
TABLE report;
ALTER FOREIGN TABLE t OPTIONS (DROP reject_limit, DROP log_errors_into, ADD ignore_extra_data 'on');
SELECT sum(id) FROM t;
TABLE report;

-- An error in an EXCEPTION block
DO $$ BEGIN PERFORM 1 / (id - 3) FROM t; EXCEPTION WHEN division_by_zero THEN NULL; END $$;
TABLE report;

SET audit_fdw.data_audit = off;
SET audit_fdw.strict_evaluate = off;
SET audit_fdw.notnull_audit = off;
SELECT sum(id) FROM t;
TABLE report;

SET client_min_messages = warning;
DROP SCHEMA last_scan CASCADE;
DROP SERVER last_scan_files;
