#!/usr/bin/perl
# Failing and cancelled scans leak no memory, descriptors, temporary files or child processes.
use strict;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use AuditTest qw(start_node write_file dirty_table count_rows temporary_files);
use IO::Compress::Gzip qw(gzip);
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'needs /proc' unless -e "/proc/$$/status";

my $node = start_node('leaks',
	conf => "log_statement = none\nlog_min_messages = fatal\nclient_min_messages = error\njit = off");
my $path = dirty_table($node, 'logged', "errors_log 'always'", "reject_limit '1'");
gzip($path, \my $packed);
my $whole = write_file($node, 'whole.gz', $packed);
my $cut = write_file($node, 'cut.gz', substr $packed, 0, -12);
my %tables = (
	plain => "location '$path'",
	audited => "location '$path', errors_log 'always'",
	packed => "location '$whole'",
	truncated => "location '$cut', errors_log 'always'",
	missing => "location '$path.absent'",
	endless => "program 'yes x,y'");
$node->safe_psql(
	'postgres',
	join('', map { "CREATE FOREIGN TABLE $_ (id int, note text) SERVER files OPTIONS ($tables{$_});" } keys %tables)
	  . q{
	CREATE FUNCTION picky(int) RETURNS boolean LANGUAGE plpgsql STABLE
		AS 'BEGIN RETURN 1 / ($1 - 4) < 2; END';
	CREATE FUNCTION catch(query text, runs int) RETURNS void LANGUAGE plpgsql AS $$
	BEGIN
		FOR i IN 1 .. runs LOOP
			BEGIN EXECUTE query; EXCEPTION WHEN data_exception THEN NULL; END;
		END LOOP;
		RAISE 'done';
	END $$;
});

my $session = $node->background_psql('postgres', on_error_stop => 0);
$session->set_query_timer_restart;
my $pid = $session->query('SELECT pg_backend_pid()');
$session->query('\set VERBOSITY sqlstate');

sub process_size
{
	my ($field) = @_;
	my ($kilobytes) = slurp_file("/proc/$pid/status") =~ /^$field:\s*(\d+)/m or die "no $field";

	return $kilobytes * 1024;
}

sub usage
{
	my @descriptors = glob "/proc/$pid/fd/*";
	my @children = grep { (eval { slurp_file($_) } // '') =~ /\) \S $pid / } glob '/proc/[0-9]*/stat';

	return {
		contexts => scalar $session->query('SELECT sum(used_bytes) FROM pg_backend_memory_contexts'),
		process => process_size('VmSize'),
		held => { descriptors => scalar @descriptors, children => scalar @children,
			files => [ temporary_files($node) ] }
	};
}

# Returns how many of the runs failed with this SQLSTATE.
sub run_repeatedly
{
	my ($query, $runs, $sqlstate) = @_;
	my $script = write_file($node, 'script', "$query;\n" x $runs);

	$session->{stderr} = '';
	$session->query("\\i $script");
	my $failures = () = $session->{stderr} =~ /ERROR:  $sqlstate$/mg;
	$session->{stderr} = '';
	return $failures;
}

# The smallest leak, 8 bytes, would exceed the allowance in 10,000 runs.
sub leaks_nothing
{
	my ($name, $query, $runs, $sqlstate) = @_;

	run_repeatedly($query, 20, $sqlstate);
	usage();
	my $before = usage();
	is(run_repeatedly($query, $runs, $sqlstate), $runs, "$name: $runs runs fail");
	my $after = usage();
	cmp_ok($after->{contexts} - $before->{contexts}, '<', 4096, "$name: memory contexts");
	cmp_ok($after->{process} - $before->{process}, '<', 1024 * 1024, "$name: process memory");
	is_deeply($after->{held}, { %{ $before->{held} }, children => 0, files => [] },
		"$name: descriptors, children and files");
	return;
}

leaks_nothing('a dirty record', 'TABLE plain', 10_000, '22P02');
leaks_nothing('a cancel',
	'SELECT CASE WHEN id = 3 THEN pg_cancel_backend(pg_backend_pid()) END FROM audited', 10_000, '57014');
leaks_nothing('a compressed file', 'TABLE packed', 10_000, '22P02');
leaks_nothing('a truncated file', 'TABLE truncated', 10_000, '\w{5}');
leaks_nothing('a missing file', 'TABLE missing', 10_000, '58P01');
leaks_nothing('a function in WHERE', 'SELECT * FROM audited WHERE picky(id)', 10_000, '22012');
leaks_nothing('ten EXCEPTION blocks', "SELECT catch('TABLE plain', 10)", 1_000, 'P0001');

# Fewer runs, since each writes a temporary file or starts a process.
leaks_nothing('a self-join', 'SELECT count(*) / 0 FROM audited a JOIN audited b USING (id)', 2_000, '22012');
leaks_nothing('a program', 'TABLE endless', 500, '22P02');
leaks_nothing('a tripped limit', 'TABLE logged', 500, '22000');
is(count_rows($node, 'logged_errors'), 2 * 520, 'whose rejects were all logged');

# A trigger lets the writer tell its own size, once it has inserted them all.
my $many = write_file($node, 'many.csv', "1\n" . "x\n" x 1_000_000);
$node->safe_psql(
	'postgres', qq{
	CREATE FOREIGN TABLE many (id int) SERVER files
		OPTIONS (location '$many', log_errors_into 'many_errors', errors_log 'always');
	ALTER TABLE many_errors SET UNLOGGED;
	CREATE TABLE writer_size (bytes numeric);
	CREATE FUNCTION weigh() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN
		INSERT INTO public.writer_size SELECT sum(total_bytes) FROM pg_backend_memory_contexts;
		RETURN NULL; END';
	CREATE TRIGGER weigh AFTER INSERT ON many_errors EXECUTE FUNCTION weigh();
});
my $before = process_size('VmPeak');
$session->query('SELECT sum(id) FROM many');
is(count_rows($node, 'many_errors'), 1_000_000, 'a million rejects are logged');
cmp_ok(process_size('VmPeak') - $before, '<', 32 * 1024 * 1024, 'by a reader that stays small');
is($node->safe_psql('postgres', "SELECT bytes < 8 * 1024 * 1024 FROM writer_size"), 't', 'and a small writer');

$session->quit;
done_testing();
