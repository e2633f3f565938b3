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
