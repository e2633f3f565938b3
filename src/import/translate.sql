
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
