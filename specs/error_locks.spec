# Locks on the error table delay a reader at most; they never hang it or lose its rejects.

setup
{
	CREATE SERVER locks_files FOREIGN DATA WRAPPER audit_fdw;
	CREATE FOREIGN TABLE locks_source (id int) SERVER locks_files
		OPTIONS (program 'printf "1\na\nb\n"', log_errors_into 'locks_errors', errors_log 'always');
}

teardown
{
	SET client_min_messages = warning;
	DROP SERVER locks_files CASCADE;
	DROP TABLE locks_errors;
}

session reader
setup			{ SET client_min_messages = warning; }
step begin		{ BEGIN; }
step look		{ SELECT count(*) FROM locks_errors; }
step read		{ SELECT sum(id) FROM locks_source; }
step fail		{ SELECT sum(id) / 0 FROM locks_source; }
step impatient	{ SET LOCAL lock_timeout = '10ms'; }
step end		{ ROLLBACK; }

session other
step other_begin	{ BEGIN; }
step truncate		{ TRUNCATE locks_errors; }
step drop			{ DROP TABLE locks_errors; }
step delete			{ DELETE FROM locks_errors; }
step other_look		{ SELECT count(*) FROM locks_errors; }
step other_commit	{ COMMIT; }

# Rejects are there for others while the reader's transaction is open.
permutation begin read other_look end

# A TRUNCATE that is queued behind the reader doesn't block the reader's writer.
permutation begin look truncate read look end look
permutation begin look truncate fail end look

# The reader waits for a TRUNCATE or a DROP that came first, and then writes.
permutation other_begin truncate read other_commit look
permutation other_begin drop read other_commit look

# It waits no longer than its lock_timeout.
permutation other_begin truncate begin impatient read(*) end other_commit look

# Appending doesn't wait for a DELETE.
permutation read other_begin delete read other_commit look
