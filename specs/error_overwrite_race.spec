# With overwrite, the last run to finish wins, whole.

setup
{
	CREATE SERVER race_files FOREIGN DATA WRAPPER audit_fdw;
	CREATE FOREIGN TABLE race_source (id int) SERVER race_files
		OPTIONS (program 'printf "a\n1\nb\n"', log_errors_into 'race_errors', overwrite 'on',
			errors_log 'always');
}

teardown
{
	SET client_min_messages = warning;
	DROP SERVER race_files CASCADE;
	DROP TABLE race_errors;
}

session one
setup			{ SET client_min_messages = warning; BEGIN; }
step open		{ DECLARE slow CURSOR FOR TABLE race_source; }
step start		{ FETCH slow; }
step finish		{ FETCH ALL slow; }
step lock		{ LOCK race_errors IN ROW EXCLUSIVE MODE; }
step read_one	{ SELECT sum(id) AS one FROM race_source; }
step commit		{ COMMIT; }

session two
setup			{ SET client_min_messages = warning; }
step repeatable	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM race_errors; }
step read_two	{ SELECT sum(id) AS two FROM race_source; }
step clean		{ SELECT count(*) FROM race_source; }
step end		{ COMMIT; }
step winner		{ SELECT substring(issue__sql, 'slow|one|two') AS run, raw__data FROM race_errors; }

permutation open start read_two finish commit winner

# Its snapshot doesn't hide the earlier run from it.
permutation repeatable read_one commit read_two end winner

# A run that writes in its own transaction finishes at the commit, and the next waits for that.
permutation lock read_one read_two commit winner
permutation lock read_one clean commit winner
