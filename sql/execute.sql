-- Inceptor's and GaussDB's statements, run against real files.
\getenv builddir PG_ABS_BUILDDIR
\set file :builddir '/results/execute.txt'
\set SHOW_CONTEXT never
CREATE SCHEMA run;
SET search_path = run;
CREATE SERVER run_files FOREIGN DATA WRAPPER audit_fdw;
COPY (SELECT n || ',' || CASE n WHEN 1 THEN 'x' WHEN 10 THEN '200' WHEN 11 THEN '1,2' ELSE '30' END
      FROM generate_series(1, 11) n) TO :'file';

-- Inceptor's limit stops the reading, and keeps the rows so far.
CALL audit_fdw.execute(format($$
  CREATE EXTERNAL TABLE employee (id INT NOT NULL, age TINYINT)
    ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION %L
    LOG ERRORS INTO employee_errors OVERWRITE SEGMENT REJECT LIMIT 2 ROWS;
  SET inceptor.data.audit = true$$, :'file'), 'run_files');
SET client_min_messages = error;
SELECT count(age) FROM employee;
SELECT raw__data FROM employee_errors ORDER BY error__block__offset;
SELECT error_table_setting FROM audit_fdw.tables WHERE table_name = 'run.employee';
CALL audit_fdw.execute('ALTER TABLE employee SET ERRORS LOG OFF');
SELECT count(*), count(age) FROM employee;

-- GaussDB's limit is an error. The error table survives even a first load in a transaction block.
CREATE TABLE people (id int, age smallint);
BEGIN;
CALL audit_fdw.execute(format($$COPY people FROM %L LOG ERRORS REJECT LIMIT '1' CSV$$, :'file'), 'run_files');
ROLLBACK;
SELECT count(*) FROM people;
SELECT error__line, error__kind, raw__data FROM people_error_table ORDER BY 1;

-- Raw data is kept only with DATA, and a corrected record is no reject.
TRUNCATE people_error_table;
CALL audit_fdw.execute(format($$COPY people FROM %L LOG ERRORS DATA REJECT LIMIT '1' CSV IGNORE_EXTRA_DATA$$, :'file'),
                       'run_files');
SELECT count(*) FROM people;
SELECT error__line, error__kind, raw__data FROM people_error_table ORDER BY 1;
SELECT table_name FROM audit_fdw.tables WHERE table_name LIKE 'run.%';

DROP SCHEMA run CASCADE;
DROP SERVER run_files;
