/*
 * tally.h
 *		A file's counters, and the limits on them.
 */
#ifndef AUDIT_FDW_TALLY_H
#define AUDIT_FDW_TALLY_H

#include "convert/batch.h"

/* In order of precedence, where scans of one file differ. */
typedef enum FileStatus
{
	FILE_UNREAD,
	FILE_PARTLY_READ,
	FILE_COMPLETE,
	FILE_STOPPED,
	FILE_OVER_LIMIT,
} FileStatus;

typedef struct Tally
{
	int64 read;
	int64 rejected;
	int64 corrected;
	int64 nulled;
	int64 skipped;
	int64 noteworthy; /* skipped, and neither empty nor the header */
	int64 bytes;
	FileStatus status;
} Tally;

/* What ends the reading of a file. */
typedef enum Trip
{
	TRIP_NONE,
	TRIP_FATAL,	  /* the next record raises an error that is no fault of its own */
	TRIP_DIRTY,	  /* the last record is dirty, and that is an error */
	TRIP_INITIAL, /* all records so far are dirty */
	TRIP_LIMIT,
} Trip;

extern void tally_records(Tally *tally, const uint8 *marks, int count);
extern void tally_add(Tally *total, const Tally *tally);
extern void tally_keep_largest(Tally *largest, const Tally *tally);
extern Trip tally_find_trip(const Tally *before, const Batch *batch, const Options *options,
							Policy policy, int *admitted);
extern bool tally_is_over_limit(const Tally *tally, const Options *options);

#endif
