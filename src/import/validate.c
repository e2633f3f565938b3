/*
 * validate.c
 *		audit_fdw.validate(): a scan of every column whose rejects go to the caller.
 */
#include "postgres.h"

#include "access/table.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rls.h"
#include "utils/timestamp.h"

#include "audit/statement.h"
#include "compat.h"
#include "import/source_table.h"
#include "reader/reader.h"

PG_FUNCTION_INFO_V1(audit_fdw_validate);

typedef struct Collector
{
	ReturnSetInfo *result;
	MemoryContext row_memory;
} Collector;

/* Text and bytea are laid out alike. */
static Datum
datum_of(Field field)
{
	return field.text != NULL ? PointerGetDatum(cstring_to_text_with_len(field.text, field.length))
							  : (Datum) 0;
}

static void
collect(Ledger *ledger, const Reject *reject)
{
	const Collector *collector = ledger->divert_argument;
	MemoryContext caller = MemoryContextSwitchTo(collector->row_memory);
	Datum values[ERROR_COLUMNS] = {
		[ERROR_TIME] = TimestampTzGetDatum(ledger->job.run.time),
		[ERROR_SQL] = CStringGetTextDatum(ledger->job.run.sql),
		[ERROR_TABLE_NAME] = CStringGetTextDatum(ledger->job.run.table_name),
		[ERROR_FILE] = datum_of(reject->texts[REJECT_FILE]),
		[ERROR_OFFSET] = Int64GetDatum(reject->facts.offset),
		[ERROR_MESSAGE] = datum_of(reject->texts[REJECT_MESSAGE]),
		[ERROR_RAW_DATA] = datum_of(reject->texts[REJECT_RAW_DATA]),
		[ERROR_LINE] = Int64GetDatum(reject->facts.line),
		[ERROR_COLUMN] = datum_of(reject->texts[REJECT_COLUMN]),
		[ERROR_KIND] = CStringGetTextDatum(fault_kind_names[reject->facts.kind]),
		[ERROR_SQLSTATE] = CStringGetTextDatum(unpack_sql_state(reject->facts.sqlstate)),
		[ERROR_RAW_BYTES] = datum_of(reject->texts[REJECT_RAW_BYTES]),
	};
	bool nulls[ERROR_COLUMNS];

	for (ErrorColumn column = 0; column < ERROR_COLUMNS; column++)
		nulls[column] =
			TupleDescAttr(collector->result->setDesc, column)->attlen < 0 && values[column] == 0;
	tuplestore_putvalues(collector->result->setResult, collector->result->setDesc, values, nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(collector->row_memory);
}

/* Row security could hide the very rejects that the caller would be shown. */
static bool
may_read_error_table(const Options *options, Oid source_owner)
{
	ErrorTable table;
	Oid relid;

	if (options->log_errors_into.name == NULL)
		return false;
	table = error_table_of(options, source_owner);
	relid = error_table_find(&table);
	return (get_rel_relkind(relid) == RELKIND_RELATION ||
			get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE) &&
		   schema_aclcheck(get_rel_namespace(relid), GetUserId(), ACL_USAGE) == ACLCHECK_OK &&
		   pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
		   check_enable_rls(relid, InvalidOid, true) != RLS_ENABLED;
}

static bool
may_see_values(Relation relation, const Options *options)
{
	Oid owner = relation->rd_rel->relowner;

	return options->log_raw_data &&
		   (has_privs_of_role(GetUserId(), owner) || may_read_error_table(options, owner));
}

static void
read_all(Statement *statement, Relation relation, Collector *collector)
{
	const Options *options = options_of_table(RelationGetRelid(relation));
	Policy policy = {DIRTY_IS_REJECTED, true, false};
	Ledger *ledger = statement_ledger(statement, relation, options, policy);
	Reader *reader = reader_make(&(Request){.relation = relation,
											.options = options,
											.policy = policy,
											.ledger = ledger,
											.checked = all_attributes(relation)});

	ledger->divert = collect;
	ledger->divert_argument = collector;
	reader->reveals = reader->columns.all_are_visible = may_see_values(relation, options);
	while (reader_next_batch(reader))
		CHECK_FOR_INTERRUPTS();
	reader_end(reader);
}

Datum
audit_fdw_validate(PG_FUNCTION_ARGS)
{
	Relation relation = source_table_open(PG_GETARG_OID(0));
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "audit_fdw validation", ALLOCSET_DEFAULT_SIZES);
	Collector collector = {
		(ReturnSetInfo *) fcinfo->resultinfo,
		AllocSetContextCreate(memory, "audit_fdw reject", ALLOCSET_DEFAULT_SIZES)};
	MemoryContext caller;
	Statement *statement;

	InitMaterializedSRF(fcinfo, 0);
	caller = MemoryContextSwitchTo(memory);
	statement = statement_begin(debug_query_string);
	read_all(statement, relation, &collector);
	statement_settle(statement);
	statement_end(statement);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	table_close(relation, NoLock);
	return (Datum) 0;
}
