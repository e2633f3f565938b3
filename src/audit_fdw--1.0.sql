\echo Use "CREATE EXTENSION audit_fdw" to load this file. \quit

CREATE SCHEMA audit_fdw;
GRANT USAGE ON SCHEMA audit_fdw TO PUBLIC;
COMMENT ON SCHEMA audit_fdw IS 'functions and views of the extension audit_fdw';

-- The wrapper

CREATE FUNCTION audit_fdw.handler() RETURNS fdw_handler
	AS 'MODULE_PATHNAME', 'audit_fdw_handler' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.handler() IS 'handler of the foreign-data wrapper audit_fdw';

CREATE FUNCTION audit_fdw.validator(text[], oid) RETURNS void
	AS 'MODULE_PATHNAME', 'audit_fdw_validator' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.validator(text[], oid) IS 'checks the options of audit_fdw''s servers, tables and columns';

CREATE FOREIGN DATA WRAPPER audit_fdw HANDLER audit_fdw.handler VALIDATOR audit_fdw.validator;
COMMENT ON FOREIGN DATA WRAPPER audit_fdw IS 'reads delimited files, and logs their dirty records';

CREATE FUNCTION audit_fdw.after_ddl() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'audit_fdw_after_ddl' LANGUAGE c;
COMMENT ON FUNCTION audit_fdw.after_ddl() IS 'checks a table''s options as a whole, and creates its error table';

CREATE EVENT TRIGGER audit_fdw_after_ddl ON ddl_command_end
	WHEN TAG IN ('CREATE FOREIGN TABLE', 'ALTER FOREIGN TABLE', 'ALTER TABLE', 'ALTER SERVER')
	EXECUTE FUNCTION audit_fdw.after_ddl();

-- Reports

CREATE FUNCTION audit_fdw.last_scan()
	RETURNS TABLE (table_name text, file_name text, rows_read bigint, rows_valid bigint,
		rows_rejected bigint, rows_corrected bigint, lines_skipped bigint, bytes_read bigint,
		rejects_by_kind jsonb, rejects_by_column jsonb, status text)
	AS 'MODULE_PATHNAME', 'audit_fdw_last_scan' LANGUAGE c PARALLEL RESTRICTED ROWS 10;
COMMENT ON FUNCTION audit_fdw.last_scan() IS 'a row per file of this session''s last statement that read an audit_fdw table';

CREATE FUNCTION audit_fdw.table_settings(source regclass)
	RETURNS TABLE (table_name text, error_table_setting text,
		log_errors_into text, overwrite boolean, reject_limit text, on_reject_limit text,
		errors_log text, log_raw_data boolean, log_details boolean, audit_columns text,
		initial_reject_limit integer,
		location text, program text, compression text, shard text,
		format text, delimiter text, quote text, escape text, "null" text, "default" text,
		encoding text, header text, skip_lines integer, skip_footer integer, comment text,
		multiline boolean, trailing_delimiter boolean, "trim" boolean, skip_blank_lines boolean,
		max_record_size integer, ignore_extra_data boolean, fill_missing_fields boolean,
		compatible_illegal_chars boolean,
		null_values text[], decimal_separator text, thousands_separator text, date_order text,
		date_format text, timestamp_format text, time_zone text)
	AS 'MODULE_PATHNAME', 'audit_fdw_table_settings' LANGUAGE c STABLE STRICT ROWS 1;
COMMENT ON FUNCTION audit_fdw.table_settings(regclass) IS 'one table''s row of the view audit_fdw.tables';

CREATE VIEW audit_fdw.tables AS
	SELECT settings.*
	FROM pg_catalog.pg_foreign_table, audit_fdw.table_settings(ftrelid) AS settings;
COMMENT ON VIEW audit_fdw.tables IS 'the settings in force for each audit_fdw table, with the server''s options and the defaults';
GRANT SELECT ON audit_fdw.tables TO PUBLIC;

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

CREATE FUNCTION audit_fdw.validate(source regclass)
	RETURNS TABLE (sql__time timestamptz, issue__sql text, real__table__name text,
		error__file__name text, error__block__offset bigint, error__msg text, raw__data text,
		error__line bigint, error__column text, error__kind text, error__sqlstate text,
		raw__bytes bytea)
	AS 'MODULE_PATHNAME', 'audit_fdw_validate' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.validate(regclass) IS 'a dry run that checks every column, returns the rejects and writes nothing';

CREATE FUNCTION audit_fdw.infer(location text, table_name text, server text DEFAULT 'files')
	RETURNS text
	AS 'MODULE_PATHNAME', 'audit_fdw_infer' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.infer(text, text, text) IS 'a CREATE FOREIGN TABLE statement guessed from a sample of the files';

CREATE DOMAIN audit_fdw.tinyint AS smallint
	CONSTRAINT tinyint_range CHECK (VALUE BETWEEN -128 AND 127);
