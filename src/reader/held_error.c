/*
 * held_error.c
 *		An error in a form that shared memory can hold, for another process to raise.
 */
#include "postgres.h"

#include "convert/encoding.h"
#include "reader/held_error.h"

void
held_error_keep(HeldError *held, const ErrorData *error)
{
	held->sqlstate = error->sqlerrcode;
	copy_clipped(held->message, error->message, HELD_TEXT_SIZE);
	copy_clipped(held->detail, error->detail, HELD_TEXT_SIZE);
	copy_clipped(held->hint, error->hint, HELD_TEXT_SIZE);
}

void
held_error_raise(const HeldError *held)
{
	ereport(ERROR, errcode(held->sqlstate), errmsg_internal("%s", held->message),
			held->detail[0] != '\0' ? errdetail_internal("%s", held->detail) : 0,
			held->hint[0] != '\0' ? errhint("%s", held->hint) : 0);
}
