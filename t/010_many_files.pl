#!/usr/bin/perl
# A table of 10,000 small files needs one descriptor at a time, whatever ends its scans.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use AuditTest          qw(start_node write_file run_sql count_rows);
use IO::Compress::Gzip qw(gzip);
use Test::More;

my $node = start_node('many_files', conf => 'max_files_per_process = 64');
my $folder = $node->basedir . '/parts';

# Each has a header and one clean record. Every 10th is compressed, every 100th has a dirty record.
mkdir $folder;
mkdir "$folder/$_" for 0 .. 99;
for my $id (1 .. 10_000)
{
	my $text = "note,id\nclean,$id\n" . ($id % 100 ? '' : "dirty,x\n");
	my $bytes = $text;

	gzip(\$text, \$bytes) if $id % 10 == 0;
	write_file($node, sprintf('parts/%d/part-%05d', $id % 100, $id), $bytes);
}
$node->safe_psql('postgres', <<"SQL");
CREATE FOREIGN TABLE parts (id int, note text) SERVER files
  OPTIONS (location '$folder', log_errors_into 'rejects');
CREATE FOREIGN TABLE matches (id int, note text) SERVER files OPTIONS (location '$folder/*/part-*');
CREATE FOREIGN TABLE dirty (id int, note text) SERVER files OPTIONS (location '$folder/0');
SQL

for my $table (qw(parts matches))
{
	my ($output) = run_sql($node, <<"SQL");
SET audit_fdw.data_audit = on;
SELECT count(id), sum(id) FROM $table;
SELECT count(*), sum(rows_read), sum(rows_rejected) FROM audit_fdw.last_scan();
SQL
	is($output, "10000|50005000\n10000|10100|100", "$table: every file is read and accounted for");
}
is(count_rows($node, '(SELECT DISTINCT error__file__name FROM rejects) AS files'),
	100, 'rejects name their files');

my ($output, $messages) = run_sql($node,
	"SELECT sum(id) FROM dirty;\nSELECT note FROM dirty LIMIT 1;\n" x 70
	  . 'SELECT count(*) FROM parts;');
is(scalar(() = $messages =~ /ERROR:  line 3, column id/g), 70, 'each scan fails on the dirty record');
is($output, "clean\n" x 70 . '10100', 'failed and abandoned scans leave no descriptor open');

done_testing();