COMMENT ON DOMAIN audit_fdw.tinyint IS 'Hive''s tinyint: an integer from -128 to 127';

CREATE FUNCTION audit_fdw.translate(statement text, server text DEFAULT 'files')
RETURNS text
AS 'MODULE_PATHNAME', 'audit_fdw_translate'
LANGUAGE C STRICT STABLE;
COMMENT ON FUNCTION audit_fdw.translate(text, text) IS
	'the SQL that is equivalent to statements of Inceptor or GaussDB';

CREATE PROCEDURE audit_fdw.execute(statement text, server text DEFAULT 'files')
AS 'MODULE_PATHNAME', 'audit_fdw_execute'
LANGUAGE C;
COMMENT ON PROCEDURE audit_fdw.execute(text, text) IS
	'run statements of Inceptor or GaussDB with the caller''s rights';

-- Several machines

-- Reads the definition of a relation on a node into the temporary schema, where it is the caller's
-- to drop.
CREATE FUNCTION audit_fdw.import_from_node(server text, relation text[]) RETURNS regclass
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
	EXECUTE format('IMPORT FOREIGN SCHEMA %I LIMIT TO (%I) FROM SERVER %I INTO pg_temp',
				   relation[1], relation[2], server);
	IF to_regclass(format('pg_temp.%I', relation[2])) IS NULL THEN
		RAISE undefined_table USING
			MESSAGE = format('server %I has no table %I.%I', server, relation[1], relation[2]);
	END IF;
	RETURN format('pg_temp.%I', relation[2]);
END
$$;
COMMENT ON FUNCTION audit_fdw.import_from_node(text, text[]) IS 'a part of create_cluster_table()';

-- The columns are as CREATE TABLE takes them, without constraints: those are the node's to enforce.
CREATE FUNCTION audit_fdw.columns_on_node(server text, relation text[],
	OUT columns text, OUT shard text, OUT reads_time_zone boolean)
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	imported regclass := audit_fdw.import_from_node(server, relation);
BEGIN
	SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)) ||
					  coalesce(' COLLATE ' || nullif(attcollation, typcollation)::regcollation, ''),
					  ', ' ORDER BY attnum),
		   min(pg_get_expr(adbin, adrelid)) FILTER (WHERE attname = 'shard' AND attgenerated <> ''),
		   bool_or('timestamptz'::regtype IN (atttypid, typbasetype, typelem) AND attgenerated = '')
	INTO columns, shard, reads_time_zone
	FROM pg_attribute
		JOIN pg_type ON pg_type.oid = atttypid
		LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
	WHERE attrelid = imported AND attnum > 0;
	EXECUTE format('DROP FOREIGN TABLE %s', imported);
END
$$;
COMMENT ON FUNCTION audit_fdw.columns_on_node(text, text[]) IS 'a part of create_cluster_table()';

-- Returns the columns and settings of a node's table, if it is safe to read from a coordinator.
CREATE FUNCTION audit_fdw.check_node(server text, relation text[], shard integer, shards integer)
RETURNS jsonb
LANGUAGE plpgsql STRICT SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	node_table text := format('%I.%I', relation[1], relation[2]);
	node record := audit_fdw.columns_on_node(server, relation);
	imported regclass := audit_fdw.import_from_node(server, '{audit_fdw,tables}');
	settings jsonb;
	unmet record;
BEGIN
	EXECUTE format('SELECT to_jsonb(t) FROM %s t WHERE table_name = $1', imported)
		INTO settings USING node_table;
	EXECUTE format('DROP FOREIGN TABLE %s', imported);

	SELECT need, reason INTO unmet
	FROM (VALUES
		(settings IS NOT NULL, 'to be a foreign table of audit_fdw',
		 'Nothing else is audited.'),
		(settings ->> 'errors_log' = 'always', 'the option errors_log ''always''',
		 'A node does not get the coordinator''s switches.'),
		(settings ->> 'log_errors_into' IS NOT NULL, 'the option log_errors_into',
		 'A node''s notices do not reach the coordinator, so its rejects would leave no trace.'),
		(settings ->> 'on_reject_limit' = 'error', 'the option on_reject_limit ''error''',
		 'A node''s warnings do not reach the coordinator, so a stopped file would go unnoticed.'),
		(coalesce(settings ->> 'shard', '1/1') = shard || '/' || shards,
		 format('the option shard ''%s/%s''', shard, shards),
		 'The servers must be listed in the order of their shards, each once.'),
		(node.shard = shard::text,
		 format('the column "shard integer GENERATED ALWAYS AS (%s) STORED"', shard),
		 'The coordinator''s table is partitioned by that column.'),
		(settings ->> 'time_zone' IS NOT NULL OR NOT node.reads_time_zone, 'the option time_zone',
		 'A node would read times with no offset as UTC, whatever the coordinator''s time zone.')
	) AS rules(holds, need, reason)
	WHERE holds IS NOT TRUE LIMIT 1;
	IF FOUND THEN
		RAISE object_not_in_prerequisite_state USING
			MESSAGE = format('table %s on server %I needs %s', node_table, server, unmet.need),
			DETAIL = unmet.reason;
	END IF;
	RETURN settings || jsonb_build_object('columns', node.columns, 'error table columns',
		(audit_fdw.columns_on_node(server, parse_ident(settings ->> 'log_errors_into'))).columns);
