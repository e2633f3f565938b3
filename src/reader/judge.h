/*
 * judge.h
 *		Finds the values and the faults of a block of records.
 */
#ifndef AUDIT_FDW_JUDGE_H
#define AUDIT_FDW_JUDGE_H

#include "reader/state.h"

extern void judge_order_columns(Reader *reader);
extern void judge_batch(Reader *reader);

#endif
