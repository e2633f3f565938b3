/*
 * share.c
 *		One scan, shared among parallel workers.
 *
 * Files are divided into pieces, which participants claim in order. A piece owns the records that
 *start in it, and two things about it depend on all earlier pieces:
 *
 * - Where its first record starts, and on which line. Its owner guesses the first line start and
 *cuts the records. When the previous piece's owner has published where that one ended, it cuts
 *again if the guess was wrong, and publishes its own end.
 * - Whether a limit trips in it. Having judged the records, the owner waits for its turn to add
 *them to the file's tally.
 *
 * So the results are those of a serial scan, and only the two handovers are serial. An owner passes
 * both before it returns a row, so nobody waits for a process that is blocked on its output.
 *
 * A file's last piece runs to its end, however many batches that takes. A file that can't be split
 *is one such piece.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/condition_variable.h"
#include "storage/spin.h"
#include "utils/wait_event.h"

#include "reader/judge.h"
#include "reader/share.h"
#include "reader/verdict.h"

#define SPINS_BEFORE_SLEEP 2000

typedef struct SharedFile
{
	SourceFile source; /* but for its path */
	Size path_offset;
	Range range;
	int64 first_ticket;
	int64 npieces;
	int64 pieces_before_range;

	pg_atomic_uint64 pieces_cut;
	Cursor cursor; /* after them */
	Tally tally;
} SharedFile;

struct Share
{
	pg_atomic_uint64 next_ticket;
	pg_atomic_uint64 pieces_tallied;
	ConditionVariable turn_passed;
	Chatter chatter;
	int64 ntickets;
	int piece_size;
	char spool_path[SPOOL_PATH_SIZE];
	int nfiles;
	SharedFile files[FLEXIBLE_ARRAY_MEMBER]; /* their paths follow */
};

/* What the leader needs to keep the counters when the shared memory goes, also in an abort. */
typedef struct Collector
{
	Share *share;
	Pass *pass;
} Collector;

Size
share_size(Reader *reader)
{
	const Listing *listing = reader_start(reader);
	Size size = offsetof(Share, files) + listing->count * sizeof(SharedFile);

	for (int file = 0; file < listing->count; file++)
		size += strlen(listing->files[file].path) + 1;
	return size;
}

static void
divide(Share *share, Reader *reader, int index)
{
	SharedFile *file = &share->files[index];
	const SourceFile *source = &reader->ledger->listing.files[index];
	Shard shard = reader->options->shard;
	bool splittable = false;

	file->first_ticket = share->ntickets;
	if (!reader_may_want_file(reader, index))
		return;
	if (source->is_regular && (source->size > share->piece_size || shard_may_split(shard, source)))
	{
		segment_open_stream(&reader->segment, source, FILE_MAY_GROW);
		splittable = reader->segment.is_splittable;
		reader_close_file(reader);
	}
	file->range = shard_range(shard, source, splittable);
	file->npieces = !range_is_empty(file->range);
	if (splittable)
	{
		int64 length = Max(Min(file->range.end, source->size) - file->range.begin, 1);

		file->pieces_before_range = (file->range.begin + share->piece_size - 1) / share->piece_size;
		file->npieces =
			file->pieces_before_range + (length + share->piece_size - 1) / share->piece_size;
	}
	share->ntickets += file->npieces;
}

static void
collect(const Share *share, Pass *pass)
{
	bool ended = true;

	for (int index = 0; index < share->nfiles; index++)
	{
		pass->tallies[index] = share->files[index].tally;
		ended &= share->files[index].npieces == 0 || pass->tallies[index].status >= FILE_COMPLETE;
	}
	pass->ended |= ended;
}

static void
collect_on_detach(dsm_segment *memory, Datum argument)
{
	Collector *collector = (Collector *) DatumGetPointer(argument);

	collect(collector->share, collector->pass);
}

static void
start_over(Share *share, Reader *reader)
{
	pg_atomic_init_u64(&share->next_ticket, 0);
	pg_atomic_init_u64(&share->pieces_tallied, 0);
	for (SharedFile *file = share->files; file < share->files + share->nfiles; file++)
	{
		pg_atomic_init_u64(&file->pieces_cut, 0);
		file->tally = (Tally){0};
	}
	ledger_share(reader->ledger);
}

