/*
 * spool.h
 *		Rejects on their way to the error table.
 */
#ifndef AUDIT_FDW_SPOOL_H
#define AUDIT_FDW_SPOOL_H

#include "convert/fault.h"
#include "parse/field.h"

#define SPOOL_PATH_SIZE 96

typedef enum RejectText
{
	REJECT_FILE,
	REJECT_COLUMN,
	REJECT_MESSAGE,
	REJECT_RAW_DATA,
	REJECT_RAW_BYTES,
} RejectText;

#define REJECT_TEXTS (REJECT_RAW_BYTES + 1)

typedef struct RejectFacts
{
	int64 line;
	int64 offset;
	int32 file; /* in the listing */
	int32 sqlstate;
	FaultKind kind;
	int32 column;
} RejectFacts;

typedef struct Reject
{
	RejectFacts facts;
	Field texts[REJECT_TEXTS]; /* NULL where the text is */
} Reject;

typedef struct Spool
{
	char path[SPOOL_PATH_SIZE];
	StringInfoData buffer;
	bool on_disk; /* or it may be, if workers append to it */
} Spool;

typedef struct SpoolReader SpoolReader;

extern void spool_init(Spool *spool, const char *path);
extern void spool_append(Spool *spool, const Reject *reject);
extern void spool_flush(Spool *spool);
extern void spool_clear(Spool *spool);
extern void spool_replace(Spool *spool, Spool *successor);

extern SpoolReader *spool_open(const char *path);
extern bool spool_read(SpoolReader *reader, Reject *reject);
extern void spool_close(SpoolReader *reader);

extern void temporary_path(char path[SPOOL_PATH_SIZE]);
extern void temporary_write(const char *path, int flags, const void *data, size_t size);

#endif
