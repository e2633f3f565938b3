-- Every encoding that PostgreSQL converts, and UTF-16, in databases of several encodings.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

-- A sample of the characters that an encoding has
CREATE FUNCTION repertoire(encoding name) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
  code int;
BEGIN
  FOR code IN SELECT generate_series(160, 1700, 7) UNION ALL SELECT generate_series(3585, 3600)
      UNION ALL SELECT generate_series(12353, 55000, 61) LOOP
    BEGIN
      IF convert_from(convert_to(chr(code), encoding), encoding) = chr(code) THEN
        RETURN NEXT chr(code);
      END IF;
    EXCEPTION WHEN data_exception THEN
    END;
  END LOOP;
END $$;

-- Each stands before a delimiter, a quote and a line end, which trail bytes can look like.
CREATE FUNCTION reads_back(encoding name) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  characters text[] := ARRAY(SELECT repertoire(encoding));
  dialect record;
  content bytea;
  same boolean := cardinality(characters) > 0;
BEGIN
  FOR dialect IN VALUES ($o$delimiter '|', escape '\'$o$, '%1$s|"%1$s"|%1$s'),
      ($o$format 'text', delimiter '@'$o$, '%1$s@%1$s@%1$s') LOOP
    content := convert_to(string_agg(format(dialect.column2, c), E'\n'), encoding)
      FROM unnest(characters) AS c;
    CALL put('f', content);
    CALL define('f', 'a text, b text, c text', format('%s, encoding %L', dialect.column1, encoding));
    same := same AND characters = ARRAY(SELECT a FROM t WHERE a = b AND b = c);
  END LOOP;
  RETURN same;
END $$;
SELECT reads_back(pg_encoding_to_char(conforencoding)), count(*) > 35 FROM pg_conversion
  WHERE contoencoding = pg_char_to_encoding('UTF8') GROUP BY 1;

-- Invalid bytes cost one record, and are logged exactly.  A lead byte doesn't swallow a delimiter.
SELECT read('1,\203\\\n2\203,x\n3,\203\n4,y\n', 'a text, b text', $$encoding 'SJIS'$$);
SELECT raw__data, raw__bytes FROM rejects ORDER BY error__line;
SELECT read('1,\200\n2,\201\n', 'a int, b text', $$encoding 'WIN1252'$$);
-- Repairs leave the rest of a long value alone.
SELECT read('\377' || repeat('a日😀\303', 500), 'v text', $$compatible_illegal_chars 'on'$$)
  = '(?' || repeat('a日😀?', 500) || ')';
-- The header and the options' strings are converted too.
SELECT read('gr\366\337e\247v\n1\247\344\n', 'v text, größe int',
  $$encoding 'LATIN1', delimiter '§', null_values '{ä}'$$);
-- UTF-8's byte order mark overrules the option.
SELECT read('\357\273\277é\n', 'v text', format('encoding %L', e)) FROM unnest('{WIN1252,UTF-16LE}'::text[]) AS e;

-- UTF-16: "1,é", "2,<an emoji>", "x,y", "4,<half a pair>" and "5,z"
\set little '''\\x31002c00e9000d000a0032002c003dd800de0a0078002c0079000a0034002c003dd80a0035002c007a00'''
\set cols '''a int, b text, at bigint OPTIONS (metadata ''''offset'''')'''
SELECT read('\xfffe'::bytea || :little::bytea, :cols, $$encoding 'UTF-16'$$);
SELECT error__block__offset, raw__data FROM rejects ORDER BY 1;
SELECT bytes_read FROM audit_fdw.last_scan();
SELECT read(:little::bytea, :cols, $$encoding 'UTF-16'$$) LIMIT 2;
SELECT read('\xfeff0031002c00e9000a0032002c'::bytea, :cols, $$encoding 'UTF-16'$$);
SELECT read('\x0031002c4e0a000a0032002c00'::bytea, :cols, $$encoding 'UTF-16BE'$$);
SELECT read('1,a\n', :cols, $$encoding 'UTF-16'$$);
-- Offsets hold across blocks.
CALL put('f', decode(repeat('31002c003dd800dee9000a00', 20000), 'hex'));
CALL define('f', :cols, $$encoding 'UTF-16LE'$$);
SELECT count(*), bool_and(at = 12 * (n - 1) AND b = U&'\+01F600é')
  FROM (SELECT *, row_number() OVER () AS n FROM t) AS numbered;
\i :srcdir/sql/include/end.sql

\set home :DBNAME
\set ECHO all
CREATE DATABASE regression_win1252 ENCODING 'WIN1252' LOCALE 'C' TEMPLATE template0;
\c regression_win1252
SET client_encoding = 'UTF8';
CREATE EXTENSION audit_fdw;
\i :srcdir/sql/include/begin.sql
SELECT read('GR\326\337E,v\n1,\200\n', 'v text, größe int');
SELECT length(read('\201,x\n', 'a text, b text'));
SELECT read('1,\303\251\n2,\346\227\245\n3,\351\n', 'a int, b text', $$encoding 'UTF8'$$);
SELECT raw__data FROM rejects ORDER BY error__line;
SELECT read('1,\346\227\245x\n', 'a int, b text', $$encoding 'UTF8', compatible_illegal_chars 'on'$$);
SELECT read('\xfffeac200a00e5650a00'::bytea, 'v text', $$encoding 'UTF-16'$$);
SELECT read('x\n', 'v text', $$encoding 'SJIS'$$);

CREATE DATABASE regression_euc_jp ENCODING 'EUC_JP' LOCALE 'C' TEMPLATE template0;
\c regression_euc_jp
SET client_encoding = 'UTF8';
CREATE EXTENSION audit_fdw;
\i :srcdir/sql/include/begin.sql
SELECT read(convert_to(E'表|ポ\nソ|ポ表\n', e), '"ポ" varchar(2), "表" char(2)', format('encoding %L', e))
  FROM unnest('{EUC_JP,SJIS,UTF8}'::text[]) AS e;

CREATE DATABASE regression_sql_ascii ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0;
\c regression_sql_ascii
CREATE EXTENSION audit_fdw;
\i :srcdir/sql/include/begin.sql
SELECT convert_to(read('\351\n', 'v text'), 'SQL_ASCII');
SELECT read('\351\n', 'v text', $$encoding 'UTF8'$$);

\c :home
DROP DATABASE regression_win1252;
DROP DATABASE regression_euc_jp;
DROP DATABASE regression_sql_ascii;
