#!/usr/bin/perl
# Dump and restore, pg_upgrade, a hot standby and DROP EXTENSION keep error tables whole.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use AuditTest qw(start_node write_file dirty_table run_sql count_rows);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('primary', allows_streaming => 1);
my $folder = $node->basedir;

# One error table sorts before its foreign table in a dump, and one after it.
my $path = dirty_table($node, 't', "log_details 'on'");
$node->safe_psql(
	'postgres', qq{
	CREATE ROLE regress_owner NOLOGIN;
	ALTER FOREIGN TABLE t OWNER TO regress_owner;
	ALTER TABLE t_errors OWNER TO regress_owner;
	CREATE INDEX ON t_errors (error__line);
	CREATE SCHEMA logs;
	CREATE FOREIGN TABLE o (id int, note text) SERVER files
		OPTIONS (location '$path', log_errors_into 'logs."O"', overwrite 'on');
	SET audit_fdw.data_audit = on;
	TABLE t;
	TABLE o;
});
my $state = q{
	TABLE t_errors; TABLE logs."O"; SELECT * FROM audit_fdw.tables ORDER BY 1;
	SELECT tablename, tableowner, hasindexes FROM pg_tables
	WHERE schemaname IN ('public', 'logs') ORDER BY 1;
};
my $counts = 'SELECT (SELECT count(*) FROM t_errors), (SELECT count(*) FROM logs."O")';
my $original = $node->safe_psql('postgres', $state);
is($node->safe_psql('postgres', $counts), '3|3', 'there are rejects to keep');

sub is_whole
{
	my ($server, $database, $name) = @_;

	is($server->safe_psql($database, $state), $original, "$name keeps tables and rejects");
	$server->safe_psql($database, 'SET audit_fdw.data_audit = on; TABLE t; TABLE o');
	is($server->safe_psql($database, $counts), '6|3', "logging goes on after $name");
	return;
}

$node->command_ok([ 'pg_dump', '-f', "$folder/dump.sql", 'postgres' ], 'plain dump');
$node->command_ok([ 'pg_dump', '-Fc', '-f', "$folder/dump", 'postgres' ], 'custom dump');
my %restores = (
	psql => [ qw(psql -X -v ON_ERROR_STOP=1 -f), "$folder/dump.sql" ],
	parallel_restore => [ qw(pg_restore -e -j 4), "$folder/dump" ],
	single_restore => [ qw(pg_restore -1), "$folder/dump" ]);
for my $name (sort keys %restores)
{
	$node->safe_psql('postgres', "CREATE DATABASE $name");
	$node->command_ok([ @{ $restores{$name} }, '-d', $name ], "$name succeeds");
	is_whole($node, $name, $name);
}
$node->command_ok([ qw(pg_restore -e --clean -d single_restore), "$folder/dump" ], 'restore over itself');
is_whole($node, 'single_restore', 'pg_restore --clean');

$node->safe_psql('psql', 'DROP EXTENSION audit_fdw CASCADE');
is($node->safe_psql('psql', $counts), '6|3', 'DROP EXTENSION leaves error tables');

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'audit_fdw.data_audit = on');
$standby->start;
like((run_sql($standby, 'TABLE t'))[1], qr/ERROR:  .* on a standby\nHINT:  Use audit_fdw.validate\(\)/,
	'a standby fails at the first reject');
is_deeply([ run_sql($standby, 'SELECT id FROM t LIMIT 1') ], [ 1, '' ], 'and not before');
is_deeply([ run_sql($standby, 'SELECT count(*) FROM o') ], [ 10, '' ], 'a clean scan overwrites nothing there');
is(count_rows($standby, "audit_fdw.validate('t')"), 3, 'validate() works there');
$node->safe_psql('postgres', "CREATE FOREIGN TABLE unlogged (id int, note text) SERVER files OPTIONS (location '$path')");
$node->wait_for_catchup($standby);
is($standby->safe_psql('postgres', 'SELECT count(id) FROM unlogged'), 7, 'as does a table with no error table');
$standby->promote;
$standby->safe_psql('postgres', 'DROP FOREIGN TABLE unlogged');
is_whole($standby, 'postgres', 'promotion');
$standby->stop;

$node->safe_psql('postgres', "DROP FOREIGN TABLE unlogged; " . join '', map { "DROP DATABASE $_;" } keys %restores);
$node->stop;
my $new = PostgreSQL::Test::Cluster->new('upgraded');
my $programs = $new->config_data('--bindir');
$new->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
chdir $folder or die "could not enter $folder: $!";
command_ok(
	[
		'pg_upgrade', '--no-sync', '-b', $programs, '-B', $programs,
		'-d', $node->data_dir, '-D', $new->data_dir, '-s', $new->host,
		'-p', $node->port, '-P', $new->port
	],
	'pg_upgrade succeeds');
$new->start;
is_whole($new, 'postgres', 'pg_upgrade');

done_testing();
