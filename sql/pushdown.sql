-- Aggregates that the scan computes give the answers, rejects and errors of those that it doesn't.
\getenv builddir PG_ABS_BUILDDIR
\set folder :builddir '/results/pushdown_'
CREATE SCHEMA pushdown;
SET search_path = pushdown;
SET client_min_messages = warning;
CREATE SERVER pushdown_files FOREIGN DATA WRAPPER audit_fdw;
SET audit_fdw.data_audit = on;
SET audit_fdw.block_size = 64;

CREATE FUNCTION plan(query text, options text DEFAULT '') RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  line text;
BEGIN
  FOR line IN EXECUTE format('EXPLAIN (COSTS off %s) %s', options, query) LOOP
    IF line !~ 'Location' THEN
      RETURN NEXT line;
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION outcome(query text, pushdown boolean, OUT answer text, OUT rejects text) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('audit_fdw.aggregate_pushdown', pushdown::text, true);
  BEGIN
    EXECUTE format('SELECT string_agg(q::text, '' '') FROM (%s) q', query) INTO answer;
  EXCEPTION WHEN OTHERS THEN
    answer := SQLERRM;
  END;
  SELECT string_agg(format('%s of %s, %s', rows_rejected, rows_read, rejects_by_column), ' ') INTO rejects
  FROM audit_fdw.last_scan();
END $$;

CREATE FUNCTION compare(query text, OUT pushed boolean, OUT same boolean, OUT answer text, OUT rejects text)
LANGUAGE plpgsql AS $$
BEGIN
  SELECT * INTO answer, rejects FROM outcome(query, true);
  pushed := EXISTS (SELECT FROM plan(query) WHERE plan ~ 'computed in the scan');
  same := (answer, rejects) IS NOT DISTINCT FROM (SELECT o FROM outcome(query, false) o);
  PERFORM set_config('audit_fdw.aggregate_pushdown', 'on', true);
END $$;

-- Every built-in aggregate of one argument, over every type that it takes.
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE samples (type text, samples text[]);
INSERT INTO samples VALUES
  ('int2', '{3,-7,32767}'), ('int4', '{6,-7,2147483647}'), ('int8', '{5,-9223372036854775807,12}'),
  ('float4', '{0.1,-0,1e30}'), ('float8', '{0.1,-1e300,3}'), ('numeric', '{1.0,1.00,NaN,-5}'),
  ('money', '{1.50,-2,7}'), ('oid', '{1,4294967295,7}'), ('bool', '{t,f,t}'),
  ('text', '{pear,Apple,é}'), ('varchar(5)', '{pear,Apple,a}'), ('char(5)', '{pear,a,b}'), ('name', '{b,a}'),
  ('bytea', '{ab,c,abc}'), ('bit(3)', '{101,110,001}'), ('varbit', '{101,11}'),
  ('date', '{2020-01-02,infinity,1999-12-31}'), ('time', '{12:00,01:30}'), ('timetz', '{12:00+02,11:00+00}'),
  ('timestamp', '{2020-01-02 03:04,1999-12-31}'), ('timestamptz', '{2020-01-02 03:04+05,1999-12-31}'),
  ('interval', '{1 day,24 hours,-3 months}'), ('inet', '{10.0.0.1,::1}'), ('cidr', '{10.0.0.0/8,10.1.0.0/16}'),
  ('pg_lsn', '{0/10,A/0}'), ('tid', '{"(1,2)","(0,9)"}'), ('xid8', '{9,3}'), ('int4[]', '{"{1,2}","{0}"}'),
  ('int4range', '{"[1,5)","[3,9)"}'), ('mood', '{glad,sad}'), ('positive', '{4,-1,2}');
SELECT format('COPY (SELECT %s FROM generate_series(0, 29) n) TO %L (FORMAT csv)',
              string_agg(format('(%L::text[] || ''{NULL,?}'')[1 + n %% %s]', samples, cardinality(samples) + 2), ', '),
              :'folder' || 'types.csv') AS write_file,
       format('CREATE FOREIGN TABLE types (%s) SERVER pushdown_files OPTIONS (location %L)',
              string_agg(format('%I %1$s', type), ', '), :'folder' || 'types.csv') AS create_table
FROM samples \gset
:write_file;
:create_table;

