#!/usr/bin/perl
# validate() and infer() write nothing, so they work on a standby.
use strict;
use warnings;

use FindBin;
use PostgreSQL::Test::Cluster;
use Test::More;

use lib $FindBin::RealBin;
use AuditTest qw(start_node dirty_table);

my $primary = start_node('primary', allows_streaming => 1);
my $path    = dirty_table($primary, 'stock', "errors_log 'always'", "overwrite 'on'");
my $standby = PostgreSQL::Test::Cluster->new('standby');

$primary->backup('backup');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;

is( $standby->safe_psql(
		'postgres', q{
		SELECT pg_is_in_recovery();
		SELECT string_agg(raw__data, ' ') FROM audit_fdw.validate('stock');
		SELECT rows_read, rows_rejected FROM audit_fdw.last_scan()}),
	"t\nx2,dirty x5,dirty x9,dirty\n10|3",
	'validate() returns the rejects');
like(
	$standby->safe_psql('postgres', "SELECT audit_fdw.infer('$path', 'guessed')"),
	qr/^CREATE[ ]FOREIGN[ ]TABLE[ ]guessed/x,
	'infer() returns a statement');

done_testing();