END
$$;
COMMENT ON FUNCTION audit_fdw.check_node(text, text[], integer, integer) IS
	'a part of create_cluster_table()';

CREATE FUNCTION audit_fdw.split_table_name(table_name text) RETURNS text[]
LANGUAGE plpgsql STRICT IMMUTABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	parts text[] := parse_ident(table_name);
BEGIN
	IF cardinality(parts) > 2 THEN
		RAISE invalid_name USING MESSAGE = format('table name %s has too many dots', table_name);
	END IF;
	RETURN CASE cardinality(parts) WHEN 1 THEN 'public'::text || parts ELSE parts END;
END
$$;
COMMENT ON FUNCTION audit_fdw.split_table_name(text) IS 'a part of create_cluster_table()';

CREATE FUNCTION audit_fdw.create_cluster_table(servers text[], node_table text,
	table_name text DEFAULT NULL)
RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
	remote text[] := audit_fdw.split_table_name(node_table);
	own text[] := coalesce(audit_fdw.split_table_name(table_name), remote);
	parent text;
	server text;
	shard integer := 0;
	node jsonb;
	first_node jsonb;
	difference text;
	error_table text[];
	branches text[];
BEGIN
	IF remote IS NULL OR coalesce(cardinality(servers), 0) = 0 THEN
		RAISE invalid_parameter_value USING MESSAGE = 'a table and at least one server are needed';
	END IF;
	IF format('%s_errors_%s', own[2], cardinality(servers))::name::text
			<> format('%s_errors_%s', own[2], cardinality(servers)) THEN
		RAISE name_too_long USING MESSAGE = format('table name %I is too long', own[2]),
			HINT = 'Give a shorter name as the third argument.';
	END IF;
	parent := format('%I.%I', own[1], own[2]);

	FOREACH server IN ARRAY servers LOOP
		shard := shard + 1;
		IF NOT EXISTS (SELECT FROM pg_foreign_server JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
					   WHERE srvname = server AND fdwname = 'postgres_fdw') THEN
			RAISE undefined_object USING
				MESSAGE = format('there is no postgres_fdw server %s', quote_nullable(server));
		END IF;
		node := audit_fdw.check_node(server, remote, shard, cardinality(servers));
		IF shard = 1 THEN
			first_node := node;
			EXECUTE format('CREATE TABLE %s (%s) PARTITION BY LIST (shard)', parent, node ->> 'columns');
		END IF;

		-- Nodes that read a file differently could leave a gap between their shares.
		SELECT string_agg(key, ', ' ORDER BY key) INTO difference
		FROM jsonb_each(node - '{shard,location,program,log_errors_into,error_table_setting}'::text[])
		WHERE value IS DISTINCT FROM first_node -> key;
		IF difference IS NOT NULL THEN
			RAISE object_not_in_prerequisite_state USING
				MESSAGE = format('table %s on server %I is not like that on the first server',
								 node ->> 'table_name', server),
				DETAIL = format('They differ in: %s.', difference);
		END IF;

		EXECUTE format($sql$
			CREATE FOREIGN TABLE %I.%I PARTITION OF %s FOR VALUES IN (%s) SERVER %I
				OPTIONS (schema_name %L, table_name %L, async_capable 'true', fetch_size '10000',
						 updatable 'false', truncatable 'false')
			$sql$, own[1], own[2] || '_shard_' || shard, parent, shard, server, remote[1], remote[2]);
		error_table := parse_ident(node ->> 'log_errors_into');
		EXECUTE format($sql$
			CREATE FOREIGN TABLE %I.%I (%s) SERVER %I
				OPTIONS (schema_name %L, table_name %L, async_capable 'true', fetch_size '10000')
			$sql$, own[1], own[2] || '_errors_' || shard, node ->> 'error table columns', server,
			error_table[1], error_table[2]);
		branches := branches || format('SELECT %s AS shard, * FROM %I.%I WHERE real__table__name = %L',
			shard, own[1], own[2] || '_errors_' || shard, node ->> 'table_name');
	END LOOP;
	EXECUTE format('CREATE VIEW %I.%I AS %s', own[1], own[2] || '_errors',
				   array_to_string(branches, ' UNION ALL '));
	RETURN parent;
END
$$;
COMMENT ON FUNCTION audit_fdw.create_cluster_table(text[], text, text) IS
	'makes a table over the shards of an audited table on postgres_fdw servers, and a view of their rejects';
