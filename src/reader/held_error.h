/*
 * held_error.h
 *		An error in a form that shared memory can hold, for another process to raise.
 */
#ifndef AUDIT_FDW_HELD_ERROR_H
#define AUDIT_FDW_HELD_ERROR_H

/* Longer texts are cut. */
#define HELD_TEXT_SIZE 2048

typedef struct HeldError
{
	int sqlstate;
	char message[HELD_TEXT_SIZE];
	char detail[HELD_TEXT_SIZE];
	char hint[HELD_TEXT_SIZE];
} HeldError;

extern void held_error_keep(HeldError *held, const ErrorData *error);
extern void held_error_raise(const HeldError *held);

#endif
