-- Each kind of dirty record, and which records and columns are judged.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TYPE colour AS ENUM ('red', 'green');

SELECT read('1,a\n2,b,c\n3\n4,"d"x\n5,\377\n6,\000\nx,g\n,h\n9,bad\n10,' || repeat('j', 99) || '\n11,k\n12,"l\n',
  $$id int NOT NULL, v text CHECK (v <> 'bad')$$, $$max_record_size '64B'$$);
SELECT error__line, error__column, error__sqlstate FROM rejects ORDER BY 1;
SELECT rows_read, rows_valid, rows_rejected, bytes_read, rejects_by_kind, rejects_by_column
  FROM audit_fdw.last_scan();

-- Any type, with its typmod and its domain's constraints
SELECT cast_to('varchar(3)', '', 'abc', 'abcd', 'äöü', 'abc  ');
SELECT cast_to('numeric(4,2)', '', '12.345', '123.4');
SELECT cast_to('smallint', '', '32767', '32768');
SELECT cast_to('positive', '', '1', '0', 'x');
SELECT cast_to('colour', '', 'red', 'blue');
SELECT cast_to('int[]', '', '{1,2}', '{1,x}');
SELECT cast_to('jsonb', '', '{"a": 1}', '{');
SELECT cast_to('inet', '', '10.0.0.1', '10.0.0.256');

-- One reject per record, for its first fault in the file's order
SELECT read('b,a\nx,y\nx,y,z\n', 'a int, b int');

-- Only the start of an overlong record is logged.
SELECT read('1,' || repeat('x', 5000) || '\n2,y\n', 'a int, b text', $$max_record_size '2kB'$$);
SELECT length(raw__data) FROM rejects;

-- Only used columns are checked; field count and quoting always are.
SET audit_fdw.data_audit = on;
CALL put('f', '1,10,5\n2,x,5\n3,30,99\n4,40\n5,"5"0,5\n');
CALL define('f', 'id int, age int, grade int, CHECK (grade < age)', $$log_errors_into 'rejects'$$);
SELECT count(*) FROM t;
SELECT count(id) FROM t;
SELECT count(age) FROM t;
SELECT id FROM t WHERE grade > 0;
SELECT count(t) FROM t;
ALTER FOREIGN TABLE t OPTIONS (audit_columns 'all');
SELECT count(*) FROM t;

-- A statement logs a record once, however often it scans the table.
TRUNCATE rejects;
SELECT count(*) FROM t AS a, t AS b, LATERAL (SELECT id FROM t WHERE id >= a.id OFFSET 0) AS c;
SELECT count(*) FROM rejects;

-- Each query in a function is a statement of its own.
TRUNCATE rejects;
DO $$ BEGIN PERFORM count(*) FROM t; PERFORM count(*) FROM t; END $$;
SELECT count(*) FROM rejects;

-- Records past the last one consumed are not judged.  EXPLAIN and ANALYZE log nothing.
TRUNCATE rejects;
SELECT id FROM t LIMIT 1;
TABLE counts;
BEGIN;
DECLARE first CURSOR FOR SELECT id FROM t;
FETCH first;
COMMIT;
ANALYZE t;
SELECT reltuples FROM pg_class WHERE oid = 't'::regclass;
SELECT count(*) FROM rejects;
CALL define('absent', 'id int');
SELECT try('EXPLAIN TABLE t');

-- A condition that fails to convert a value rejects the record, but only under the master switch.
CALL put('f', '1\nx\n3\n');
CALL define('f', 'v text', $$log_errors_into 'rejects', log_details 'on'$$);
SELECT v FROM t WHERE v::int > 1;
SELECT error__kind, error__sqlstate, raw__data FROM rejects;
RESET audit_fdw.data_audit;
SELECT v FROM t WHERE v::int > 1;

-- CHECK follows notnull_audit.
ALTER FOREIGN TABLE t ADD CHECK (v <> 'x');
TABLE t;
SET audit_fdw.notnull_audit = off;
TABLE t;

-- With log_raw_data off, no value of the file shows, in a reject or in an error.
SELECT read('1,secret,\n2,1.5,\n3,,03/04/2020\n4,\377,\n', 'a int, b numeric, c date',
  $$log_raw_data 'off', decimal_separator ','$$);
SELECT count(*), count(raw__data), count(raw__bytes) FROM rejects;
TABLE t;
SELECT read('b,a,secret\n', 'a int, b int, c int', $$log_raw_data 'off'$$);

\i :srcdir/sql/include/end.sql
