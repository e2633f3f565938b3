/*
 * tuple.h
 *		Forms heap tuples quickly.
 */
#ifndef AUDIT_FDW_TUPLE_H
#define AUDIT_FDW_TUPLE_H

#include "executor/tuptable.h"

#include "convert/batch.h"

typedef struct TupleShape TupleShape;

extern TupleShape *tuple_shape_of(TupleDesc description);
extern HeapTuple tuple_form(TupleShape *shape, const TupleTableSlot *slot, Arena *arena);

#endif
