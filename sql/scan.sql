-- What the planner knows of a scan, what EXPLAIN shows, and how far a scan reads.
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/scan.csv'
CREATE SCHEMA scan;
SET search_path = scan;
CREATE SERVER scan_files FOREIGN DATA WRAPPER audit_fdw;
SET audit_fdw.data_audit = on;

CREATE FUNCTION plan(query text, options text DEFAULT 'COSTS') RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE format('EXPLAIN (FORMAT json, %s) %s', options, query) INTO plan;
  RETURN plan -> 0 -> 'Plan';
END $$;
CREATE FUNCTION estimate(query text) RETURNS int LANGUAGE sql RETURN (plan(query) -> 'Plan Rows')::int;

-- Every tenth record is dirty.
COPY (SELECT n, CASE WHEN n % 10 = 0 THEN 'bad' ELSE (n % 2)::text END FROM generate_series(10001, 20000) n)
  TO :'file' (FORMAT csv, HEADER);
CREATE FOREIGN TABLE t (id int, flag int) SERVER scan_files
  OPTIONS (location :'file', header 'skip', log_errors_into 'rejects', log_details 'on');
CREATE VIEW progress AS SELECT rows_read, rows_rejected, status, (SELECT count(*) FROM rejects) AS logged
  FROM audit_fdw.last_scan();

-- Plain EXPLAIN opens no file and runs no program.
CREATE FOREIGN TABLE missing (id int) SERVER scan_files OPTIONS (location '/no/such/file', log_errors_into 'rejects');
CREATE FOREIGN TABLE failing (id int) SERVER scan_files OPTIONS (program 'exit 1');
EXPLAIN (COSTS off) SELECT * FROM missing WHERE id > 1 UNION ALL SELECT * FROM failing;
SELECT count(*) FROM audit_fdw.last_scan();

-- Estimates come from the size, then from ANALYZE, which logs nothing. They follow the file's growth.
SELECT estimate('TABLE t') BETWEEN 5000 AND 20000 AS plausible;
ANALYZE t;
SELECT estimate('TABLE t') AS all_rows, estimate('SELECT * FROM t WHERE flag = 1') AS flagged,
       (SELECT count(*) FROM rejects) AS logged;
CREATE FOREIGN TABLE quarter (id int, flag int) SERVER scan_files OPTIONS (location :'file', shard '1/4');
SELECT estimate('TABLE quarter') BETWEEN 1250 AND 5000 AS plausible;

-- A sample that is smaller than the table is spread over all of it.
SET default_statistics_target = 2;
ANALYZE t;
SELECT (histogram_bounds::text::int[])[2] BETWEEN 13500 AND 16500 AS median_is_central
FROM pg_stats WHERE schemaname = 'scan' AND attname = 'id';

-- EXPLAIN ANALYZE shows the totals.
SELECT key, value FROM jsonb_each(plan('SELECT * FROM t WHERE id > 19000', 'ANALYZE'))
WHERE key ~ '^(Rows|Lines|Bytes)' ORDER BY 1;
TRUNCATE rejects;

-- Nothing past the last row consumed is judged.
SELECT count(flag) FROM (SELECT flag FROM t LIMIT 9) s;
TABLE progress;
SELECT count(flag) FROM (SELECT flag FROM t LIMIT 10) s;
TABLE progress;
TRUNCATE rejects;
BEGIN;
DECLARE c CURSOR FOR SELECT * FROM t;
MOVE 17 IN c;
FETCH c;
CLOSE c;
COMMIT;
TABLE progress;
TRUNCATE rejects;
SET audit_fdw.data_audit = off;
SELECT * FROM t OFFSET 8 LIMIT 1;
SELECT * FROM t WHERE 1 / (10003 - id) >= 0 LIMIT 2;
SET audit_fdw.data_audit = on;

-- Rescans that go further and less far log each record once.
SELECT n, (SELECT t FROM t OFFSET n LIMIT 1) FROM unnest('{20,5,40,20}'::int[]) n;
TABLE progress;
TRUNCATE rejects;

\set append 'cat >> "' :file '"'
COPY (SELECT n, 1 FROM generate_series(20001, 30000) n) TO PROGRAM :'append' (FORMAT csv);
SELECT estimate('TABLE t') BETWEEN 16000 AND 20000 AS has_doubled;

SET client_min_messages = warning;
DROP SCHEMA scan CASCADE;
DROP SERVER scan_files;
