\set ECHO none
RESET ALL;
SET client_min_messages = warning;
DROP SERVER test_files CASCADE;
DROP SCHEMA test CASCADE;
