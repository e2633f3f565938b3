\set ECHO none
-- Helpers for tests that write small files and read them.  end.sql removes them.
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
\getenv builddir PG_ABS_BUILDDIR
SELECT set_config('test.folder', :'builddir' || '/results/files', false) AS folder \gset
CREATE SCHEMA test;
SET search_path = test;
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SERVER test_files FOREIGN DATA WRAPPER audit_fdw;

CREATE FUNCTION path_of(name text) RETURNS text
	RETURN current_setting('test.folder') || '/' || name;

-- Runs a command in the folder of files.
CREATE PROCEDURE shell(command text) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('COPY (SELECT WHERE false) TO PROGRAM %L',
		format('mkdir -p "%s" && cd "%1$s" && %s', path_of(''), command));
END $$;
CALL shell('rm -rf ../files/*');

-- Understands \n, \r, \t, \\ and three octal digits, as printf does.
CREATE FUNCTION bytes(content text) RETURNS bytea
	RETURN replace(replace(replace(replace(content,
		'\\', '\134'), '\n', '\012'), '\r', '\015'), '\t', '\011')::bytea;

CREATE PROCEDURE put(name text, content bytea) LANGUAGE plpgsql AS $$
DECLARE
	object oid := lo_from_bytea(0, content);
BEGIN
	PERFORM lo_export(object, test.path_of(name)), lo_unlink(object);
END $$;
CREATE PROCEDURE put(name text, content text) LANGUAGE sql
	AS 'CALL test.put(name, test.bytes(content))';

-- Makes the table t anew.  A source that is not an option is a name in the folder of files.
CREATE PROCEDURE define(source text, columns text, options text DEFAULT '') LANGUAGE plpgsql
SET client_min_messages = warning AS $$
BEGIN
	DROP FOREIGN TABLE IF EXISTS t;
	DROP TABLE IF EXISTS rejects;
	EXECUTE format('CREATE FOREIGN TABLE t (%s) SERVER test_files OPTIONS (%s)', columns,
		concat_ws(', ', CASE WHEN source ~ '^(location|filename|program) ' THEN source
			ELSE format('location %L', path_of(source)) END, nullif(options, '')));
END $$;

-- A query's rows, or its error, with no path in either.
CREATE FUNCTION try(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	result record;
	lines text[] := '{}';
	detail text;
	hint text;
BEGIN
	BEGIN
		IF query !~* '^(SELECT|TABLE)' THEN
			EXECUTE query;
		ELSE
			FOR result IN EXECUTE query LOOP
				lines := lines || result::text;
			END LOOP;
		END IF;
	EXCEPTION WHEN OTHERS THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
		lines := ARRAY[format('ERROR %s: %s', SQLSTATE, SQLERRM),
			'DETAIL: ' || nullif(detail, ''), 'HINT: ' || nullif(hint, '')];
	END;
	RETURN QUERY SELECT replace(line, test.path_of(''), '') FROM unnest(lines) AS line
		WHERE line IS NOT NULL;
END $$;

-- Reads a source with auditing on: its rows, then its rejects.
CREATE FUNCTION scan(source text, columns text, options text DEFAULT '') RETURNS SETOF text
LANGUAGE plpgsql SET audit_fdw.data_audit = on SET client_min_messages = warning AS $$
BEGIN
	CALL define(source, columns, concat_ws(', ', nullif(options, ''),
		$o$log_errors_into 'rejects', log_details 'on'$o$));
	RETURN QUERY SELECT try('TABLE t');
	RETURN QUERY SELECT format('[%s] %s', error__kind, error__msg) FROM rejects
		ORDER BY error__file__name, error__line;
END $$;

-- The same for a file with this content.
CREATE FUNCTION read(content bytea, columns text, options text DEFAULT '') RETURNS SETOF text
LANGUAGE sql AS $$ CALL put('f', content); SELECT scan('f', columns, options) $$;
CREATE FUNCTION read(content text, columns text, options text DEFAULT '') RETURNS SETOF text
LANGUAGE sql AS $$ SELECT read(bytes(content), columns, options) $$;

-- What each value becomes in a column of this definition, or why it is dirty.
CREATE FUNCTION cast_to(definition text, options text, VARIADIC fields text[]) RETURNS SETOF text
LANGUAGE plpgsql SET audit_fdw.data_audit = on SET client_min_messages = warning AS $$
BEGIN
	CALL put('f', convert_to(array_to_string(fields, E'\n') || E'\n', getdatabaseencoding()));
	CALL define('f', $c$line int OPTIONS (metadata 'line'), v $c$ || definition,
		concat_ws(', ', nullif(options, ''),
			$o$delimiter '~', header 'false', log_errors_into 'rejects', log_details 'on'$o$));
	RETURN QUERY SELECT format('%s => %s', fields[line], coalesce(v::text, 'NULL')) FROM t;
	RETURN QUERY SELECT format('%s is dirty: %s', fields[error__line],
		regexp_replace(error__msg, '^.*?: ', '')) FROM rejects ORDER BY error__line;
END $$;

CREATE VIEW counts AS
	SELECT format('%s: %s read, %s valid, %s rejected, %s corrected, %s skipped, %s',
		replace(file_name, path_of(''), ''), rows_read, rows_valid, rows_rejected, rows_corrected,
		lines_skipped, status)
	FROM audit_fdw.last_scan();
\set ECHO all
