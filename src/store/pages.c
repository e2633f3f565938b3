/*
 * pages.c
 *		Inserts formed tuples into a heap table, a page at a time.
 *
 * Indexes, triggers and constraints are the caller's business.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xlog.h"
#include "utils/rel.h"

#include "store/pages.h"

/* Another access method might clear the slots, and so free tuples that are in an arena. */
bool
relation_takes_pages(Relation relation)
{
	return relation->rd_tableam == GetHeapamTableAmRoutine();
}

/* They live in the current memory context. */
Carriers
carriers_make(void)
{
	return (Carriers){CurrentMemoryContext, palloc(0)};
}

void
carriers_grow(Carriers *carriers)
{
	MemoryContext caller = MemoryContextSwitchTo(carriers->memory);
	int capacity = 2 * carriers->capacity + 8;

	carriers->slots = repalloc(carriers->slots, capacity * sizeof(TupleTableSlot *));
	while (carriers->capacity < capacity)
		carriers->slots[carriers->capacity++] = MakeSingleTupleTableSlot(NULL, &TTSOpsHeapTuple);
	MemoryContextSwitchTo(caller);
}

/* Empties the carriers, and leaves each tuple's new place in its t_self. */
void
carriers_insert(Carriers *carriers, Relation relation, CommandId command, BulkInsertState bulk)
{
	int count = carriers->count;

	carriers->count = 0;
	if (count > 0)
		table_multi_insert(relation, carriers->slots, count, command, 0, bulk);
	/*
	 * The WAL writer can then wait for the disk while this process works, and the commit has less
	 * to.
	 */
	XLogSetAsyncXactLSN(XactLastRecEnd);

	/* A tuple that had to be toasted was inserted as a copy. */
	for (int i = 0; i < count; i++)
		((HeapTupleTableSlot *) carriers->slots[i])->tuple->t_self = carriers->slots[i]->tts_tid;
}
