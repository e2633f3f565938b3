#!/usr/bin/perl
# Runs the recipe of docs/several-machines.md on three servers, of which the first coordinates.
use strict;
use warnings;
use FindBin;
use lib $FindBin::RealBin;
use AuditTest qw(start_node write_file run_sql count_rows wait_until);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my @nodes = map { start_node("node$_", conf => "listen_addresses = '127.0.0.1'") } 1 .. 3;
my ($coordinator) = @nodes;

sub sql { my ($node, $sql) = @_; return $node->safe_psql('postgres', $sql); }

sub sales
{
	my @ids = @_;

	return join '', "id,amount,note\n", map {
			$_ % 97 == 0 ? "$_,oops,dirty\n"
		  : $_ % 101 == 0 ? qq{$_,1,"broken" quote\n}
		  : qq{$_,$_.5,"two\nlines"\n}
	} @ids;
}

# One file is split by ranges, and the others are dealt out whole.
my $folder = $coordinator->basedir;
write_file($coordinator, 'large.csv', sales(1 .. 60_000));
write_file($coordinator, "small$_.csv", sales($_ * 100_000 .. $_ * 100_000 + 200)) for 1 .. 4;

my $page = slurp_file("$FindBin::RealBin/../docs/several-machines.md");
$page =~ s{/data/sales}{$folder}g;
$page =~ s{host 'node(\d)', port '5432'}{"host '127.0.0.1', port '" . $nodes[$1 - 1]->port . "'"}ge;
my ($on_node, $on_coordinator, $query, $load) = $page =~ /^```pgsql\n(.*?)^```/gms;

sql($nodes[ $_ - 1 ], "\\set k $_\n$on_node") for 1 .. 3;
sql($coordinator, $on_coordinator);
sql($coordinator, <<"SQL");
CREATE FOREIGN TABLE single (id int NOT NULL, amount numeric, note text) SERVER files
  OPTIONS (location '$folder/*.csv', errors_log 'always', log_errors_into 'single_errors', log_details 'on')
SQL

# Rows and rejects
my $rows = 'SELECT count(*), md5(string_agg((id, amount, note)::text, $$ $$ ORDER BY id)) FROM';
my $rejects = 'SELECT error__file__name, error__line, error__block__offset, error__msg, raw__data FROM %s ORDER BY 1, 2';
is(sql($coordinator, "$rows all_sales"), sql($coordinator, "$rows single"), "the rows are a single server's");
is( sql($coordinator, sprintf $rejects, 'all_sales_errors'),
	sql($coordinator, sprintf $rejects, 'single_errors'),
	"the rejects are a single server's");
is(count_rows($coordinator, '(SELECT DISTINCT shard FROM all_sales_errors) s'), 3, 'every node has some');
my $dirty = count_rows($coordinator, 'single_errors');
is( (split /\n/, sql($coordinator, $query))[0],
	sql($coordinator, 'SELECT count(*), sum(amount) FROM single'),
	"the recipe's query has a single server's answer");

my $total = 'SELECT shard, count(amount) FROM all_sales GROUP BY shard';
my $by_shard = 'SET enable_partitionwise_aggregate = on';
is(scalar(() = sql($coordinator, "$by_shard; EXPLAIN $total") =~ /Async Foreign Scan.*\n.*Aggregate on/g),
	3, 'the nodes aggregate');

# Each node stops at its first amount until all three have got there.
sql($_, <<'SQL') for @nodes;
CREATE FUNCTION meet(numeric) RETURNS boolean LANGUAGE sql
  RETURN (SELECT true FROM pg_advisory_xact_lock_shared(1));
ALTER FOREIGN TABLE sales ADD CONSTRAINT meet CHECK (meet(amount));
SQL
my $is_waiting = "EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted)";

sub close_gate
{
	my ($node) = @_;
	my $gate = $node->background_psql('postgres');

	$gate->query_safe('SELECT pg_advisory_lock(1)');
	return $gate;
}

