# When a row that a statement joins to a foreign table is updated meanwhile, the join and the
# conditions are checked again. The rejects are still logged once.

setup
{
	CREATE SERVER recheck_files FOREIGN DATA WRAPPER audit_fdw;
	CREATE FOREIGN TABLE recheck_file (id int, amount int) SERVER recheck_files
		OPTIONS (program 'printf "1,10\n2,bad\n3,30\n4,40\n"', errors_log 'always',
				 log_errors_into 'recheck_rejects');
	CREATE TABLE recheck_account (id int, balance int);
	INSERT INTO recheck_account VALUES (1, 0), (3, 0), (4, 0);
}

teardown
{
	SET client_min_messages = warning;
	DROP SERVER recheck_files CASCADE;
	DROP TABLE recheck_account, recheck_rejects;
}

session other
step change
{
	BEGIN;
	UPDATE recheck_account SET balance = 1 WHERE id = 1;
	UPDATE recheck_account SET id = 5 WHERE id = 3;
}
step commit { COMMIT; }

session reader
step update_from
{
	UPDATE recheck_account a SET balance = balance + amount
	FROM recheck_file f WHERE f.id = a.id AND amount < 35;
}
step update_by_aggregate
{
	UPDATE recheck_account a
	SET balance = (SELECT sum(amount) + a.balance FROM recheck_file WHERE amount > 10)
	WHERE id < 5;
}
step lock_rows
{
	SELECT * FROM recheck_account a JOIN recheck_file f USING (id)
	WHERE amount < 35 ORDER BY id FOR UPDATE OF a;
}
step look
{
	SELECT *, (SELECT count(*) FROM recheck_rejects) AS rejects FROM recheck_account ORDER BY id;
}

permutation change update_from commit look
permutation change update_by_aggregate commit look
permutation change lock_rows commit look