/* In the leader. */
void
share_create(Share *share, Reader *reader, dsm_segment *memory)
{
	const Listing *listing = reader_start(reader);
	Size offset = offsetof(Share, files) + listing->count * sizeof(SharedFile);
	Collector *collector = MemoryContextAlloc(reader->ledger->memory, sizeof(Collector));

	memset(share, 0, offset);
	ConditionVariableInit(&share->turn_passed);
	pg_atomic_init_u64(&share->chatter.warnings, 0);
	pg_atomic_init_u64(&share->chatter.repairs, 0);
	share->piece_size = reader->largest_block_size;
	share->nfiles = listing->count;
	strlcpy(share->spool_path, reader->ledger->spool.path, SPOOL_PATH_SIZE);
	for (int index = 0; index < listing->count; index++)
	{
		Size size = strlen(listing->files[index].path) + 1;

		share->files[index].source = listing->files[index];
		share->files[index].path_offset = offset;
		memcpy((char *) share + offset, listing->files[index].path, size);
		offset += size;
		divide(share, reader, index);
	}
	start_over(share, reader);
	reader->chatter = &share->chatter;

	*collector = (Collector){share, reader->pass};
	on_dsm_detach(memory, collect_on_detach, PointerGetDatum(collector));
}

/* In the leader, before a rescan. */
void
share_reset(Share *share, Reader *reader)
{
	collect(share, reader->pass);
	reader_rewind(reader);
	start_over(share, reader);
}

/* In a worker. */
void
share_join(Share *share, Reader *reader)
{
	Listing listing = {
		MemoryContextAlloc(reader->ledger->memory, share->nfiles * sizeof(SourceFile)),
		share->nfiles};

	for (int index = 0; index < share->nfiles; index++)
	{
		listing.files[index] = share->files[index].source;
		listing.files[index].path = MemoryContextStrdup(
			reader->ledger->memory, (char *) share + share->files[index].path_offset);
	}
	ledger_join(reader->ledger, share->spool_path, listing);
	reader->chatter = &share->chatter;
}

static void
await_turn(Share *share, pg_atomic_uint64 *turns_taken, uint64 turn)
{
	for (int spins = 0; spins < SPINS_BEFORE_SLEEP && pg_atomic_read_u64(turns_taken) != turn;
		 spins++)
		SPIN_DELAY();
	while (pg_atomic_read_u64(turns_taken) != turn)
		ConditionVariableSleep(&share->turn_passed, PG_WAIT_EXTENSION);
	ConditionVariableCancelSleep();
	pg_memory_barrier();
}

static void
pass_turn(Share *share, pg_atomic_uint64 *turns_taken)
{
	pg_atomic_fetch_add_u64(turns_taken, 1);
	ConditionVariableBroadcast(&share->turn_passed);
}

/* Cuts the records from the first line start in the piece, as far as that needs no reading ahead.
 */
static void
guess_records(Reader *reader, Range piece)
{
	Records *records = &reader->batch.records;
	int stop = (int) (piece.end - piece.begin) + 1;

	records_reset(records, &(Cursor){.offset = piece.begin - 1, .lines_to_skip = 1});
	(void) records_split(
		records, &reader->segment.dialect,
		window_view(&reader->segment.window, piece.begin - 1, stop + SEGMENT_READ_AHEAD), stop);
}

static bool
guess_was_right(const Records *records, const Cursor *truth)
{
	return records->count > 0 && truth->lines_to_skip == 0 && !truth->after_broken_quote &&
		   truth->offset == records->start.offset + record_start(records, records->records);
}

/* Turns the guess into the piece's true records. */
static void
confirm_records(Reader *reader, Range piece, const Cursor *truth)
{
	Segment *segment = &reader->segment;
	Records *records = &reader->batch.records;
	int64 lines_before;

	segment_advance(segment, truth);
	if (!guess_was_right(records, truth))
	{
		segment_cut(segment, records, (int) Max(piece.end - truth->offset, 0));
		return;
	}
	lines_before = truth->line - records->records[0].line;
	records->start.line += lines_before;
	records->cursor.line += lines_before;
	if (truth->probe_offset > records->cursor.probe_offset)
	{
		records->cursor.probe_offset = truth->probe_offset;
		records->cursor.probe_state = truth->probe_state;
	}
	segment_fill(segment, &segment->dialect, records, (int) (piece.end - records->start.offset));
	segment_advance(segment, &records->cursor);
}

