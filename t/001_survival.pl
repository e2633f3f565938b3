#!/usr/bin/perl
# Rejects survive what only a real client or server can go through.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use AuditTest qw(start_node write_file dirty_table run_sql count_rows wait_until temporary_files);
use PostgreSQL::Test::Utils;
use Test::More;

my $node =
  start_node('survival', conf => "client_min_messages = warning\nmax_prepared_transactions = 1");
dirty_table($node, 't', "errors_log 'always'");

sub logged_is
{
	my ($expected, $name) = @_;

	is(count_rows($node, 't_errors'), $expected, $name);
	$node->safe_psql('postgres', 'TRUNCATE t_errors');
	return;
}

# It stalls at line 6, after two rejects.
my $stalling = 'SELECT CASE WHEN id = 6 THEN pg_sleep(600) END FROM t';

sub stalled_reader
{
	my $session = $node->background_psql('postgres', on_error_stop => 0);

	$session->query_until(qr/started/,
		"\\echo started\n$stalling;\n");
	wait_until($node, "EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')");
	return $session;
}

my (undef, $messages) = run_sql($node, "SET statement_timeout = '2s'; $stalling");
like($messages, qr/statement timeout/, 'the statement times out');
logged_is(2, 'a timeout');

my $session = stalled_reader();
$node->safe_psql('postgres',
	"SELECT pg_terminate_backend(pid, 180000) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
logged_is(2, 'a terminated session');
$session->{run}->kill_kill;

$session = $node->background_psql('postgres');
$session->query('BEGIN; SELECT sum(id) FROM t');
is(count_rows($node, 't_errors'), 3, 'a client that never commits');
$session->query('DECLARE c CURSOR FOR TABLE t; FETCH 2 c');
my $pid = $session->query('SELECT pg_backend_pid()');
$session->{run}->kill_kill;
wait_until($node, "NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $pid)");
logged_is(4, 'a client that vanishes with a cursor open');

run_sql($node, "BEGIN; SELECT sum(id) FROM t; PREPARE TRANSACTION 'p'; ROLLBACK PREPARED 'p'");
logged_is(3, 'a prepared transaction that is rolled back');

# The shell looks while the portal is still open: no other message has reached the server.
my $look = write_file($node, 'look', "psql -XAt -c 'SELECT count(*) FROM t_errors' postgres");
my $script = write_file($node, 'script', "BEGIN;\nTABLE t;\n\\shell sh $look\nROLLBACK;\n");
for my $protocol (qw(extended prepared))
{
	$node->command_like([ qw(pgbench -n -t 2 -M), $protocol, '-f', $script, 'postgres' ],
		qr/^3\n6$/m, "the $protocol protocol inside BEGIN");
	logged_is(6, 'and nothing more at its end');
}

# The library is loaded by a function, under a query whose plan is parallel.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE heap WITH (parallel_workers = 2) AS SELECT generate_series(1, 1000) AS id;
	CREATE FUNCTION total() RETURNS bigint LANGUAGE plpgsql PARALLEL RESTRICTED
		AS 'BEGIN RETURN (SELECT sum(id) FROM t); END';
});
$session = $node->background_psql('postgres');
$session->query('SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0');
$session->query('SET audit_fdw.data_audit = on; BEGIN');
like($session->query('EXPLAIN SELECT count(*), total() FROM heap'), qr/Gather/, 'a parallel plan');
is($session->query('SELECT count(*), total() FROM heap'), '1000|39', 'gives its answer');
logged_is(3, 'and logs before it completes');
is($session->query('SHOW audit_fdw.data_audit'), 'on', 'a switch set before the load holds');
$session->quit;

# Settings of the database's that would stop the writer
$node->safe_psql(
	'postgres', q{
	ALTER DATABASE postgres SET default_transaction_isolation = serializable;
	ALTER DATABASE postgres SET default_transaction_read_only = on;
});
run_sql($node, 'SELECT sum(id) FROM t');
$node->safe_psql('postgres', 'SET default_transaction_read_only = off; ALTER DATABASE postgres RESET ALL');
logged_is(3, 'a read-only database');

# The WAL writer is idle, so only a synchronous commit can have reached the log.
$node->append_conf('postgresql.conf', "synchronous_commit = off\nwal_writer_delay = 10s");
$node->restart;
$node->safe_psql('postgres', 'CHECKPOINT');
$session = $node->background_psql('postgres');
$session->query('BEGIN; SELECT sum(id) FROM t; SELECT sum(id) FROM t');
my @processes = split /\n/, $node->safe_psql('postgres', 'SELECT pid FROM pg_stat_activity');
kill 'STOP', @processes;
$node->kill9;
kill 'KILL', @processes;
$session->{run}->kill_kill;

# The server refuses to start while any of its old processes is left.
for (1 .. 10 * $PostgreSQL::Test::Utils::timeout_default)
{
	unlink $node->data_dir . '/postmaster.pid', $node->host . '/.s.PGSQL.' . $node->port . '.lock';
	last if $node->start(fail_ok => 1);
}
ok($node->log_contains('automatic recovery in progress'), 'the server has crashed');
logged_is(6, 'kill -9 of the server');
is_deeply([ temporary_files($node) ], [], 'no temporary file is left');

done_testing();
