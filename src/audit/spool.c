/*
 * spool.c
 *		Rejects on their way to the error table.
 *
 * A spool is a buffer and a plain file in the server's temporary directory, since BufFile and
 * SharedFileSet are gone by the time of an abort. It keeps no descriptor open. Parallel workers
 * append whole buffers to the leader's file.
 */
#include "postgres.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/file_utils.h"
#include "miscadmin.h"
#include "storage/fd.h"

#include "audit/spool.h"

#define BUFFER_SIZE (256 * 1024)

typedef struct Frame
{
	RejectFacts facts;
	int32 lengths[REJECT_TEXTS]; /* -1 for NULL; the texts follow */
} Frame;

struct SpoolReader
{
	const char *path;
	FILE *file; /* NULL if nothing was spooled */
	StringInfoData texts;
};

/* A name that the server's own clean-up at start knows for a temporary file's. */
void
temporary_path(char path[SPOOL_PATH_SIZE])
{
	static uint32 serial = 0;

	snprintf(path, SPOOL_PATH_SIZE, "base/%s/%s%d.audit_fdw.%ld.%u", PG_TEMP_FILES_DIR,
			 PG_TEMP_FILE_PREFIX, MyProcPid, (long) MyStartTime, serial++);
}

/* Writes the data in one call, which O_APPEND keeps apart from other processes' writes. */
void
temporary_write(const char *path, int flags, const void *data, size_t size)
{
	int fd = BasicOpenFile(path, O_WRONLY | flags);
	bool written;

	if (fd < 0 && errno == ENOENT && (flags & O_CREAT))
	{
		(void) MakePGDirectory("base/" PG_TEMP_FILES_DIR);
		fd = BasicOpenFile(path, O_WRONLY | flags);
	}
	if (fd >= 0)
		errno = ENOSPC;
	written = fd >= 0 && write(fd, data, size) == (ssize_t) size;
	if ((fd >= 0 && close(fd) != 0) || !written)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to temporary file \"%s\": %m", path));
}

/* The path is a leader's, or NULL for a new spool. */
void
spool_init(Spool *spool, const char *path)
{
	if (path != NULL)
		strlcpy(spool->path, path, SPOOL_PATH_SIZE);
	else
		temporary_path(spool->path);
	initStringInfo(&spool->buffer);
	spool->on_disk = false;
}

void
spool_flush(Spool *spool)
{
	int length = spool->buffer.len;

	if (length == 0)
		return;
	spool->on_disk = true;
	temporary_write(spool->path, O_CREAT | O_APPEND, spool->buffer.data, length);
	resetStringInfo(&spool->buffer);
}

void
spool_append(Spool *spool, const Reject *reject)
{
	Frame frame = {reject->facts};
	int64 size = sizeof(frame);

	for (int i = 0; i < REJECT_TEXTS; i++)
	{
		frame.lengths[i] = reject->texts[i].text != NULL ? reject->texts[i].length : -1;
		size += reject->texts[i].length;
	}
	/* An error must not leave half a frame behind. */
	enlargeStringInfo(&spool->buffer, (int) Min(size, PG_INT32_MAX));
	appendBinaryStringInfo(&spool->buffer, (const char *) &frame, sizeof(frame));
	for (int i = 0; i < REJECT_TEXTS; i++)
		if (reject->texts[i].text != NULL)
			appendBinaryStringInfo(&spool->buffer, reject->texts[i].text, reject->texts[i].length);
	if (spool->buffer.len >= BUFFER_SIZE)
		spool_flush(spool);
}

void
spool_clear(Spool *spool)
{
	if (spool->on_disk)
		unlink(spool->path);
	spool->on_disk = false;
	resetStringInfo(&spool->buffer);
}

/* Takes over another spool's contents in place of its own. */
void
spool_replace(Spool *spool, Spool *successor)
{
	spool_flush(successor);
	if (!successor->on_disk)
		spool_clear(spool);
	else if (rename(successor->path, spool->path) != 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not rename temporary file \"%s\": %m", successor->path));
	successor->on_disk = false;
}

SpoolReader *
spool_open(const char *path)
{
	SpoolReader *reader = palloc(sizeof(SpoolReader));

	reader->path = path;
	if ((reader->file = AllocateFile(path, PG_BINARY_R)) == NULL && errno != ENOENT)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open temporary file \"%s\": %m", path));
	initStringInfo(&reader->texts);
	return reader;
}

static void
report_damage(const SpoolReader *reader)
{
	ereport(ERROR, errcode(ERRCODE_IO_ERROR),
			errmsg("could not read a whole reject from temporary file \"%s\"", reader->path));
}

/* The reject's texts last until the next call. */
bool
spool_read(SpoolReader *reader, Reject *reject)
{
	Frame frame;
	size_t got = reader->file != NULL ? fread(&frame, 1, sizeof(frame), reader->file) : 0;
	int64 size = 0;
	const char *text;

	if (got == 0 && (reader->file == NULL || !ferror(reader->file)))
		return false;
	if (got != sizeof(frame) || (uint32) frame.facts.kind >= FAULT_KINDS)
		report_damage(reader);
	for (int i = 0; i < REJECT_TEXTS; i++)
		size += Max(frame.lengths[i], 0);
	enlargeStringInfo(&reader->texts, (int) Min(size, PG_INT32_MAX));
	if (fread(reader->texts.data, 1, size, reader->file) != (size_t) size)
		report_damage(reader);

	reject->facts = frame.facts;
	text = reader->texts.data;
	for (int i = 0; i < REJECT_TEXTS; i++)
	{
		reject->texts[i] = (Field){frame.lengths[i] >= 0 ? text : NULL, Max(frame.lengths[i], 0)};
		text += reject->texts[i].length;
	}
	return true;
}

void
spool_close(SpoolReader *reader)
{
	if (reader->file != NULL)
		FreeFile(reader->file);
}
