
CREATE FUNCTION audit_fdw.validate(source regclass)
	RETURNS TABLE (sql__time timestamptz, issue__sql text, real__table__name text,
		error__file__name text, error__block__offset bigint, error__msg text, raw__data text,
		error__line bigint, error__column text, error__kind text, error__sqlstate text,
		raw__bytes bytea)
	AS 'MODULE_PATHNAME', 'audit_fdw_validate' LANGUAGE c STRICT;
COMMENT ON FUNCTION audit_fdw.validate(regclass) IS 'a dry run that checks every column, returns the rejects and writes nothing';
