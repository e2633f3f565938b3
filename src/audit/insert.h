/*
 * insert.h
 *		Moves a spool into the error table, in the current transaction.
 */
#ifndef AUDIT_FDW_INSERT_H
#define AUDIT_FDW_INSERT_H

#include "datatype/timestamp.h"

#include "audit/error_table.h"
#include "audit/spool.h"

#define LOGGED_SQL_LENGTH 1024
#define QUALIFIED_NAME_SIZE (4 * NAMEDATALEN + 8)

/* What all rejects of one table in one statement have in common. */
typedef struct Run
{
	TimestampTz time;
	char sql[LOGGED_SQL_LENGTH + 1];
	char table_name[QUALIFIED_NAME_SIZE];
} Run;

/* It holds no pointers, so it can go to another process. */
typedef struct WriteJob
{
	Run run;
	ErrorTable table;
	Oid relid; /* InvalidOid if the table is to be created */
	char spool_path[SPOOL_PATH_SIZE];
	int64 count;
	bool replace; /* the foreign table's earlier rejects go */
	/* The reader may see the file's values, which an error of the error table's can quote. */
	bool may_reveal;
} WriteJob;

extern void lock_for_insert(const WriteJob *job);
extern void insert_rejects(const WriteJob *job);

#endif
