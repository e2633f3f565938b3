-- What a field means: the type's input function, with a few exceptions and options.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

SET lc_monetary = 'C';

-- Emptiness, and words for NULL
SELECT cast_to('int', '', '""', '  ', '" "', ' 7 ', 'NA');
SELECT cast_to('text', '', '""', ' ', '');
SELECT cast_to('int', $$null_values '{NA,NULL,-999}'$$, 'NA', '"NA"', ' NA', 'NULL', '-999', '-99', 'na');
SELECT cast_to($$text OPTIONS (null_values '{"",?}')$$, $$null_values '{NA}'$$, 'NA', '?', '""');
SELECT cast_to('uuid', '', ' a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');

-- Numbers
SELECT cast_to('int', '', '12.0', '-12.00', '12.5', '1.000', '1,000', '1 000');
SELECT cast_to('int', $$decimal_separator '.'$$, '1.000');
SELECT cast_to('int', $$thousands_separator '.'$$, '1.000', '12,0', '1.00');
SELECT cast_to('numeric', '', '1,5', '1,5E-3', '1.234,5', '1,234.5');
SELECT cast_to('numeric', $$decimal_separator ','$$, '-1,5', ',5', '1,5E-3', '1.5', '1.234,5', 'NaN');
SELECT cast_to('float8', $$decimal_separator ',', thousands_separator '.'$$, '1.234.567,5', '1.234', '1.5', '1,2.3');
SELECT cast_to('numeric', $$thousands_separator ','$$, '-1,234.5', '1234', '1,23', '1234,567', '0,123', ',123', '1,234,');
SELECT cast_to('int', $$thousands_separator ' '$$, '1 000', U&'2\00A0000', U&'3\202F000');
SELECT cast_to($$numeric OPTIONS (decimal_separator '.')$$, $$decimal_separator ','$$, '1.5');
SELECT cast_to('money', $$decimal_separator ',', thousands_separator '.'$$, '1,50', '1.234,50', '1.5');

-- Day and month are never guessed, and DateStyle plays no part.
SET DateStyle = 'ISO, DMY';
SELECT cast_to('date', '', '2020-04-03', '2020/4/3', '20200403', '3 April 2020', '03-APR-20', 'infinity',
  '03/04/2020', '15/09/2014', '20-04-03', '200403', '43924', 'today', 'Yesterday', '0000-00-00');
SELECT cast_to('date', $$date_order 'mdy'$$, '03/04/2020', '3.4.20', '2020-04-03', '15/09/2014');
SELECT cast_to($$timestamp OPTIONS (date_order 'dmy')$$, $$timestamp_format 'YYYYMMDD'$$, '03/04/2020 1:02 PM', 'now');
SELECT cast_to('date', $$date_order 'ymd'$$, '20-04-03', '03/04/2020');
SELECT cast_to('date[]', '', '{2020-04-03}', '{2020-04-03,03/04/2020}');
SELECT cast_to('daterange', $$date_order 'dmy'$$, '[03/04/2020,)', '[today,)');
CREATE TYPE visit AS (address text, day date, stays tsrange);
SELECT cast_to('visit[]', '', '{"(12 Main St,2020-04-03,empty)"}', '{"(\"a,b\",03/04/2020,)"}',
  '{"(x,,\"[2020-04-03 10:00+02,)\")"}');
SELECT cast_to('time', '', '1:02 PM', '130200', 'now');
SHOW DateStyle;

-- A format must match the whole value.
SELECT cast_to('date', $$date_format 'DD.MM.YYYY'$$, '03.04.2020', '3.4.2020', '03.04.20', '03.04.2020 x',
  '03/04/2020', '2020-04-03', '00.00.0000', 'N/A', '30.02.2020');
SELECT cast_to('date', $$date_format 'YYYYMMDD'$$, '20200403', '2020043');
SELECT cast_to('date', $$date_format 'Dy, Month DDth YY'$$, 'Fri, April 3rd 20', 'Fri, APRIL 3rd 70');
SELECT cast_to('date', $$date_format 'YYYY-DDD'$$, '2020-366', '2021-366');
SELECT cast_to('timestamp', $$timestamp_format 'DD-MON-YY HH.MI.SS.FF9 AM'$$,
  '03-APR-20 12.02.03.123456789 AM', '03-APR-20 12.02.03.5 PM', '03-APR-20 13.02.03.5 PM');
SELECT cast_to('timestamp', $$timestamp_format 'YYYY-MM-DD HH:MI'$$, '2020-04-03 11:30', '2020-04-03 12:30');
SELECT cast_to('timestamptz', $$timestamp_format 'YYYY-MM-DD"T"HH24:MI:SSOF'$$,
  '2020-04-03T10:00:00+02', '2020-04-03T10:00:00Z', '2020-04-03T10:00:00');
SELECT cast_to('timestamptz', $$timestamp_format 'DD/Mon/YYYY:HH24:MI:SS TZHTZM'$$, '03/Apr/2020:10:00:00 -0330');

-- Time zones
SELECT cast_to('timestamp', '', '2020-04-03 10:00Z', '2020-04-03 10:00:00+00', '2020-04-03 10:00:00+02', '2020-04-03 10:00 EST');
SELECT cast_to('timestamp', $$time_zone 'Asia/Tokyo'$$, '2020-04-03 10:00:00', '2020-04-03 10:00:00Z', '2020-04-03 10:00:00+02');
SELECT cast_to('timestamptz', $$time_zone 'Europe/Berlin'$$, '2020-01-03 10:00:00', '2020-07-03 10:00:00', '2020-07-03 10:00:00-01');
SELECT cast_to('timestamptz', $$time_zone '+05:30'$$, '2020-01-03 10:00:00');
SET TimeZone = 'America/New_York';
SELECT cast_to('timestamptz', '', '2020-01-03 10:00:00');

-- A file of semicolons and decimal commas can have the right number of commas.
SELECT read('1;2,5\n', 'a int, b numeric');

\i :srcdir/sql/include/end.sql
