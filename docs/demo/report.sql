-- A quality report on the file :location, which is the server's copy of the user's :original.
CREATE EXTENSION audit_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER audit_fdw;

SELECT audit_fdw.infer(:'location', 'my_file') AS statement \gset
SELECT :'statement' \gexec

CREATE TABLE rejects AS SELECT * FROM audit_fdw.validate('my_file');

\pset footer off
\pset title 'Records'
SELECT sum(rows_read) AS read, sum(rows_valid) AS valid, sum(rows_rejected) AS rejected,
       sum(lines_skipped) AS "lines skipped"
  FROM audit_fdw.last_scan();

SELECT EXISTS (SELECT FROM rejects) AS dirty \gset
\if :dirty
\pset title 'Rejects by column and kind'
SELECT error__column AS "column", error__kind AS kind, count(*) AS rejects
  FROM rejects GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2;

\pset title 'The first three of each'
SELECT error__msg AS message, left(raw__data, 60) AS "start of the record"
  FROM (SELECT *, row_number() OVER (PARTITION BY error__column, error__kind
                                     ORDER BY error__file__name, error__line) AS nth
          FROM rejects) AS numbered
 WHERE nth <= 3 ORDER BY error__file__name, error__line;
\endif

SELECT replace(:'statement', quote_literal(:'location'), quote_literal(:'original')) AS shown \gset
\echo 'The statement that reads it:\n'
\echo :shown
