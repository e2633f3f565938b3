/*
 * share.h
 *		One scan, shared among parallel workers.
 */
#ifndef AUDIT_FDW_SHARE_H
#define AUDIT_FDW_SHARE_H

#include "storage/dsm.h"

#include "reader/reader.h"

typedef struct Share Share;

extern Size share_size(Reader *reader);
extern void share_create(Share *share, Reader *reader, dsm_segment *memory);
extern void share_reset(Share *share, Reader *reader);
extern void share_join(Share *share, Reader *reader);
extern bool share_next_batch(Share *share, Reader *reader);

#endif
