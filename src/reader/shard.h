/*
 * shard.h
 *		This table's share of a source.
 */
#ifndef AUDIT_FDW_SHARD_H
#define AUDIT_FDW_SHARD_H

#include "source/listing.h"

#define END_OF_FILE PG_INT64_MAX

/* The records that start from begin on and before end. */
typedef struct Range
{
	int64 begin;
	int64 end;
} Range;

extern bool shard_may_split(Shard shard, const SourceFile *file);
extern Range shard_range(Shard shard, const SourceFile *file, bool is_splittable);

static inline bool
range_is_empty(Range range)
{
	return range.begin >= range.end;
}

#endif
