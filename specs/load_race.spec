# Loads that race: each file is taken once, a duplicate waits for its rival, and a reject replays once.

setup
{
	CREATE SERVER race_files FOREIGN DATA WRAPPER audit_fdw;
	CREATE TABLE race (id int PRIMARY KEY CHECK (id <> 3));
	DO $$
	DECLARE
		file text := current_setting('data_directory') || '/load_race.csv';
	BEGIN
		EXECUTE format('COPY (SELECT generate_series(1, 3)) TO %L', file);
		EXECUTE format('CREATE FOREIGN TABLE race_in (id int) SERVER race_files
			OPTIONS (location %L, log_errors_into ''race_rejects'', log_details ''on'')', file);
	END $$;
}

teardown
{
	DROP TABLE race, race_rejects;
	SET client_min_messages = warning;
	DROP SERVER race_files CASCADE;
}

session a
setup			{ SET client_min_messages = warning; BEGIN; }
step a_once		{ SELECT rows_loaded, files_skipped FROM audit_fdw.load('race_in', 'race', once => true); }
step a_insert	{ INSERT INTO race VALUES (2); }
step a_replay	{ SELECT * FROM audit_fdw.replay('race_in', 'race'); }
step a_commit	{ COMMIT; }
step a_rollback	{ ROLLBACK; }

session b
setup			{ SET client_min_messages = warning; }
step b_snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM race; }
step b_once		{ SELECT rows_loaded, files_skipped FROM audit_fdw.load('race_in', 'race', once => true); }
step b_mend		{ UPDATE race_rejects SET raw__data = '4'; }
step b_replay	{ SELECT * FROM audit_fdw.replay('race_in', 'race'); }
step b_commit	{ COMMIT; }

permutation a_once b_once a_commit
permutation a_once b_once a_rollback
permutation b_snapshot a_once b_once a_commit b_commit
permutation a_insert b_once a_commit
permutation a_insert b_once a_rollback
permutation b_once b_mend a_replay b_replay a_commit
