CREATE EXTENSION audit_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER audit_fdw;
CREATE FOREIGN TABLE employee (id int NOT NULL, name text, age smallint, degree text, onboard int)
  SERVER files
  OPTIONS (location :'location', log_errors_into 'employee_error_table', reject_limit '5 rows');

-- By default a dirty record is an error: nothing is dropped or nulled unasked.
\set ON_ERROR_STOP off
SELECT * FROM employee;
\set ON_ERROR_STOP on

-- With auditing on, the clean rows come back ...
SET audit_fdw.data_audit = on;
SELECT * FROM employee;

-- ... and the dirty ones are in the error table, an ordinary table that was created for you.
SELECT error__block__offset, error__msg, raw__data FROM employee_error_table ORDER BY 1;

-- Every record is accounted for.
SELECT rows_read, rows_valid, rows_rejected, rejects_by_kind FROM audit_fdw.last_scan();