static void
cut_piece(Share *share, SharedFile *file, Reader *reader, int64 number)
{
	Segment *segment = &reader->segment;
	int64 begin = file->range.begin + (number - file->pieces_before_range) * share->piece_size;
	Range piece = {begin, Min(begin + share->piece_size, file->range.end)};

	if (number == 0)
		segment_cut(segment, &reader->batch.records,
					(int) Max(piece.end - segment->cursor.offset, 0));
	else
	{
		guess_records(reader, piece);
		await_turn(share, &file->pieces_cut, number);
		confirm_records(reader, piece, &file->cursor);
	}
	file->cursor = segment->cursor;
	pass_turn(share, &file->pieces_cut);
	segment->at_end =
		number == file->npieces - 1 && (segment_is_exhausted(segment, &reader->batch.records) ||
										segment->cursor.offset >= file->range.end);
}

/* Counts and logs the whole batch, and passes the turn if there is one. Raises the batch's error.
 */
static void
settle_batch(Share *share, Reader *reader, bool has_turn)
{
	Tally tally;

	/* A failure elsewhere ends this process, but not between counting rejects and spooling them. */
	HOLD_INTERRUPTS();
	verdict_admit(reader);
	verdict_count(reader, 0, reader->admitted);
	verdict_set_status(reader);
	tally = *reader->tally;
	if (has_turn && !verdict_is_error(reader))
		pass_turn(share, &share->pieces_tallied);
	verdict_log(reader, 0, reader->admitted);
	spool_flush(&reader->ledger->spool);
	RESUME_INTERRUPTS();

	reader->settled = reader->admitted;
	reader->is_concluded = true;
	reader->row_counter = &reader->uncounted;
	verdict_announce(reader, &tally);
}

static int
file_of_ticket(const Share *share, const Reader *reader, int64 ticket)
{
	int index = Max(reader->file, 0);

	while (ticket >= share->files[index].first_ticket + share->files[index].npieces)
		index++;
	return index;
}

/* Returns whether the piece gave a batch. */
static bool
read_piece(Share *share, Reader *reader, int64 ticket)
{
	int index = file_of_ticket(share, reader, ticket);
	SharedFile *file = &share->files[index];
	int64 number = ticket - file->first_ticket;
	bool counts = number >= file->pieces_before_range;

	if (reader->file != index || !reader->file_is_open)
	{
		/* Participants open the file at different times, and must find the same. */
		ChangeRule rule = reader->change_rule;

		reader->change_rule = file->npieces > 1 ? FILE_MUST_NOT_CHANGE : rule;
		(void) reader_open_file(reader, index);
		reader->change_rule = rule;
		reader->tally = &file->tally;
	}
	if (number > 0)
		reader->passed = (Tally){.status = FILE_PARTLY_READ};

	if (file->npieces == 1)
		reader_read_batch(reader);
	else
	{
		cut_piece(share, file, reader, number);
		if (counts && file->tally.status != FILE_STOPPED)
			judge_batch(reader);
	}

	await_turn(share, &share->pieces_tallied, ticket);
	if (!counts || file->tally.status == FILE_STOPPED)
	{
		pass_turn(share, &share->pieces_tallied);
		return false;
	}
	settle_batch(share, reader, true);
	reader->owns_rest_of_file = number == file->npieces - 1;
	return true;
}

/* Like reader_next_batch(), for this participant's part. */
bool
share_next_batch(Share *share, Reader *reader)
{
	ErrorContextCallback place;
	bool found = false;

	(void) reader_start(reader);
	reader_name_in_errors(reader, &place);
	if (reader->owns_rest_of_file)
		reader_conclude_batch(reader);
	if ((found = reader->owns_rest_of_file))
	{
		reader_read_batch(reader);
		settle_batch(share, reader, false);
	}
	while (!found)
	{
		int64 ticket = (int64) pg_atomic_fetch_add_u64(&share->next_ticket, 1);

		CHECK_FOR_INTERRUPTS();
		if (ticket >= share->ntickets)
			break;
		found = read_piece(share, reader, ticket);
	}
	if (!found)
	{
		reader->batch.nrows = 0;
		pg_atomic_write_u64(&reader->own_chatter.repairs,
							pg_atomic_read_u64(&share->chatter.repairs));
	}
	error_context_stack = place.previous;
	return found;
}
