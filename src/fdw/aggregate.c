/*
 * aggregate.c
 *		Plain aggregates over batches.
 *
 * A plain aggregate is built in, takes one column, and has its result for its state: count, min,
 * max, bool_and, and sum of small integers and floats. Its own transition function sees the same
 * values in the same order as in an Agg node, and the state also serves as a partial result.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"
#include "utils/acl.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "compat.h"
#include "fdw/aggregate.h"
#include "reader/verdict.h"

struct Aggregate
{
	AttrNumber attnum; /* 0 for count(*) */
	bool is_count;
	int64 count;

	FmgrInfo function;
	FunctionCallInfo transition; /* its first argument is the state */
	int16 state_length;
	bool state_by_value;
	MemoryContext memory;
};

static const Var *
column_of(const Aggref *call)
{
	Expr *argument =
		list_length(call->args) == 1 ? linitial_node(TargetEntry, call->args)->expr : NULL;

	if (argument != NULL && IsA(argument, RelabelType))
		argument = ((RelabelType *) argument)->arg;
	return argument != NULL && IsA(argument, Var) && ((Var *) argument)->varattno > 0
			   ? (Var *) argument
			   : NULL;
}

static bool
is_count(const Aggref *call)
{
	return call->aggfnoid == F_COUNT_ || call->aggfnoid == F_COUNT_ANY;
}

/* InvalidOid unless the state starts as NULL and is the result. */
static Oid
plain_transition_function(Oid aggregate)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	Form_pg_aggregate form;
	Oid function = InvalidOid;

	if (!HeapTupleIsValid(tuple))
		return InvalidOid;
	form = (Form_pg_aggregate) GETSTRUCT(tuple);
	if (!OidIsValid(form->aggfinalfn) &&
		heap_attisnull(tuple, Anum_pg_aggregate_agginitval, NULL) &&
		get_typtype(form->aggtranstype) == TYPTYPE_BASE && form->aggtranstype != XMLOID)
		function = form->aggtransfn;
	ReleaseSysCache(tuple);
	return function;
}

bool
aggregate_is_plain(const Aggref *call)
{
	if (call->aggfnoid >= FirstGenbkiObjectId || call->aggkind != AGGKIND_NORMAL ||
		call->aggorder != NIL || call->aggdistinct != NIL || call->aggfilter != NULL ||
		(!call->aggstar && column_of(call) == NULL))
		return false;
	return is_count(call) || OidIsValid(plain_transition_function(call->aggfnoid));
}

/* Adds the aggregate's column to the request. */
Aggregate *
aggregate_make(const Aggref *call, Request *request)
{
	Aggregate *aggregate = palloc0(sizeof(Aggregate));
	AclResult access = function_aclcheck(call->aggfnoid, GetUserId(), ACL_EXECUTE);

	if (access != ACLCHECK_OK)
		aclcheck_error(access, OBJECT_AGGREGATE, get_func_name(call->aggfnoid));
	InvokeFunctionExecuteHook(call->aggfnoid);
	aggregate->attnum = call->aggstar ? 0 : column_of(call)->varattno;
	aggregate->is_count = is_count(call);
	aggregate->memory = CurrentMemoryContext;
	if (aggregate->is_count)
	{
		if (aggregate->attnum > 0)
			request->checked = bms_add_member(request->checked, aggregate->attnum);
		return aggregate;
	}

	request->returned = bms_add_member(request->returned, aggregate->attnum);
	fmgr_info(plain_transition_function(call->aggfnoid), &aggregate->function);
	aggregate->transition = palloc0(SizeForFunctionCallInfo(2));
	InitFunctionCallInfoData(*aggregate->transition, &aggregate->function, 2, call->inputcollid,
							 NULL, NULL);
	aggregate->transition->args[0].isnull = true;
	get_typlenbyval(call->aggtranstype, &aggregate->state_length, &aggregate->state_by_value);
	return aggregate;
}

