/*
 * judge.c
 *		Finds the values and the faults of a block of records, a column at a time.
 *
 * Filters run as early as they can, so that values of the rows they drop need not be built. Those
 * values are still checked: what is dirty does not depend on WHERE.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "reader/judge.h"
#include "reader/screen.h"

static int
compare_ranks(const void *a, const void *b)
{
	return column_rank(*(Column *const *) a) - column_rank(*(Column *const *) b);
}

/* In the file's order, later columns of a dirty row cost nothing. */
void
judge_order_columns(Reader *reader)
{
	qsort(reader->columns.needed, reader->columns.count_needed, sizeof(Column *), compare_ranks);
}

static void
fill_metadata(Reader *reader, Column *column)
{
	Batch *batch = &reader->batch;
	const Records *records = &batch->records;
	Metadata metadata = column->options->metadata;
	Datum name =
		PointerGetDatum(cstring_to_text_with_len(reader->file_name.text, reader->file_name.length));

	memset(column->nulls, false, batch->nrows);
	for (int row = 0; row < batch->nrows; row++)
	{
		const Record *record = &records->records[batch->rows[row].record];

		if (metadata == METADATA_FILE)
			column->values[row] = name;
		else
		{
			RejectFacts place = record_place(reader, record);
			Datum number = Int64GetDatum(metadata == METADATA_LINE ? place.line : place.offset);

			column->values[row] = column->attribute->atttypid == INT4OID
									  ? DirectFunctionCall1(int84, number)
									  : number;
		}
	}
}

static void
enforce_not_null(Reader *reader, const Column *column)
{
	Batch *batch = &reader->batch;
	const bool *null = column->nulls;
	const bool *end = column->nulls + batch->nrows;

	if (!column->attribute->attnotnull || !reader->rules.enforce_not_null)
		return;
	for (; (null = memchr(null, true, end - null)) != NULL; null++)
		batch_reject_row(batch, (int) (null - column->nulls),
						 (Fault){.kind = FAULT_NOT_NULL,
								 .sqlstate = ERRCODE_NOT_NULL_VIOLATION,
								 .rank = column_rank(column),
								 .column = column->attnum,
								 .message = "null value violates not-null constraint"});
}

static void
read_column(Reader *reader, Column *column)
{
	Batch *batch = &reader->batch;

	if (column->options->metadata != METADATA_NONE)
		fill_metadata(reader, column);
	else if (column->position < 0)
		memset(column->nulls, true, batch->nrows);
	else
		convert_column(column->converter,
					   &(Cells){batch, column->position, column->need > NEED_CHECK,
								column->need == NEED_ALL ? batch->all_false : batch->dropped,
								column->values, column->nulls});
	conditions_apply(column->domain_conditions, batch);
	enforce_not_null(reader, column);
}

static void
read_columns(Reader *reader, bool early)
{
	for (int i = 0; i < reader->columns.count_needed; i++)
	{
		Column *column = reader->columns.needed[i];

		if (column->is_early == early && !column->attribute->attgenerated)
			read_column(reader, column);
	}
}

/* The batch's records must have been cut. */
void
judge_batch(Reader *reader)
{
	Batch *batch = &reader->batch;
	Rules *rules = &reader->rules;
	MemoryContext caller;
	ListCell *cell;

	batch->dialect = &reader->segment.dialect;
	batch->transcoder = reader->segment.transcoder;
	batch->trim = reader->layout.trim;
	batch->nulls_bad_values = reader->policy.on_dirty == DIRTY_IS_NULLED;
	batch_begin(batch);
	caller = MemoryContextSwitchTo(batch->memory);
	screen_records(batch, &reader->layout, reader->options);
	columns_reserve(&reader->columns, batch->nrows);

	read_columns(reader, true);
	conditions_apply(rules->early_filters, batch);
	read_columns(reader, false);
	conditions_apply(rules->generated, batch);
	foreach(cell, rules->generated)
		enforce_not_null(reader, ((Condition *) lfirst(cell))->target);
	conditions_apply(rules->checks, batch);
	conditions_apply(rules->late_filters, batch);
	MemoryContextSwitchTo(caller);
}
