/*
 * held_error.c
 *		An error in a form that shared memory can hold, for another process to raise.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "reader/held_error.h"

static void
keep_text(char *held, const char *text)
{
	if (text == NULL)
		text = "";
	strlcpy(held, text, pg_mbcliplen(text, (int) strlen(text), HELD_TEXT_SIZE - 1) + 1);
}

void
held_error_keep(HeldError *held, const ErrorData *error)
{
	held->sqlstate = error->sqlerrcode;
	keep_text(held->message, error->message);
	keep_text(held->detail, error->detail);
	keep_text(held->hint, error->hint);
}

void
held_error_raise(const HeldError *held)
{
	ereport(ERROR, errcode(held->sqlstate), errmsg_internal("%s", held->message),
			held->detail[0] != '\0' ? errdetail_internal("%s", held->detail) : 0,
			held->hint[0] != '\0' ? errhint("%s", held->hint) : 0);
}
