-- A parallel scan in the plans that PostgreSQL builds around it.
\getenv builddir PG_ABS_BUILDDIR
\set folder :builddir '/results/parallel_plans_'
CREATE SCHEMA parallel_plans;
SET search_path = parallel_plans;
CREATE SERVER plans_files FOREIGN DATA WRAPPER audit_fdw OPTIONS (errors_log 'always', log_details 'on');

-- A plan's nodes and workers, without paths or costs.
CREATE FUNCTION nodes(query text, run boolean DEFAULT false) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  line text;
BEGIN
  FOR line IN EXECUTE format('EXPLAIN (ANALYZE %s, COSTS off, TIMING off, SUMMARY off) %s', run::text, query) LOOP
    IF line !~ ':' OR line ~ 'Workers|Aggregates|Rows (Read|Rejected)' THEN
      RETURN NEXT regexp_replace(line, ' \(actual.*', '');
    END IF;
  END LOOP;
END $$;

-- With default costs, the planner picks workers for a file of 24 MB, and none for a small one.
\set large :folder 'large.csv'
\set small :folder 'small.csv'
COPY (SELECT n, n % 10, 'some thirty bytes of text here' FROM generate_series(1, 600000) n) TO :'large' (FORMAT csv);
COPY (SELECT n, CASE WHEN n % 100 = 0 THEN 'bad' ELSE (n % 10)::text END FROM generate_series(1, 1000) n)
  TO :'small' (FORMAT csv);
CREATE FOREIGN TABLE large (id int, kind int, note text) SERVER plans_files OPTIONS (location :'large');
CREATE FOREIGN TABLE small (id int, kind int) SERVER plans_files
  OPTIONS (location :'small', log_errors_into 'rejects', overwrite 'on');
SELECT nodes('SELECT count(*), sum(id) FROM large');
SELECT nodes('SELECT kind, avg(id) FROM large GROUP BY kind');
SELECT nodes('CREATE TABLE few AS SELECT * FROM large WHERE id = 7', run => true);
TABLE few;
SELECT nodes('SELECT count(*), sum(id) FROM small');

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
SET audit_fdw.block_size = 256;
-- With overwrite, it shows the last statement's rejects.
CREATE VIEW logged AS SELECT count(*) AS rejects, count(DISTINCT error__line) AS lines FROM rejects;

-- CREATE TABLE AS
SELECT nodes('CREATE TABLE copy AS SELECT * FROM small', run => true);
SELECT count(*), sum(id), sum(kind) FROM copy;
TABLE logged;

-- No worker is to be had.
SET max_parallel_workers = 0;
SELECT nodes('SELECT * FROM small', run => true);
SELECT count(*), sum(id), sum(kind) FROM small;
RESET max_parallel_workers;
TABLE logged;

-- A hash join, and a self-join, which logs each record once.
SET enable_mergejoin = off;
SET enable_nestloop = off;
ALTER TABLE copy SET (parallel_workers = 2);
ANALYZE copy;
\set query 'SELECT count(*), sum(small.kind) FROM small JOIN copy USING (id)'
SELECT nodes(:'query');
:query;
\set query 'SELECT count(*), sum(a.kind), sum(b.kind) FROM small a JOIN small b USING (id)'
SELECT nodes(:'query', run => true);
:query;
TABLE logged;
SET parallel_leader_participation = on;
:query;
TABLE logged;
RESET enable_nestloop;

-- A Gather that is scanned three times, to the end and not.
SET enable_hashjoin = off;
SET enable_material = off;
\set query 'SELECT * FROM (SELECT count(kind), sum(id) FROM small) s RIGHT JOIN (VALUES (1), (2), (3)) v ON true'
SELECT nodes(:'query', run => true);
:query;
TABLE logged;
SET client_min_messages = warning;
TRUNCATE rejects;
\set query 'SELECT count(kind) FROM (SELECT kind FROM small LIMIT 500) s RIGHT JOIN (VALUES (1), (2), (3)) v ON true'
SELECT nodes(:'query');
:query;
SELECT rejects = lines AND lines >= 4 AS once_each FROM logged;
RESET client_min_messages;
RESET enable_hashjoin;
RESET enable_material;

-- A parallel scan of a file that has become clean removes the earlier rejects.
COPY copy TO :'small' (FORMAT csv);
SELECT count(kind) FROM small;
TABLE logged;

-- Partitions, one of them a single compressed file. A record outside its bound is a reject.
\set low :folder 'low.csv'
\set high :folder 'high.csv.gz'
\set compress 'gzip > "' :high '"'
COPY (SELECT generate_series(1, 501)) TO :'low';
COPY (SELECT generate_series(499, 1000)) TO PROGRAM :'compress';
CREATE TABLE whole (id int) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE low PARTITION OF whole FOR VALUES FROM (1) TO (501) SERVER plans_files
  OPTIONS (location :'low', log_errors_into 'whole_rejects');
CREATE FOREIGN TABLE high PARTITION OF whole FOR VALUES FROM (501) TO (1001) SERVER plans_files
  OPTIONS (location :'high', log_errors_into 'whole_rejects');
SELECT nodes('SELECT count(*), sum(id) FROM whole');
SELECT count(*), sum(id) FROM whole;
SELECT real__table__name, error__line, raw__data FROM whole_rejects ORDER BY 1, 2;

-- Workers would evaluate a table's constraints, so these must be parallel safe.
CREATE FUNCTION is_fine(int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN true; END';
CREATE DOMAIN fine AS int CHECK (is_fine(VALUE));
CREATE FOREIGN TABLE by_check (id int CHECK (is_fine(id))) SERVER plans_files OPTIONS (location :'low');
CREATE FOREIGN TABLE by_domain (id fine) SERVER plans_files OPTIONS (location :'low');
SELECT nodes('TABLE by_check') UNION ALL SELECT nodes('TABLE by_domain');
ALTER FUNCTION is_fine PARALLEL SAFE;
SELECT nodes('TABLE by_check') UNION ALL SELECT nodes('TABLE by_domain');
SELECT count(id) FROM by_check UNION ALL SELECT count(id) FROM by_domain;

SET client_min_messages = warning;
DROP SCHEMA parallel_plans CASCADE;
DROP SERVER plans_files;
