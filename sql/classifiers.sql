-- Every classifier finds the scalar reader's rows and rejects, wherever blocks end.
-- A classifier that this processor lacks stands for the next that it has.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql
\i :srcdir/sql/include/chance.sql

-- The end of a cut-off character is not valid at the start of the next field.
SELECT read('\342,\254\n', 'a text, b text', $$errors_log 'off'$$);

SET audit_fdw.data_audit = on;
SET client_min_messages = warning;

-- Records of three fields, about one in four of them spoiled
CREATE FUNCTION random_file(delimiter text, VARIADIC line_ends text[]) RETURNS bytea VOLATILE
  RETURN (SELECT bytes(string_agg(
      CASE WHEN random() < 0.1
        THEN one_of('"'::text, '"a"b', 'a"', '\\', '\\.', '\000', '\303', '\342', '\254', '\355\240\200', '\203\\',
          '\r', '\n', '#', '"a\\"b"', ' "a" ', delimiter)
        ELSE one_of(''::text, 'a', 'abc', 'é', '€', '😀', '""', '"a""b"', '"a\nb"', '"' || delimiter || '"', '\\N',
          repeat('x', below(140))) END ||
      CASE WHEN field % 3 = 0 THEN one_of(VARIADIC line_ends) ELSE delimiter END, ''))
    FROM generate_series(1, 600) AS field);

CREATE FUNCTION outcome(classifier text, block_size int) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  lines text[];
BEGIN
  PERFORM set_config('audit_fdw.classifier', classifier, true),
    set_config('audit_fdw.block_size', block_size::text, true);
  TRUNCATE rejects;
  lines := ARRAY(SELECT t::text FROM t);
  RETURN lines || ARRAY(TABLE counts) ||
    ARRAY(SELECT concat_ws(' ', error__block__offset, error__msg, raw__data) FROM rejects ORDER BY error__line);
END $$;

CREATE FUNCTION compare(file bytea, options text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  expected text[];
BEGIN
  CALL put('f', file);
  CALL define('f', $c$line int OPTIONS (metadata 'line'), a text, b text, c text$c$,
    options || $o$, header 'false', initial_reject_limit '0', log_errors_into 'rejects', log_details 'on'$o$);
  expected := outcome('none', 0);
  RETURN QUERY TABLE counts;
  RETURN QUERY SELECT format('%s differs in blocks of %s', classifier, block_size)
    FROM unnest('{avx2, sse2, neon, portable, none}'::text[]) AS classifier,
      unnest('{0, 1, 63, 64, 65, 1000}'::int[]) AS block_size
    WHERE outcome(classifier, block_size) <> expected;
END $$;

SELECT compare(random_file(',', '\n', '\r\n'), $$format 'csv'$$);
SELECT compare(bytes('a,b,c\r') || random_file(',', '\r', '\n', '\r\n'), $$comment '#'$$);
SELECT compare(random_file(',', '\n'), $$escape '\', max_record_size '100B'$$);
SELECT compare(random_file(' ', '\n'), $$delimiter ' ', multiline 'off'$$);
SELECT compare(random_file('\t', '\n'), $$delimiter E'\t', quote '', trim 'on'$$);
SELECT compare(random_file(';', '\r\n'), $$delimiter ';', encoding 'WIN1252'$$);
SELECT compare(random_file('|', '\n'), $$delimiter '|', format 'text', encoding 'SJIS'$$);
SELECT compare(random_file('\t', '\n', '\r\n'), $$format 'text'$$);
SELECT compare(random_file('\001', '\n'), $$format 'hive', compatible_illegal_chars 'on'$$);

-- Records around the length at which classifiers give up, and the most fields that are told apart
SELECT compare(bytes(string_agg(repeat(filling, length) || ',,x\n', '')), $$format 'csv'$$)
FROM unnest('{x, ","}'::text[]) AS filling, generate_series(65531, 65535) AS length;

\i :srcdir/sql/include/end.sql
