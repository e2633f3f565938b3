\echo Use "CREATE EXTENSION audit_fdw" to load this file. \quit

CREATE SCHEMA audit_fdw;
GRANT USAGE ON SCHEMA audit_fdw TO PUBLIC;
