-- Who may add rejects, who may read them, and as whom the write runs.
CREATE ROLE regress_log_owner NOLOGIN IN ROLE pg_execute_server_program;
CREATE ROLE regress_log_keeper NOLOGIN;
CREATE ROLE regress_log_reader NOLOGIN;
CREATE SCHEMA error_rights;
GRANT ALL ON SCHEMA error_rights TO regress_log_owner, regress_log_keeper;
GRANT USAGE ON SCHEMA error_rights TO regress_log_reader;
SET search_path = error_rights;
CREATE SERVER error_rights_files FOREIGN DATA WRAPPER audit_fdw;
GRANT USAGE ON FOREIGN SERVER error_rights_files TO regress_log_owner;
SET audit_fdw.data_audit = on;
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never

SET ROLE regress_log_owner;
CREATE FOREIGN TABLE t (id int, pay text, cents int GENERATED ALWAYS AS (pay::int * 100) STORED)
  SERVER error_rights_files
  OPTIONS (program 'printf "1,10\n2,secret\nx,secret\n"', log_errors_into 'errors');
SELECT relowner::regrole, relacl FROM pg_class WHERE oid = 'errors'::regclass;

-- No grant gives nothing; SELECT logs rejects, and gives no access to them.
SET ROLE regress_log_reader;
SELECT id FROM t;
SET ROLE regress_log_owner;
SELECT count(*) FROM errors;
GRANT SELECT ON t TO regress_log_reader;
SET ROLE regress_log_reader;
SELECT id FROM t;
TABLE errors;
DELETE FROM errors;

-- Messages show only what the user may select: some columns, or nothing behind a view.
SET ROLE regress_log_owner;
SELECT raw__data FROM errors;
REVOKE SELECT ON t FROM regress_log_reader;
CREATE VIEW v AS SELECT id FROM t;
GRANT SELECT ON v TO regress_log_reader;
SET ROLE regress_log_reader;
TABLE v;
SET audit_fdw.data_audit = off;
TABLE v;
SET ROLE regress_log_owner;
GRANT SELECT (id, cents) ON t TO regress_log_reader;
SET ROLE regress_log_reader;
SELECT id FROM t;
SELECT cents FROM t;
SET audit_fdw.data_audit = on;

-- Nor do the error table's triggers tell, even when the reader's own process does the writing.
SET ROLE regress_log_owner;
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN RAISE WARNING '%', NEW.raw__data; RAISE '%', NEW.raw__data; END $$;
CREATE TRIGGER tell BEFORE INSERT ON errors FOR EACH ROW EXECUTE FUNCTION tell();
SET ROLE regress_log_reader;
SELECT count(id) FROM t;
BEGIN;
PREPARE takes_a_lock AS DELETE FROM errors;
SELECT count(id) FROM t;
ROLLBACK;
SET ROLE regress_log_owner;
DROP TRIGGER tell ON errors;

-- log_raw_data 'off' keeps values out of the error table and of messages, for the owner too.
TRUNCATE errors;
ALTER FOREIGN TABLE t OPTIONS (ADD log_raw_data 'off', ADD log_details 'on');
SELECT cents, id FROM t;
SELECT count(*) FROM t WHERE pay::int > 0;
SELECT error__msg, raw__data IS NULL, raw__bytes IS NULL FROM errors;
SET audit_fdw.data_audit = off;
SELECT id FROM t;
SET audit_fdw.data_audit = on;
ALTER FOREIGN TABLE t OPTIONS (DROP log_raw_data, DROP log_details);

