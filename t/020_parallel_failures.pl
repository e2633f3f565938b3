#!/usr/bin/perl
# A parallel scan that is cancelled, or loses a worker, keeps the rejects that it has found.
use strict;
use warnings;
use FindBin;
use lib $FindBin::RealBin;
use AuditTest qw(start_node write_file count_rows temporary_files);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('parallel', conf => <<'CONF');
parallel_setup_cost = 0
parallel_tuple_cost = 0
min_parallel_table_scan_size = 0
parallel_leader_participation = off
audit_fdw.block_size = 128
CONF
my $file = write_file($node, 'numbers.csv', join '', map { $_ % 10 ? "$_\n" : "bad\n" } 1 .. 2000);
$node->safe_psql('postgres', <<"SQL");
CREATE FOREIGN TABLE numbers (n int) SERVER files
  OPTIONS (location '$file', errors_log 'always', log_errors_into 'rejects', log_details 'on');
CREATE FUNCTION stall(n int) RETURNS int LANGUAGE plpgsql PARALLEL SAFE AS
  'BEGIN IF n > 1000 THEN PERFORM pg_sleep(3600); END IF; RETURN n; END';
SQL

my $stalled = q{FROM pg_stat_activity WHERE backend_type = 'parallel worker' AND wait_event = 'PgSleep'};

# Stalls both workers past line 1000, and then runs the action.
sub interrupt_scan
{
	my ($name, $action, $message) = @_;
	my ($out, $err) = ('', '');

	$node->safe_psql('postgres', 'TRUNCATE rejects');
	my $psql = IPC::Run::start(
		[   'psql', '-XAtq', '-d', $node->connstr('postgres'),
			'-c', 'SELECT sum(stall(n)) FROM numbers',
			'-c', 'SELECT rows_rejected, rows_read > 1000, status FROM audit_fdw.last_scan()'
		],
		'>', \$out, '2>', \$err,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	ok($node->poll_query_until('postgres', "SELECT count(*) = 2 $stalled"), "$name: two workers scan");
	$node->safe_psql('postgres', "SELECT $action $stalled LIMIT 1");
	$psql->finish;

	my $logged = count_rows($node, 'rejects');
	like($err, $message, "$name: the statement fails");
	is($out, "$logged|t|failed\n", "$name: the session lives, and its counters agree with the log");
	cmp_ok($logged, '>=', 100, "$name: the rejects before the stall are logged");
	is( $node->safe_psql('postgres', "SELECT string_agg(error__line::text, ' ' ORDER BY error__line) FROM rejects"),
		join(' ', map { 10 * $_ } 1 .. $logged),
		"$name: with no gap and none twice");
	is_deeply([ temporary_files($node) ], [], "$name: no file is left");
}

interrupt_scan('cancel', 'pg_cancel_backend(leader_pid)', qr/canceling statement due to user request/);
interrupt_scan('killed worker', 'pg_terminate_backend(pid)', qr/terminating .* due to administrator command/);

$node->stop;
done_testing();
