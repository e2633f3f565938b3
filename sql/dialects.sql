-- Lines, quotes, formats and the options that describe them.
\getenv srcdir PG_ABS_SRCDIR
\i :srcdir/sql/include/begin.sql

\set cols '''a text, b text'''

-- Line ends.  A lone CR is one only in a file whose first line ends so.
SELECT to_json(read('\357\273\277a1,b\r\nc,d\re\nf,g', :cols));
SELECT read('1,b\r2,d\r', :cols);

-- Lines that are empty or blank, and in csv lines of delimiters
SELECT read('1,x\n\n \t\n,\n,,,\n"",\n', :cols);
TABLE counts;
SELECT read('1,x\n\n,\n', :cols, $$skip_blank_lines 'off'$$);
SELECT read('1\n\n3\n', 'a int');
SELECT read('\t\n', :cols, $$format 'text'$$);

-- \. is data in csv and hive; in text it may be the last line.
SELECT read('1\n\\.\n2\n', 'a text', format('format %L', f)) FROM unnest('{csv,hive,text}'::text[]) AS f;
SELECT read('1\n\\.\n', 'a text', $$format 'text'$$);

-- A quote opens a field only at its start, and blanks around quotes are dropped.
SELECT to_json(read('12" pipe,a"b"c\n "x,""y""" ,"line\r\nbreak"\n', :cols));

-- A broken quote costs its line, and the line that is its tail.
SELECT read('1,"open\n2,"fine"\n3,"The "Oaks"\nHigh St",x\n5,y\n', :cols);
SELECT read('1,"open\n' || repeat('2,x\n', 3), :cols, $$max_record_size '10B'$$);
-- A well-quoted record of several lines is one reject.
SELECT read('1x,"one\ntwo"\n3,y\n4\n', 'a int, b text');
SELECT read('1,"one\ntwo"\n3,y\n', :cols, $$multiline 'off'$$);

-- quote, escape, delimiter
SELECT read($$'a,''b',"c\n$$, :cols, $$quote ''''$$);
SELECT read('"x,y"\n', :cols, $$quote ''$$);
SELECT read('"a\\"b","c\\\\"\n', :cols, $$escape '\'$$);
SELECT read('"a\\"b",c\n', :cols);
SELECT read('a|b||"c||d"\n|||\n', :cols, $$delimiter '||'$$);
SELECT read('x©¦y\n', :cols, $$delimiter '¦'$$);

-- text has COPY's escapes; hive has none, and no quotes.
SELECT to_json(read('a\\tb\\101\\x42\\\\\t\\N\n\\\\N\tc\\\nd\n', :cols, $$format 'text'$$));
SELECT read('"a\\t\001\\N\n\001x\n', :cols, $$format 'hive'$$);

-- null, default, force_null, force_not_null
SELECT read(',""\nNA,"NA"\n', :cols, $$skip_blank_lines 'off'$$);
SELECT read('x,""\nNA,"NA"\n', :cols, $$null 'NA'$$);
SELECT read('"",\n', $$a text OPTIONS (force_null 'on'), b text OPTIONS (force_not_null 'on')$$);
SELECT read('D,"D"\n1,D\n', 'a int DEFAULT 7, b text', $$default 'D'$$);

-- skip_lines and skip_footer count physical lines, in each file; comments may stand anywhere.
CALL shell('mkdir d');
CALL put('d/1', 'a "title\n1,x\n# a "note\n2,"y\n# data"\ntotal,2\n\n');
CALL put('d/2', 'short\n');
SELECT to_json(scan('d', :cols, $$skip_lines '1', skip_footer '2', comment '#'$$));
TABLE counts;

-- trailing_delimiter and trim
SELECT read('1,x,\n2,,\n3,y\n4,z,,\n', :cols, $$trailing_delimiter 'on'$$);
SELECT read('1,x,\n', :cols);
SELECT read(' 1 ,\tx y \n" 2 ",  \n   \n', :cols, $$trim 'on'$$);

-- Corrections come before verification.
SELECT read('1,x,extra\n2\nthree\n', 'a int, b text', $$ignore_extra_data 'on', fill_missing_fields 'on'$$);
TABLE counts;
SELECT read('1,x,extra\n2\n', 'a int, b text', $$ignore_extra_data 'on'$$);
SELECT read('1\n', 'a int, b text NOT NULL', $$fill_missing_fields 'on'$$);
SELECT read('1\000,x\000y\n2,caf\351s\n3\377,z\n', 'a int, b text', $$compatible_illegal_chars 'on'$$);
TABLE counts;

\i :srcdir/sql/include/end.sql
