
CREATE FUNCTION audit_fdw.infer(location text, table_name text, server text DEFAULT 'files')
	RETURNS text
	AS 'MODULE_PATHNAME', 'audit_fdw_infer' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.infer(text, text, text) IS 'a CREATE FOREIGN TABLE statement guessed from a sample of the files';
