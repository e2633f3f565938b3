/*
 * identity.c
 *		Tells this wrapper's tables from other wrappers', without loading their libraries.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "foreign/foreign.h"
#include "utils/lsyscache.h"

#include "options/identity.h"

bool
is_audit_server(Oid server)
{
	Oid handler = GetForeignDataWrapper(GetForeignServer(server)->fdwid)->fdwhandler;

	return OidIsValid(handler) && strcmp(get_func_name(handler), "handler") == 0 &&
		   strcmp(get_namespace_name(get_func_namespace(handler)), "audit_fdw") == 0;
}

bool
is_audit_table(Oid relid)
{
	return get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE &&
		   is_audit_server(GetForeignTable(relid)->serverid);
}
