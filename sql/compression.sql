-- gzip, zstd and lz4: members are read whole, and damage is never a short table.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

-- Each holds the lines "1,bolt" to "4,bolt".
CREATE TABLE packed (codec text, suffix text, member bytea);
INSERT INTO packed VALUES
  ('gzip', '.gz', '\x1f8b080000000000000333d449cacf29e1328250c610ca044201004fd1d6cb1c000000'),
  ('zstd', '.zst', '\x28b52ffd0458c5000080312c626f6c740a3233342c626f6c740a020060080d850bd5c015b4'),
  ('lz4', '.lz4', '\x04224d186440a71700000082312c626f6c740a3207001233070070342c626f6c740a0000000078f288f8');

CREATE FUNCTION outcome(name text, content bytea) RETURNS text LANGUAGE sql AS $$
  CALL put(name, content);
  CALL define(name, 'id int, item text', $o$errors_log 'always'$o$);
  SELECT try('SELECT count(*), sum(id), min(item), max(item) FROM t') LIMIT 1 $$;
SET client_min_messages = warning;

-- The content tells the compression, not the name.
SELECT codec, outcome('f.csv', member), outcome('f.csv', member || member || member) FROM packed;
SELECT outcome('f.gz', bytes('1,plain\n'));

-- Cut at every length but a member's end
SELECT codec, outcome('f' || suffix, substr(member || member, 1, n)), count(*)
  FROM packed, generate_series(0, 2 * length(member) - 1) AS n
  WHERE n <> length(member) GROUP BY 1, 2 ORDER BY 1, 2;

-- With any byte after the magic number spoiled, it is an error, or the byte did not matter.
SELECT DISTINCT codec,
    regexp_replace(outcome('f', set_byte(member, n, get_byte(member, n) # 16)), 'corrupt|truncated', 'damaged')
  FROM packed, generate_series(4, length(member) - 1) AS n ORDER BY 1, 2;
SELECT codec, outcome('f', member || bytes('trailing garbage, long enough')) FROM packed;

-- A gzip header with every optional part, after padding that makes a read end at each of its bytes
SELECT outcome('f', member || decode(repeat('00', n), 'hex') ||
    '\x1f8b081e0000000000030600424302000000662e637376006e6f746500f308' || substr(member, 11)), count(*)
  FROM packed, generate_series(180, 240) AS n WHERE codec = 'gzip' GROUP BY 1;

-- The option names the compression, or forbids it.
SELECT read(member, 'id int, item text', format('compression %L', wanted))
  FROM packed, unnest('{zstd,none}'::text[]) AS wanted WHERE codec <> 'lz4' ORDER BY wanted, codec;

-- A program's output may be compressed too, and offsets count after decompression.
CALL define($$program '(seq 50000 | gzip; echo x | gzip)'$$, 'n int',
  $$errors_log 'always', log_errors_into 'rejects'$$);
SELECT count(n), sum(n) FROM t;
SELECT error__block__offset, error__msg FROM rejects;

\i :srcdir/sql/include/end.sql
