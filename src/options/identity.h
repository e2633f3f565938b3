/*
 * identity.h
 *		Tells this wrapper's tables from other wrappers'.
 */
#ifndef AUDIT_FDW_IDENTITY_H
#define AUDIT_FDW_IDENTITY_H

extern bool is_audit_server(Oid server);
extern bool is_audit_table(Oid relid);

#endif
