#!/usr/bin/perl
# The sql blocks of README.md and of each page in docs/ run, in order, in a database of the page's
# own. A statement whose last line ends in "-- fails" must fail, and no other may.
use strict;
use warnings;

use File::Basename qw(basename);
use FindBin;
use PostgreSQL::Test::Utils;
use Test::More;

use lib $FindBin::RealBin;
use AuditTest qw(start_node);

my $top  = "$FindBin::RealBin/..";
my $node = start_node('docs');

# psql goes on after the error, and then stops at one of its own if there was none.
sub must_fail
{
	my ($line) = @_;

	return <<~"SQL";
		\\set ON_ERROR_STOP off
		$line
		\\set ON_ERROR_STOP on
		\\if :ERROR
		\\else
		DO 'BEGIN RAISE ''a statement that is marked as failing succeeded''; END';
		\\endif
		SQL
}

sub script_of
{
	my ($markdown) = @_;
	my @blocks = $markdown =~ /^[ ]*```sql[ ]*\n(.*?)^[ ]*```/msgx;

	return join '', map { /--[ ]fails\s*$/x ? must_fail($_) : $_ } map { split /^/x } @blocks;
}

# Returns psql's exit status and its messages.
sub run_page
{
	my ($name, $markdown) = @_;
	my $folder = PostgreSQL::Test::Utils::tempdir();
	my $script = script_of($markdown) =~ s{/tmp/}{$folder/}grx;

	$node->safe_psql('postgres', qq{CREATE DATABASE "$name"});
	my ($status, undef, $messages) = $node->psql($name, $script, on_error_stop => 1);
	return ($status, $messages);
}

sub block
{
	my (@lines) = @_;

	return join "\n", '```sql', @lines, "```\n";
}

is((run_page('marked', block('SELECT 1 /', '0; -- fails', 'SELECT 1;')))[0],
	0, 'a marked statement may fail');
isnt((run_page('unmarked', block('SELECT 1 / 0; -- fails') . block('SELECT 1 / 0;')))[0],
	0, 'no other may');
isnt((run_page('succeeding', block('SELECT 1; -- fails')))[0], 0, 'a marked statement must fail');

for my $page (grep { -f } "$top/README.md", glob "$top/docs/*.md")
{
	my $markdown = slurp_file($page);

	next if script_of($markdown) eq '';
	my ($status, $messages) = run_page(basename($page), $markdown);
	is($status, 0, basename($page) . ' runs') or diag $messages;
}

done_testing();
