/*
 * pages.h
 *		Inserts formed tuples into a heap table, a page at a time.
 */
#ifndef AUDIT_FDW_PAGES_H
#define AUDIT_FDW_PAGES_H

#include "access/heapam.h"

/* Slots that only carry tuples to heap_multi_insert(). */
typedef struct Carriers
{
	MemoryContext memory;
	TupleTableSlot **slots;
	int capacity;
	int count;
} Carriers;

extern Carriers carriers_make(void);
extern void carriers_grow(Carriers *carriers);
extern void carriers_insert(Carriers *carriers, Relation relation, CommandId command,
							BulkInsertState bulk);
extern bool relation_takes_pages(Relation relation);

/* A tuple that its slot did not claim to own would be copied first. */
static inline void
carriers_add(Carriers *carriers, HeapTuple tuple)
{
	HeapTupleTableSlot *slot;

	if (unlikely(carriers->count == carriers->capacity))
		carriers_grow(carriers);
	slot = (HeapTupleTableSlot *) carriers->slots[carriers->count++];
	slot->tuple = tuple;
	slot->base.tts_flags = TTS_FLAG_SHOULDFREE;
}

#endif
