\set ECHO none
-- A number below sides. random() differs between versions; this doesn't.
CREATE FUNCTION dice(sides int, VARIADIC seeds int[]) RETURNS int LANGUAGE sql IMMUTABLE
  RETURN ('x' || left(md5(seeds::text), 7))::bit(28)::int % sides;
\set ECHO all