CREATE FUNCTION is_valid(query text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN EXISTS (SELECT FROM plan(query));
EXCEPTION WHEN undefined_function OR ambiguous_function THEN
  RETURN false;
END $$;
CREATE VIEW plain AS
  SELECT aggfnoid, proname, proargtypes[0] AS argument, typtype = 'p' AS is_polymorphic
  FROM pg_aggregate JOIN pg_proc ON pg_proc.oid = aggfnoid JOIN pg_type ON pg_type.oid = aggtranstype
  WHERE pronamespace = 'pg_catalog'::regnamespace AND pronargs = 1 AND aggkind = 'n' AND proname <> 'xmlagg'
    AND (proname = 'count' OR aggfinalfn = 0
         OR proargtypes[0] IN (SELECT oid FROM pg_type WHERE typcategory = 'N'));
CREATE TABLE calls AS
  SELECT * FROM (SELECT DISTINCT proname, type, format('SELECT %I(%I) FROM types', proname::text COLLATE "default", type) AS query
                 FROM plain, samples OFFSET 0) c
  WHERE is_valid(query);
CREATE TABLE compared AS SELECT * FROM calls, compare(query);
SELECT query, answer FROM compared WHERE NOT same;
SELECT proname, count(*) FILTER (WHERE pushed) > 0 AS pushed FROM compared
  WHERE proname <> 'any_value' GROUP BY 1 ORDER BY 1;
-- None that the scan could take has been left out.
SELECT aggfnoid::regprocedure AS untested FROM plain
  WHERE NOT is_polymorphic AND plain.proname <> 'count'
    AND NOT EXISTS (SELECT FROM compared c WHERE pushed AND c.proname = plain.proname AND type::regtype = argument);

-- Partial aggregates, in workers. The sum of floats depends on their order.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
SELECT plan('SELECT count(*), max(text) FROM types WHERE int4 > 0', ', VERBOSE');
SELECT 'SELECT ' || string_agg(format('%I(%I)', proname, type), ', ') || ' FROM types' AS query FROM compared
  WHERE pushed AND type IN ('int2', 'int4', 'int8', 'numeric', 'bool', 'money', 'text', 'char(5)', 'name') \gset
SELECT pushed, same FROM compare(:'query');
RESET parallel_setup_cost;
RESET parallel_tuple_cost;
RESET min_parallel_table_scan_size;

-- Queries of many shapes
\set file :folder 'numbers.csv'
COPY (SELECT n, CASE WHEN n % 10 = 0 THEN 'bad' WHEN n % 7 > 0 THEN (n % 7)::text END,
             CASE n WHEN 33 THEN 'x' ELSE n::text END, CASE WHEN n > 23 THEN 1e308::float8 END
      FROM generate_series(1, 50) n) TO :'file' (FORMAT csv);
CREATE FOREIGN TABLE t (id int, small int, code text, huge float8) SERVER pushdown_files OPTIONS (location :'file');
CREATE FOREIGN TABLE limited (id int, small int, code text, huge float8) SERVER pushdown_files
  OPTIONS (location :'file', reject_limit '2');
CREATE FOREIGN TABLE stopped (id int, small int, code text, huge float8) SERVER pushdown_files
  OPTIONS (location :'file', reject_limit '2', on_reject_limit 'stop');
CREATE FOREIGN TABLE parent (id int, small int, code text, huge float8) SERVER pushdown_files OPTIONS (location :'file');
CREATE TABLE child () INHERITS (parent);
INSERT INTO child VALUES (99, 99);
CREATE VIEW odd AS SELECT id AS number, small FROM t WHERE id % 2 = 1;
CREATE FUNCTION is_even(int) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1 % 2 = 0; END';
CREATE TABLE queries (number serial, query text);
INSERT INTO queries (query) VALUES
  ('SELECT count(*), count(small), min(id), max(code COLLATE "C") FROM t'),
  ('SELECT count(*) FROM t'),
  ('SELECT sum(small) + 1, sum(small), 7 FROM t WHERE id > 25'),
  ('SELECT count(*), sum(id), min(code) FROM t WHERE id < 0'),
  ('SELECT count(*) FROM t WHERE code::int > 30'),
  ('SELECT count(small) FROM t WHERE 1 / (id - 25) = 0'),
  ('SELECT count(small), sum(huge) FROM t'),
  ('SELECT sum(small) FROM limited'),
  ('SELECT sum(small) FROM stopped'),
  ('SELECT max(number), count(small) FROM odd'),
  ('SELECT sum(id), rank() OVER (ORDER BY sum(id)) FROM t'),
  ('SELECT (SELECT max(t.small) + one FROM (VALUES (1), (1)) v(one) LIMIT 1) FROM t'),
  ('SELECT id FROM t WHERE id = (SELECT max(small) FROM t)'),
  ('SELECT (SELECT max(code) || n FROM t) FROM generate_series(1, 3) n'),
  ('SELECT (SELECT max(id) FROM t WHERE small = n) FROM generate_series(1, 3) n'),
  ('SELECT (SELECT min(n) FROM t LIMIT 1) FROM generate_series(1, 3) n'),
  ('SELECT count(*) FROM t WHERE id > (SELECT 40)'),
  ('SELECT count(small) FROM t WHERE is_even(id)'),
  ('SELECT count(*) FROM t HAVING max(small) > 1'),
  ('SELECT count(DISTINCT small), count(t) FROM t'),
  ('SELECT max(small) FROM parent'),
  ('SELECT max(small) FROM ONLY parent');
SET client_min_messages = error;
SELECT number, c.* FROM queries, compare(query) c ORDER BY number;
SET audit_fdw.data_audit = off;
SELECT number, c.* FROM queries, compare(query) c WHERE NOT same OR number IN (1, 5) ORDER BY number;
SET audit_fdw.strict_evaluate = off;
SELECT number, c.* FROM queries, compare(query) c WHERE NOT same OR number IN (1, 5) ORDER BY number;
SET audit_fdw.data_audit = on;

-- Parameters
SET plan_cache_mode = force_generic_plan;
PREPARE above(int) AS SELECT count(small), min(id) FROM t WHERE id > $1;
SELECT plan('EXECUTE above(0)', ', VERBOSE');
EXECUTE above(10);
EXECUTE above(48);
EXECUTE above(NULL);

-- Rights on columns, through views, and on the aggregate
CREATE ROLE regress_pushdown;
GRANT USAGE ON SCHEMA pushdown TO regress_pushdown;
GRANT SELECT (id) ON t TO regress_pushdown;
GRANT SELECT ON odd TO regress_pushdown;
BEGIN;
REVOKE EXECUTE ON FUNCTION min(int) FROM PUBLIC;
SET ROLE regress_pushdown;
SELECT max(id) FROM t;
SELECT max(small) FROM odd;
SAVEPOINT allowed;
SELECT max(small) FROM t;
ROLLBACK TO allowed;
SELECT min(id) FROM t;
ROLLBACK;

DROP SCHEMA pushdown CASCADE;
DROP SERVER pushdown_files;
DROP ROLE regress_pushdown;
