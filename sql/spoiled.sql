-- Seeded random damage to random files costs only the damaged records.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

SELECT setseed(0.75);
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text VOLATILE
  RETURN choices[1 + floor(random() * cardinality(choices))];
CREATE TABLE records (id int, note text, day date, damage text);

-- A record's line, as the escapes of bytes() spell it
CREATE FUNCTION line(r records, delimiter text, quote_all boolean) RETURNS text
  RETURN concat_ws(delimiter,
    CASE r.damage WHEN 'type' THEN '1x' WHEN 'not_null' THEN '' ELSE r.id::text END,
    CASE r.damage
      WHEN 'quote' THEN pick('"open', '"shut"x', '"a "b" c"')
      WHEN 'encoding' THEN pick('\377', 'a\000', '"\303"')
      WHEN 'too_long' THEN repeat('x', 600)
      WHEN 'extra_columns' THEN 'a' || delimiter || 'b'
      WHEN 'missing_columns' THEN NULL
      ELSE CASE WHEN quote_all OR r.note ~ '["\n,;|]' THEN '"' || replace(r.note, '"', '""') || '"' ELSE r.note END
    END,
    r.day::text);

CREATE FUNCTION trial(OUT untouched_return boolean, OUT damaged_are_logged boolean, OUT counts_add_up boolean)
LANGUAGE plpgsql SET audit_fdw.data_audit = on SET client_min_messages = warning AS $$
DECLARE
  delimiter text := pick(',', ';', '\t', '||');
  quote_all boolean := random() < 0.3;
  share float8 := random() ^ 2;
  size int := 1 + random() * 300;
  content text;
BEGIN
  DELETE FROM records;
  -- Notes start with a letter, so that a good record's opening quote can't close a broken one's.
  INSERT INTO records SELECT id,
      'n' || pick('', ' b', 'é日', ',;|', '"', ' "q" ', E'\nnext', E'\r\n\n', repeat('y', 100)),
      date '2000-01-01' + (random() * 9999)::int,
      CASE WHEN random() < share THEN
        pick('type', 'not_null', 'quote', 'encoding', 'too_long', 'extra_columns', 'missing_columns') END
    FROM generate_series(1, size) AS id;
  content := pick('', replace('id,note,day\n', ',', delimiter)) ||
    string_agg(line(records, delimiter, quote_all) || pick('\n', '\r\n', '\n\n'), '' ORDER BY id) FROM records;
  CALL put('f', content);
  CALL define('f', 'id int NOT NULL, note text, day date', format($o$delimiter E'%s', max_record_size '500B',
    initial_reject_limit '0', log_errors_into 'rejects', log_details 'on'$o$, delimiter));
  PERFORM set_config('audit_fdw.block_size', pick('0', '1', '64', '1000'), true);

  untouched_return := ARRAY(SELECT t::text FROM t) =
    ARRAY(SELECT (id, note, day)::text FROM records WHERE damage IS NULL ORDER BY id);
  damaged_are_logged := ARRAY(SELECT error__kind FROM rejects ORDER BY error__line) =
    ARRAY(SELECT damage FROM records WHERE damage IS NOT NULL ORDER BY id);
  counts_add_up := (rows_read, rows_valid, rows_rejected, bytes_read) =
      (SELECT count(*), count(*) - count(damage), count(damage), length(bytes(content))::bigint FROM records)
    FROM audit_fdw.last_scan();
END $$;

SELECT trial(), count(*) FROM generate_series(1, 100) GROUP BY 1;

\i :srcdir/sql/include/end.sql
