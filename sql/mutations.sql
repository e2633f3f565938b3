-- Mangled headers and option values give a clean result or a clean error.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql
\i :srcdir/sql/include/chance.sql
SET audit_fdw.data_audit = on;
SET client_min_messages = warning;

-- Defines a table, reads it, and undoes it all.
CREATE FUNCTION verdict(columns text, options text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  returned bigint;
BEGIN
  CALL define('f', columns, options);
  PERFORM FROM audit_fdw.table_settings('t');
  -- The conversion fails on text that is not valid.
  SELECT count(convert(convert_to(t::text, 'SQL_ASCII'), 'UTF8', 'UTF8')) INTO returned FROM t;
  RAISE USING errcode = 'P0004', message = CASE WHEN EXISTS (SELECT FROM audit_fdw.last_scan()
    WHERE rows_valid <> returned OR rows_read <> rows_valid + rows_rejected) THEN 'miscounted: ' || options ELSE 'read' END;
EXCEPTION
  WHEN assert_failure THEN RETURN SQLERRM;
  WHEN internal_error OR character_not_in_repertoire THEN RETURN format('%s: %s', options, SQLERRM);
  WHEN OTHERS THEN RETURN 'refused';
END $$;

-- Headers.  The question mark stands for bytes that text cannot hold.
CREATE FUNCTION with_header(header text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  CALL put('f', replace(replace(format(one_of('%s\n1,a,2\n'::text, 'title\n%s\r\n1,a,2\n%1$s\n3,b,4', '%s', '\357\273\277%s\r1,a,2'),
    header), '?', one_of('\000'::text, '\377', '\303', '\\', repeat('x', 300))), '!', repeat(',', 70)));
  RETURN verdict($c$id int, "full name" text, größe int OPTIONS (optional 'on')$c$, concat_ws(', ',
    one_of(NULL::text, NULL, $o$header 'true'$o$, $o$header 'match'$o$, $o$header 'skip'$o$),
    one_of(NULL::text, NULL, $o$format 'text', delimiter ','$o$, $o$encoding 'SJIS'$o$, $o$trailing_delimiter 'on'$o$,
      $o$max_record_size '20B'$o$, $o$skip_footer '1'$o$, $o$comment 'i'$o$)));
END $$;

SELECT DISTINCT with_header(mutated(mutated(
    one_of('id,full name,größe'::text, '"Größe", "ID", "Full_Name"', 'id;full name', 'id,full name,ID,x,'),
    E',;|\t"\n\r ??!_'), E',"idé?'))
FROM generate_series(1, 400) ORDER BY 1;

-- Option values: every option but the source, in pairs
CREATE TABLE samples (name text, value text, of_column boolean DEFAULT false);
INSERT INTO samples VALUES ('log_errors_into', 'test."Re.jects"'), ('overwrite', 'on'), ('reject_limit', '12 rows'),
  ('reject_limit', '1.5 percent'), ('on_reject_limit', 'stop'), ('errors_log', 'always'), ('log_raw_data', 'off'),
  ('log_details', 'on'), ('audit_columns', 'all'), ('initial_reject_limit', '1'), ('compression', 'gzip'),
  ('shard', '1/2'), ('format', 'text'), ('delimiter', ','), ('delimiter', '€,'), ('quote', '"'), ('escape', '\'),
  ('null', '\N'), ('default', 'x'), ('encoding', 'UTF-16LE'), ('encoding', 'LATIN1'), ('header', 'match'),
  ('skip_lines', '1'), ('skip_footer', '999999999'), ('comment', '#'), ('multiline', 'off'),
  ('trailing_delimiter', 'on'), ('trim', 'on'), ('skip_blank_lines', 'off'), ('max_record_size', '0.1kB'),
  ('max_record_size', '512MB'), ('ignore_extra_data', 'on'), ('fill_missing_fields', 'on'),
  ('compatible_illegal_chars', 'on'), ('null_values', '{NA,"n/a",NULL}'), ('null_values', '{{1},{x}}'),
  ('decimal_separator', ','), ('thousands_separator', '.'), ('date_order', 'dmy'), ('date_format', 'DD/MM/YYYY'),
  ('date_format', 'FMDD "of" Mon YY'), ('timestamp_format', 'YYYY-MM-DD"T"HH12:MI:SS.US AM TZH:TZM'),
  ('time_zone', 'Europe/Berlin'), ('time_zone', '+05:30'), ('time_zone', 'AAA3BBB,M3.2.0,M11.1.0');
INSERT INTO samples VALUES ('force_null', 'on', true), ('force_not_null', 'on', true), ('header_name', 'b', true),
  ('optional', 'on', true), ('metadata', 'file', true);

CREATE FUNCTION spelled(sample samples) RETURNS text VOLATILE
  RETURN format('%I %L', sample.name, one_of(sample.value, mutated(sample.value, E'019 .,-+/:"\\{}%eYDé\t\n'),
    mutated(sample.value, sample.value), one_of(''::text, '-1', '1e400', 'NaN', '%s%n', repeat('9', 20), repeat(sample.value, 200))));

CALL put('f', 'a,b,c,d\n1.234,x,03/04/2020,2020-01-02 03:04:05\n#\n"1,5","é""",3 of Mar 20,2020-01-02T03:04:05.6 PM +01:00\n' ||
  'NA,\377,,\n\n1,"open\n');
CREATE TABLE trials AS SELECT verdict(
    format('a numeric, b text %s, c date, d timestamptz', CASE WHEN one.of_column THEN format('OPTIONS (%s)', spelled(one)) END),
    concat_ws(', ', CASE WHEN NOT one.of_column THEN spelled(one) END, format('%I %L', other.name, other.value)))
  FROM samples AS one, samples AS other WHERE one.name <> other.name AND NOT other.of_column
    AND get_byte(sha256(convert_to(one::text || other::text, 'UTF8')), 0) < 80;
SELECT DISTINCT verdict FROM trials ORDER BY 1;

\i :srcdir/sql/include/end.sql
