
-- Loads

CREATE TABLE audit_fdw.loaded_files (
	target regclass NOT NULL,
	file_name text NOT NULL,
	file_size bigint NOT NULL,
	file_modified timestamptz,
	shard integer NOT NULL,
	shards integer NOT NULL,
	source text NOT NULL,
	load_time timestamptz NOT NULL,
	loaded_by text NOT NULL,
	rows_read bigint NOT NULL,
	rows_loaded bigint NOT NULL,
	rows_rejected bigint NOT NULL,
	rows_corrected bigint NOT NULL,
	delimiter text NOT NULL,
	header text,
	marked_utf8 boolean NOT NULL
);
-- A hash index, since a path can be too long for a B-tree.
CREATE INDEX ON audit_fdw.loaded_files USING hash (file_name);
-- So that forget() works under a publication of all tables.
ALTER TABLE audit_fdw.loaded_files REPLICA IDENTITY FULL;
COMMENT ON TABLE audit_fdw.loaded_files IS 'what the view audit_fdw.load_history shows, and how replay() is to read each file''s records';
SELECT pg_catalog.pg_extension_config_dump('audit_fdw.loaded_files',
	$$WHERE target::oid IN (SELECT oid FROM pg_catalog.pg_class WHERE relpersistence <> 't')$$);

CREATE VIEW audit_fdw.load_history WITH (security_barrier) AS
	SELECT target, source, file_name, file_size, file_modified,
		CASE WHEN shards > 1 THEN shard || '/' || shards END AS shard,
		load_time, loaded_by, rows_read, rows_loaded, rows_rejected, rows_corrected
	FROM audit_fdw.loaded_files
	WHERE pg_catalog.has_table_privilege(target, 'SELECT')
		AND EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid = target);
COMMENT ON VIEW audit_fdw.load_history IS 'a row per loaded file, for the targets that the current user may read';
GRANT SELECT ON audit_fdw.load_history TO PUBLIC;

CREATE FUNCTION audit_fdw.load(source regclass, target regclass, once boolean DEFAULT false,
		OUT rows_read bigint, OUT rows_loaded bigint, OUT rows_rejected bigint,
		OUT rows_corrected bigint, OUT files_loaded bigint, OUT files_skipped bigint,
		OUT files_failed bigint, OUT duration interval)
	AS 'MODULE_PATHNAME', 'audit_fdw_load' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.load(regclass, regclass, boolean) IS 'inserts an audit_fdw table''s rows into a table, and logs those that either refuses';

CREATE FUNCTION audit_fdw.forget(target regclass, file_name text) RETURNS boolean
	AS 'MODULE_PATHNAME', 'audit_fdw_forget' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.forget(regclass, text) IS 'removes a file from the load history, so that it can be loaded again';

CREATE FUNCTION audit_fdw.replay(source regclass, target regclass,
		OUT rows_loaded bigint, OUT rows_remaining bigint)
	AS 'MODULE_PATHNAME', 'audit_fdw_replay' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.replay(regclass, regclass) IS 'loads and deletes the rejects of earlier loads that now pass';