void
aggregate_reset(Aggregate *aggregate)
{
	aggregate->count = 0;
	if (aggregate->is_count)
		return;
	if (!aggregate->state_by_value && !aggregate->transition->args[0].isnull)
		pfree(DatumGetPointer(aggregate->transition->args[0].value));
	aggregate->transition->args[0].isnull = true;
}

/* How many of the rows have neither flag set. */
static int
count_clear(const bool *first, const bool *second, int nrows)
{
	int set = 0;
	int row = 0;

	for (; row + 8 <= nrows; row += 8)
		set += (int) ((word_load((const char *) first + row) |
					   word_load((const char *) second + row)) *
						  EACH_BYTE(1) >>
					  56);
	for (; row < nrows; row++)
		set += first[row] || second[row];
	return nrows - set;
}

/* The transition functions that are not strict, those of sum(), also pass over NULL. */
static void
advance(Aggregate *aggregate, const Column *column, const Batch *batch, int nrows, volatile int *at)
{
	FunctionCallInfo call = aggregate->transition;

	for (int row = 0; row < nrows; row++)
	{
		if (batch->dropped[row] || column->nulls[row])
			continue;
		*at = row;
		call->args[1].value = column->values[row];
		call->args[0].value = call->args[0].isnull && aggregate->function.fn_strict
								  ? column->values[row]
								  : FunctionCallInvoke(call);
		call->args[0].isnull = false;
	}
}

/* Adds the batch's first rows, and keeps track of the one that it is at. */
static void
add_rows(Aggregate *aggregate, Reader *reader, int nrows, volatile int *at)
{
	const Batch *batch = &reader->batch;
	NullableDatum *state;
	NullableDatum before;
	MemoryContext caller;

	if (aggregate->is_count)
	{
		const bool *nulls = aggregate->attnum > 0
								? column_at(&reader->columns, aggregate->attnum)->nulls
								: batch->dropped;

		aggregate->count += count_clear(batch->dropped, nulls, nrows);
		return;
	}
	state = &aggregate->transition->args[0];
	before = *state;
	caller = MemoryContextSwitchTo(batch->memory);
	advance(aggregate, column_at(&reader->columns, aggregate->attnum), batch, nrows, at);
	MemoryContextSwitchTo(aggregate->memory);
	if (!aggregate->state_by_value && !state->isnull &&
		(before.isnull || state->value != before.value))
	{
		state->value = datumCopy(state->value, false, aggregate->state_length);
		if (!before.isnull)
			pfree(DatumGetPointer(before.value));
	}
	MemoryContextSwitchTo(caller);
}

/* Returns the error of a sum that overflows, and cuts nrows down to the rows before it. */
static ErrorData *
try_add_rows(Aggregate *aggregate, Reader *reader, int *nrows)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *volatile error = NULL;
	volatile int at = 0;

	PG_TRY();
	{
		add_rows(aggregate, reader, *nrows, &at);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		*nrows = at;
	}
	PG_END_TRY();
	return error;
}

/* Fails as an Agg node would: at the first row that overflows, with the rejects before it logged.
 */
void
aggregates_add_batch(List *aggregates, Reader *reader)
{
	int nrows = reader->batch.nrows;
	ErrorData *first = NULL;
	ListCell *cell;

	foreach(cell, aggregates)
	{
		ErrorData *error = try_add_rows(lfirst(cell), reader, &nrows);

		if (error != NULL)
			first = error;
	}
	if (first == NULL)
		return;
	verdict_settle(reader, reader->batch.rows[nrows].record + 1);
	ReThrowError(first);
}

Datum
aggregate_result(const Aggregate *aggregate, bool *isnull)
{
	*isnull = !aggregate->is_count && aggregate->transition->args[0].isnull;
	return aggregate->is_count ? Int64GetDatum(aggregate->count)
							   : aggregate->transition->args[0].value;
}
