#!/usr/bin/perl
# Repairs of illegal characters go to the server log: the first ten, then a count.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use AuditTest qw(start_node write_file run_sql);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('repairs');
my $path = write_file($node, 'input', "clean\n" . "caf\xe9\n" x 12);

my ($output, $messages) = run_sql($node, <<"SQL");
CREATE FOREIGN TABLE t (v text) SERVER files
  OPTIONS (location '$path', compatible_illegal_chars 'on');
SELECT count(*) FROM t WHERE v = 'caf?';
SQL
is($output, 12, 'the records are repaired');
like($messages, qr/13 read, 13 valid, 0 rejected, 12 corrected$/, 'the client gets a count');

my $log = slurp_file($node->logfile);
is_deeply([ $log =~ /replaced illegal characters in line (\d+)/g ], [ 2 .. 11 ], 'ten are listed');
like($log, qr/replaced illegal characters in 12 records of public\.t/, 'all are counted');

done_testing();