sub start_query
{
	my ($statement) = @_;

	return IPC::Run::start([ 'psql', '-XAtq', '-d', $coordinator->connstr('postgres'), '-c', $statement ],
		'>', \my $output, '2>', \my $messages, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
}

for my $statement ("$by_shard; $total", 'SELECT count(amount) FROM all_sales')
{
	my @gates = map { close_gate($_) } @nodes;
	my $reader = start_query($statement);

	is(scalar(grep { $_->poll_query_until('postgres', "SELECT $is_waiting") } @nodes),
		3, "all scan at once: $statement");
	$_->quit for @gates;
	ok($reader->finish, 'and then finish');
}
sql($_, 'ALTER FOREIGN TABLE sales DROP CONSTRAINT meet') for @nodes;

# What the function refuses
sub refused
{
	my ($arguments, $expected) = @_;
	my (undef, $messages) = run_sql($coordinator, "SELECT audit_fdw.create_cluster_table($arguments)");

	like($messages, $expected, "refused: $expected");
}

sub refused_after
{
	my ($change, $undo, $expected) = @_;

	sql($nodes[2], "ALTER FOREIGN TABLE sales $change");
	refused("'{node1,node2,node3}', 'sales', 'other'", $expected);
	sql($nodes[2], "ALTER FOREIGN TABLE sales $undo");
}

refused("'{}', 'sales', 'other'", qr/at least one server/);
refused("'{files}', 'sales', 'other'", qr/no postgres_fdw server 'files'/);
refused("'{node1}', 'absent', 'other'", qr/node1 has no table public.absent/);
refused("'{node1}', 'single_errors', 'other'", qr/needs to be a foreign table of audit_fdw/);
refused("'{node1,node2}', 'sales', 'other'", qr{node1 needs the option shard '1/2'});
refused("'{node1,node2,node2}', 'sales', 'other'", qr{node2 needs the option shard '3/3'});
refused("'{node1,node2,node3}', 'sales', repeat('x', 60)", qr/is too long/);
refused_after("OPTIONS (SET errors_log 'on')", "OPTIONS (SET errors_log 'always')",
	qr/node3 needs the option errors_log 'always'/);
refused_after('OPTIONS (DROP log_errors_into)', "OPTIONS (ADD log_errors_into 'sales_error_table')",
	qr/needs the option log_errors_into/);
refused_after("OPTIONS (ADD reject_limit '5', ADD on_reject_limit 'stop')",
	'OPTIONS (DROP reject_limit, DROP on_reject_limit)', qr/needs the option on_reject_limit 'error'/);
refused_after('RENAME shard TO part', 'RENAME part TO shard', qr/needs the column "shard integer/);
refused_after('ADD sold timestamptz', 'DROP sold', qr/needs the option time_zone/);
refused_after('ADD sold date', 'DROP sold', qr/They differ in: columns\./);
refused_after("OPTIONS (ADD skip_footer '1')", 'OPTIONS (DROP skip_footer)', qr/They differ in: skip_footer\./);
is(count_rows($coordinator, "pg_class WHERE relname LIKE 'other%'"), 0, 'a refusal leaves nothing behind');

sql($_, q{CREATE SCHEMA "a.b"; ALTER FOREIGN TABLE sales SET SCHEMA "a.b"; ALTER TABLE "a.b".sales RENAME TO "it's";
	ALTER FOREIGN TABLE "a.b"."it's" OPTIONS (SET log_errors_into 'public.sales_error_table')}) for @nodes;
sql($coordinator, q{SELECT audit_fdw.create_cluster_table('{node1,node2,node3}', $$"a.b"."it's"$$, '"x;""y"')});
is(sql($coordinator, qq{$rows "x;""y"}), sql($coordinator, "$rows single"), 'names need no care');
is(count_rows($coordinator, '"x;""y_errors"'), $dirty, "the view has only its own table's rejects");
sql($_, q{ALTER TABLE "a.b"."it's" RENAME TO sales; ALTER FOREIGN TABLE "a.b".sales SET SCHEMA public}) for @nodes;

# A load on each node
sql($_, 'TRUNCATE sales_error_table') for @nodes;
sql($_, $load) for @nodes;
my $all_rows = 'SELECT id, amount, md5(note) FROM';
is_deeply(
	[ sort map { split /\n/, sql($_, "$all_rows sales_loaded") } @nodes ],
	[ sort split /\n/, sql($coordinator, "$all_rows single") ],
	"the nodes load a single server's rows");
is(count_rows($coordinator, 'all_sales_errors'), $dirty, 'and log its rejects');
is(sql($nodes[1], $load), '0|0', 'a repeated load adds nothing');

# No short answers
sub fails
{
	my ($name, $expected) = @_;
	my ($output, $messages) = run_sql($coordinator, 'SELECT count(amount) FROM all_sales');

	like($messages, $expected, "$name is an error");
	is($output, '', 'with no answer');
}

sql($nodes[1], "ALTER FOREIGN TABLE sales OPTIONS (ADD reject_limit '5')");
fails('a limit that trips on a node', qr/reject limit of 5 rows exceeded/);
sql($nodes[1], 'ALTER FOREIGN TABLE sales OPTIONS (DROP reject_limit)');

sql($nodes[2], 'ALTER FOREIGN TABLE sales ADD CHECK (meet(amount))');
my $gate = close_gate($nodes[2]);
my $reader = start_query('SELECT count(amount) FROM all_sales');
wait_until($nodes[2], $is_waiting);
$nodes[2]->stop('immediate');
ok(!$reader->finish, 'a node that stops during the scan is an error');
$gate->quit;
fails('a stopped node', qr/could not connect to server "node3"/);

$_->stop for @nodes[ 0, 1 ];
done_testing();