-- Another's table takes INSERT, and DELETE to overwrite; both are checked again at each write.
RESET ROLE;
CREATE TABLE theirs (LIKE errors, writer name DEFAULT current_user);
ALTER TABLE theirs OWNER TO regress_log_keeper;
SET ROLE regress_log_owner;
ALTER FOREIGN TABLE t OPTIONS (SET log_errors_into 'theirs');
ALTER FOREIGN TABLE t OPTIONS (SET log_errors_into 'pg_catalog.pg_authid');
ALTER FOREIGN TABLE t OPTIONS (SET log_errors_into 'information_schema.errors');
SET check_function_bodies = off;
ALTER FOREIGN TABLE t OPTIONS (SET log_errors_into 'theirs');
SELECT count(id) FROM t;
SET ROLE regress_log_keeper;
GRANT INSERT ON theirs TO regress_log_owner;
SET ROLE regress_log_owner;
SELECT count(id) FROM t;
ALTER FOREIGN TABLE t OPTIONS (ADD overwrite 'on');
SELECT count(id) FROM t;
SELECT count(*) FROM t;
ALTER FOREIGN TABLE t OPTIONS (DROP overwrite);
RESET check_function_bodies;
SET ROLE regress_log_keeper;
ALTER TABLE theirs ENABLE ROW LEVEL SECURITY;
RESET ROLE;
SELECT count(id) FROM t;
ALTER TABLE theirs DISABLE ROW LEVEL SECURITY;
SELECT writer, raw__data FROM theirs;

-- The table's code runs as its owner and no one else, though a superuser is reading.
SET ROLE regress_log_keeper;
CREATE TABLE witness (who name, path text);
CREATE FUNCTION testify() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO error_rights.witness VALUES (current_user, current_setting('search_path'));
  PERFORM set_config('search_path', 'planted', false);
  RETURN NULL;
END $$;
CREATE CONSTRAINT TRIGGER testify AFTER INSERT ON theirs INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION testify();
RESET ROLE;
SELECT count(id) FROM t;
BEGIN;
LOCK theirs;
SELECT count(id) FROM t;
ROLLBACK;
BEGIN;
LOCK theirs;
SET CONSTRAINTS ALL IMMEDIATE;
SELECT count(id) FROM t;
COMMIT;
SHOW search_path;
TABLE witness;
CREATE OR REPLACE FUNCTION testify() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN RESET ROLE; RETURN NULL; END $$;
SELECT count(id) FROM t;
CREATE OR REPLACE FUNCTION testify() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN RESET SESSION AUTHORIZATION; RETURN NULL; END $$;
SELECT count(id) FROM t;
DROP TRIGGER testify ON theirs;

-- Nor can others plant code there: by a trigger, its condition, a foreign key or a partition.
GRANT ALL ON theirs TO regress_log_owner;
ALTER TABLE theirs ADD id serial UNIQUE;
SET ROLE regress_log_owner;
CREATE TRIGGER planted BEFORE INSERT ON theirs FOR EACH ROW EXECUTE FUNCTION tell();
SELECT count(id) FROM t;
CREATE OR REPLACE TRIGGER planted AFTER INSERT ON theirs
  WHEN (query_to_xml('TABLE error_rights.witness', true, true, '') IS NULL)
  EXECUTE FUNCTION testify();
SELECT count(id) FROM t;
RESET ROLE;
DROP TRIGGER planted ON theirs;
SET ROLE regress_log_owner;
CREATE TABLE hanger_on (id int REFERENCES theirs (id) ON DELETE CASCADE);
SELECT count(id) FROM t;
ALTER FOREIGN TABLE t OPTIONS (ADD overwrite 'on');
SELECT count(id) FROM t;
RESET ROLE;
CREATE TABLE parted (LIKE errors) PARTITION BY LIST (raw__data);
CREATE TABLE part PARTITION OF parted DEFAULT;
ALTER TABLE part OWNER TO regress_log_owner;
GRANT INSERT, DELETE ON parted TO regress_log_owner;
ALTER FOREIGN TABLE t OPTIONS (SET log_errors_into 'parted');
SELECT count(id) FROM t;

SET client_min_messages = warning;
DROP SCHEMA error_rights CASCADE;
DROP SERVER error_rights_files;
DROP ROLE regress_log_owner, regress_log_keeper, regress_log_reader;
