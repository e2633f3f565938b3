/*
 * sift.c
 *		Counts the rejects that several scans or workers have spooled, each of them once.
 */
#include "postgres.h"

#include "audit/sift.h"

/* A bit per line, in 16 MB. */
#define LINES_PER_ROUND (INT64CONST(128) * 1024 * 1024)

/* Puts all of a file's lines before every round. */
#define LEFT_OUT (PG_INT64_MIN / 2)

/*
 * Gives each line that has a reject a number of its own, and returns the end of the numbers. Files
 * that count as unread, since workers ran ahead of one that failed, are left out.
 */
static int64
number_lines(const Ledger *ledger, int64 *first_numbers, bool *any_left_out)
{
	SpoolReader *reader = spool_open(ledger->spool.path, WHOLE_SPOOL);
	Reject reject;
	int64 next = 0;

	while (spool_read(reader, &reject))
		first_numbers[reject.facts.file] = Max(first_numbers[reject.facts.file], reject.facts.line);
	spool_close(reader);
	for (int file = 0; file < ledger->listing.count; file++)
	{
		int64 lines = first_numbers[file];
		bool left_out = lines > 0 && ledger_file_tally(ledger, file).status == FILE_UNREAD;

		first_numbers[file] = left_out ? LEFT_OUT : next - 1;
		next += left_out ? 0 : lines;
		*any_left_out |= left_out;
	}
	return next;
}

static void
sift_round(Ledger *ledger, const int64 *first_numbers, int64 from, int64 count, Spool *sifted)
{
	uint8 *seen = palloc0(count / 8 + 1);
	SpoolReader *reader = spool_open(ledger->spool.path, WHOLE_SPOOL);
	Reject reject;

	while (spool_read(reader, &reject))
	{
		int64 bit = first_numbers[reject.facts.file] + reject.facts.line - from;

		if (bit < 0 || bit >= count || (seen[bit / 8] & 1 << (bit % 8)))
			continue;
		seen[bit / 8] |= 1 << (bit % 8);
		ledger_count(ledger, &reject.facts);
		ledger->job.count++;
		if (sifted != NULL)
			spool_append(sifted, &reject);
	}
	spool_close(reader);
	pfree(seen);
}

/* Counts the spool's rejects, and drops those that several scans or rescans have put there. */
static void
sift_fully(Ledger *ledger)
{
	int64 *first_numbers = palloc0(ledger->listing.count * sizeof(int64));
	bool any_left_out = false;
	bool rewrites;
	Spool sifted;
	int64 lines;

	spool_init(&sifted);
	spool_flush(&ledger->spool);
	lines = number_lines(ledger, first_numbers, &any_left_out);
	rewrites = ledger->logs && (ledger->nscans > 1 || ledger->was_restarted || any_left_out);
	ledger->job.count = 0;
	PG_TRY();
	{
		for (int64 from = 0; from < lines; from += LINES_PER_ROUND)
			sift_round(ledger, first_numbers, from, Min(lines - from, LINES_PER_ROUND),
					   rewrites ? &sifted : NULL);
		if (rewrites)
			spool_replace(&ledger->spool, &sifted);
	}
	PG_FINALLY();
	{
		spool_clear(&sifted);
	}
	PG_END_TRY();
	ledger->has_unsifted = false;
}

/* The one pass of one parallel scan, if it has read all its files, has nothing to drop. */
void
sift_spool(Ledger *ledger)
{
	SpoolReader *reader;

	if (ledger->nscans > 1 || ledger->was_restarted || ledger->passes == NIL ||
		!((Pass *) linitial(ledger->passes))->ended || ledger_total(ledger).status > FILE_STOPPED)
	{
		sift_fully(ledger);
		return;
	}
	spool_flush(&ledger->spool);
	reader = spool_open(ledger->spool.path, WHOLE_SPOOL);
	for (Reject reject; spool_read(reader, &reject);)
		ledger_count(ledger, &reject.facts);
	ledger->job.count = spool_close(reader);
	ledger->has_unsifted = false;
}
