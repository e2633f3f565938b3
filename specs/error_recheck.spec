# The recheck of a row that was updated meanwhile scans a subquery again, and logs nothing twice.

setup
{
	CREATE SERVER recheck_files FOREIGN DATA WRAPPER audit_fdw;
	CREATE FOREIGN TABLE recheck_source (id int) SERVER recheck_files
		OPTIONS (program 'printf "a\n1\nb\n"', log_errors_into 'recheck_errors', errors_log 'always');
	CREATE TABLE recheck_target AS SELECT 2 AS id;
}

teardown
{
	SET client_min_messages = warning;
	DROP SERVER recheck_files CASCADE;
	DROP TABLE recheck_errors, recheck_target;
}

session first
step change	{ BEGIN; UPDATE recheck_target SET id = 3; }
step commit	{ COMMIT; }

session second
step update	{ UPDATE recheck_target SET id = id * 10 WHERE id NOT IN (TABLE recheck_source) RETURNING id; }
step logged	{ SELECT raw__data FROM recheck_errors; }

permutation change update commit logged
