# What the TAP tests share. A test begins with
#
#   use FindBin;
#   use lib $FindBin::RealBin;
#   use AuditTest qw(start_node write_file);
package AuditTest;

use strict;
use warnings;

use Carp     qw(croak);
use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(start_node write_file dirty_table run_sql count_rows
  wait_until wait_for_writer temporary_files);

# Starts a UTF8 server, with the extension and the server "files" in the database postgres.
# Takes conf => lines for postgresql.conf, and whatever the node's init() takes.
sub start_node
{
	my ($name, %options) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);
	my $conf = delete $options{conf} // '';

	$node->init(extra => [ '--encoding=UTF8', '--no-locale' ], %options);
	$node->append_conf('postgresql.conf', $conf);
	$node->start;
	$node->safe_psql('postgres',
		'CREATE EXTENSION audit_fdw; CREATE SERVER files FOREIGN DATA WRAPPER audit_fdw');
	return $node;
}

# Writes bytes to a file in the node's folder, and returns its path.
sub write_file
{
	my ($node, $name, $bytes) = @_;
	my $path = $node->basedir . "/$name";

	open my $file, '>:raw', $path or croak "could not open $path: $!";
	print {$file} $bytes;
	close $file or croak "could not write $path: $!";
	return $path;
}

# Creates a foreign table (id int, note text) of 10 records, of which lines 2, 5 and 9 are dirty.
# It logs into <name>_errors. More options can be given as SQL.
sub dirty_table
{
	my ($node, $name, @options) = @_;
	my $path = write_file($node, "$name.csv",
		join '', map { /^[259]$/ ? "x$_,dirty\n" : "$_,clean\n" } 1 .. 10);
	my $options = join ', ', "location '$path'", "log_errors_into '${name}_errors'", @options;

	$node->safe_psql('postgres',
		"CREATE FOREIGN TABLE $name (id int, note text) SERVER files OPTIONS ($options)");
	return $path;
}

# Runs a script in one connection, going on after errors. Returns its output and its messages.
sub run_sql
{
	my ($node, $sql) = @_;
	my (undef, $output, $messages) = $node->psql('postgres', $sql, on_error_stop => 0);

	return ($output, $messages);
}

sub count_rows
{
	my ($node, $from) = @_;

	return $node->safe_psql('postgres', "SELECT count(*) FROM $from");
}

sub wait_until
{
	my ($node, $condition) = @_;

	$node->poll_query_until('postgres', "SELECT $condition")
	  or croak "gave up waiting until $condition";
	return;
}

# Returns the process id of the reject writer, once it has this wait event.
sub wait_for_writer
{
	my ($node, $event) = @_;
	my $writer = "SELECT pid FROM pg_stat_activity
		WHERE backend_type = 'audit_fdw reject writer' AND wait_event = '$event'";

	wait_until($node, "EXISTS ($writer)");
	return $node->safe_psql('postgres', $writer);
}

sub temporary_files
{
	my ($node) = @_;
	my @files = glob $node->data_dir . '/base/pgsql_tmp/*';

	return @files;
}

1;
