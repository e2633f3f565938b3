-- Small files with faults that have tripped other readers.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

CALL shell('cp -R "' || :'srcdir' || '"/data/cases/* .');
\set cols '''id int, item text, qty int'''

SELECT scan('quote-never-closed.csv', :cols);
SELECT scan('quote-closed-by-a-later-field.csv', :cols);
SELECT scan('inch-marks.csv', :cols);
SELECT scan('byte-order-mark.csv', :cols);
SELECT scan('mixed-line-ends.csv', :cols);
SELECT scan('end-marker-mid-file.txt', :cols,
  $$format 'text', delimiter ','$$);
SELECT scan('latin1-byte-in-utf8.csv', :cols);
SELECT scan('hive-value-with-line-break.txt', :cols,
  $$format 'hive'$$);
SELECT scan('not-null-and-length.csv', 'id int NOT NULL, code varchar(5) NOT NULL',
  $$header 'true'$$);
SELECT scan('everything-quoted.csv', :cols);
SELECT scan('excel-sep-line.csv', :cols);
SELECT scan('trailing-delimiter.csv', :cols,
  $$delimiter '|', trailing_delimiter 'on'$$);
SELECT scan('decimal-comma-and-footer.csv', 'day date, rate numeric(8,4)',
  $$header 'true', delimiter ';', decimal_separator ','$$);
SELECT scan('delimiter-of-three-bytes.csv', :cols,
  $$delimiter '~|~'$$);
SELECT scan('spark-directory', :cols);
SELECT scan('two-gzip-members.csv.gz', :cols);
SELECT scan('zero-date-as-null.csv', 'id int, made date',
  $$null_values '{0000-00-00}'$$);
SELECT scan('columns-reordered.csv', :cols);
SELECT scan('renamed-and-moved.csv', 'id int, net numeric, tax numeric');
SELECT scan('title-and-empty-rows.csv', :cols);
SELECT scan('two-files-joined.csv', 'code text, name text');
SELECT scan('blank-after-delimiter.csv', :cols);
SELECT scan('tail-of-broken-record.csv', 'name text, addr text, amt int');
SELECT scan('dates-without-an-order.csv', 'id int, made date');
SELECT scan('strict-date-format.csv', 'id int, made date',
  $$date_format 'MM/DD/YYYY'$$);
SELECT scan('corrections.csv', :cols,
  $$ignore_extra_data 'on', fill_missing_fields 'on', compatible_illegal_chars 'on'$$);
SELECT scan('wrong-delimiter.csv', :cols) LIMIT 4;

\i :srcdir/sql/include/end.sql
