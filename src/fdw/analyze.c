/*
 * analyze.c
 *		ANALYZE: a uniform sample of the clean rows. It logs nothing and ignores limits.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "miscadmin.h"
#include "utils/sampling.h"

#include "fdw/fdw.h"
#include "reader/reader.h"

static HeapTuple
form_row(const Columns *columns, int row, Datum *values, bool *nulls)
{
	for (int i = 0; i < columns->count; i++)
	{
		const Column *column = &columns->all[i];

		nulls[i] = column->need == NEED_NOTHING || column->nulls[row];
		values[i] = nulls[i] ? (Datum) 0 : column->values[row];
	}
	return heap_form_tuple(RelationGetDescr(columns->relation), values, nulls);
}

static int
acquire_sample(Relation relation, int level, HeapTuple *sample, int wanted, double *total,
			   double *dead)
{
	const Options *options = options_of_table(RelationGetRelid(relation));
	Policy policy = INSPECTING_POLICY;
	Reader *reader = reader_make(&(Request){relation, options, policy,
											ledger_make(relation, options, policy, &(Run){0}),
											all_attributes(relation)});
	Datum *values = palloc(reader->columns.count * sizeof(Datum));
	bool *nulls = palloc(reader->columns.count * sizeof(bool));
	ReservoirStateData reservoir;
	double to_skip = -1;
	int count = 0;

	reservoir_init_selection_state(&reservoir, wanted);
	*total = *dead = 0;
	while (reader_next_batch(reader))
	{
		CHECK_FOR_INTERRUPTS();
		for (int row; (row = reader_next_row(reader)) >= 0; ++*total)
		{
			if (count < wanted)
			{
				sample[count++] = form_row(&reader->columns, row, values, nulls);
				continue;
			}
			if (to_skip < 0)
				to_skip = reservoir_get_next_S(&reservoir, *total, wanted);
			if (to_skip-- <= 0)
			{
				int victim = (int) (wanted * sampler_random_fract(&reservoir.randstate));

				heap_freetuple(sample[victim]);
				sample[victim] = form_row(&reader->columns, row, values, nulls);
			}
		}
	}
	reader_end(reader);

	ereport(level, errmsg("\"%s\": %.0f clean records and %lld dirty ones; %d rows in sample",
						  RelationGetRelationName(relation), *total,
						  (long long) ledger_total(reader->ledger).rejected, count));
	return count;
}

bool
analyze_table(Relation relation, AcquireSampleRowsFunc *acquire, BlockNumber *pages)
{
	double bytes = estimate_source(options_of_table(RelationGetRelid(relation))).bytes;

	*acquire = acquire_sample;
	*pages = (BlockNumber) Min(Max(ceil(bytes / BLCKSZ), 1), PG_INT32_MAX);
	return true;
}
