/*
 * guard.h
 *		Runs code that may raise an error about one row, and goes on with the next.
 */
#ifndef AUDIT_FDW_GUARD_H
#define AUDIT_FDW_GUARD_H

#include "nodes/nodes.h"

typedef struct Guard
{
	/* False only for code that is known to hold nothing when it raises an error. */
	bool needs_subtransaction;
	/*
	 * With a subtransaction, called at its start, in a memory context that ends with it: what
	 * functions cache does not survive a subtransaction. May be NULL.
	 */
	void (*prepare)(void *argument);
	/* Must not write: an error undoes the steps before it too, and they are not repeated. */
	void (*step)(void *argument, int index);
	/* The error lasts only for the call. */
	void (*failed)(void *argument, int index, ErrorData *error);
	void *argument;
} Guard;

extern void guard_run(const Guard *guard, int count);
extern bool input_is_catchable(Oid type);
extern bool expression_is_catchable(Node *expression);

#endif
