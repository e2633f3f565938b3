/*
 * listing.h
 *		The files that a table's source consists of.
 */
#ifndef AUDIT_FDW_LISTING_H
#define AUDIT_FDW_LISTING_H

#include <sys/stat.h>

#include "datatype/timestamp.h"

#include "options/options.h"

typedef struct SourceFile
{
	char *path;		 /* absolute; or a program's command */
	int root_length; /* of the part of the path that the location spells out */
	bool is_program;
	bool is_regular;
	bool is_alone; /* the location names this very file */
	int64 size;
	TimestampTz modified;
	uint64 inode;
} SourceFile;

typedef struct Listing
{
	SourceFile *files;
	int count;
} Listing;

extern Listing listing_make(const Options *options);
extern Listing listing_make_quietly(const Options *options);
extern bool source_file_is_unchanged(const SourceFile *file, const struct stat *status);

#endif
