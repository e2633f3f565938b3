/*
 * checked_palloc.h
 *		Lets AddressSanitizer see the bounds and the lifetime of the extension's own allocations.
 *
 * The compiler is told to include this first. A memory context carves small chunks out of big
 * blocks, where the sanitizer cannot tell one from the next. But a chunk of over 8 kB is a block
 * of its own, which is freed with it; so ask for that much, and poison the excess.
 */
#ifndef AUDIT_FDW_CHECKED_PALLOC_H
#define AUDIT_FDW_CHECKED_PALLOC_H

#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "utils/memutils.h"

static inline Size
checked_size(MemoryContext context, Size size)
{
	return IsA(context, AllocSetContext) ? Max(size, ALLOCSET_SEPARATE_THRESHOLD + 1) : size;
}

static inline void *
checked_chunk(void *chunk, Size size)
{
	ASAN_POISON_MEMORY_REGION((char *) chunk + size,
							  checked_size(GetMemoryChunkContext(chunk), size) - size);
	return chunk;
}

/* The filling makes a read of memory that was never written show, as a wild pointer or bool. */
static inline void *
checked_alloc(MemoryContext context, Size size, int filling)
{
	void *chunk = MemoryContextAlloc(context, checked_size(context, size));

	return checked_chunk(memset(chunk, filling, size), size);
}

static inline void *
checked_realloc(void *chunk, Size size)
{
	return checked_chunk(repalloc(chunk, checked_size(GetMemoryChunkContext(chunk), size)), size);
}

#define MemoryContextAlloc(context, size) checked_alloc(context, size, 0x7e)
#define MemoryContextAllocZero(context, size) checked_alloc(context, size, 0)
#define palloc(size) MemoryContextAlloc(CurrentMemoryContext, size)
#define palloc0(size) MemoryContextAllocZero(CurrentMemoryContext, size)
#define repalloc(chunk, size) checked_realloc(chunk, size)

#endif
