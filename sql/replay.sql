-- replay(): rejects of committed loads are read again, with their file's header and delimiter.
CREATE SCHEMA replay;
SET search_path = replay;
SET client_min_messages = warning;
CREATE SERVER replay_files FOREIGN DATA WRAPPER audit_fdw;

CREATE FOREIGN TABLE parts_in (id int, name text, price numeric, maker int, line bigint OPTIONS (metadata 'line'))
  SERVER replay_files OPTIONS (log_errors_into 'rejects', log_details 'on', max_record_size '40',
    program $$printf '%b\n' 'Maker;Name;ID;Price' '1;bolt;1;2' '1;nut;2;2,5' '2;cog;3;4' '1;gear;x;5' \
      '1;caf\0351;5;6' '1;"pin;6;7' '1;"a";7;8' '1;this name is much too long for a record;8;9' \
      '1;"two "and' '1;half";9;1' '1;rod;1;1'$$);
CREATE TABLE makers (id int PRIMARY KEY);
INSERT INTO makers VALUES (1);
CREATE TABLE parts (id int PRIMARY KEY, name text, price numeric, maker int REFERENCES makers, line bigint);
CREATE VIEW refused AS SELECT error__line, error__kind, error__column, raw__data FROM rejects ORDER BY 1;

SELECT rows_loaded, rows_rejected FROM audit_fdw.load('parts_in', 'parts');
SELECT * FROM refused;

-- Nothing has changed, so nothing passes: not even the tail of the broken record.
SELECT * FROM audit_fdw.replay('parts_in', 'parts');

-- Mend the options, the referenced table and the raw data.
ALTER FOREIGN TABLE parts_in OPTIONS (ADD decimal_separator ',', ADD encoding 'LATIN1');
INSERT INTO makers VALUES (2);
UPDATE rejects SET raw__data = '1;géar;4;5' WHERE error__line = 5;
UPDATE rejects SET raw__data = '1;pin;6;seven' WHERE error__line = 7;
UPDATE rejects SET raw__data = E'1;a;10;1\n1;b;11;1' WHERE error__line = 10;
UPDATE rejects SET raw__data = '' WHERE error__line = 12;
BEGIN;
SELECT * FROM audit_fdw.replay('parts_in', 'parts');
ROLLBACK;
SELECT * FROM audit_fdw.replay('parts_in', 'parts');
SELECT * FROM parts ORDER BY id;
SELECT error__kind, error__column, error__msg FROM rejects ORDER BY error__line;

-- Rejects of queries, of loads that were rolled back, and of loads into other tables are left alone.
TRUNCATE rejects, parts;
ALTER FOREIGN TABLE parts_in OPTIONS (DROP decimal_separator);
CREATE TABLE other_parts (LIKE parts);
SET audit_fdw.data_audit = on;
DO $$
BEGIN
  PERFORM price FROM parts_in;
  PERFORM audit_fdw.load('parts_in', 'other_parts');
END $$;
BEGIN;
SELECT rows_loaded FROM audit_fdw.load('parts_in', 'parts');
ROLLBACK;
ALTER FOREIGN TABLE parts_in OPTIONS (ADD decimal_separator ',');
SELECT count(*) FROM rejects WHERE error__line = 3;
SELECT * FROM audit_fdw.replay('parts_in', 'parts');
SELECT rows_loaded FROM audit_fdw.replay('parts_in', 'other_parts');
SELECT rows_loaded FROM audit_fdw.replay('parts_in', 'other_parts');
SELECT count(*) FROM rejects WHERE error__line = 3;

-- More rejects than a batch holds, each of which waits for the next.
CREATE FOREIGN TABLE chain_in (id int, next int) SERVER replay_files
  OPTIONS (log_errors_into 'chain_rejects', log_details 'on', initial_reject_limit '0',
           program $$seq 1200 | awk '{ print $1 "," $1 + 1 }'$$);
CREATE TABLE chain (id int PRIMARY KEY, next int REFERENCES chain);
SELECT rows_loaded, rows_rejected FROM audit_fdw.load('chain_in', 'chain');
INSERT INTO chain VALUES (1201, NULL);
SELECT * FROM audit_fdw.replay('chain_in', 'chain');
SELECT count(*) FROM chain_rejects;

-- It needs the detail columns, and the caller's own rights on the error table.
CREATE FOREIGN TABLE plain (id int) SERVER replay_files OPTIONS (program 'true', log_errors_into 'plain_rejects');
SELECT * FROM audit_fdw.replay('plain', 'makers');
CREATE ROLE regress_replayer;
GRANT USAGE ON SCHEMA replay TO regress_replayer;
GRANT SELECT ON parts_in TO regress_replayer;
GRANT INSERT ON other_parts TO regress_replayer;
SET ROLE regress_replayer;
\set VERBOSITY terse
SELECT * FROM audit_fdw.replay('parts_in', 'other_parts');
RESET ROLE;

DROP SCHEMA replay CASCADE;
DROP SERVER replay_files;
DROP ROLE regress_replayer;
