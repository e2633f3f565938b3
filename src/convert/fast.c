/*
 * fast.c
 *		The loop over a column's cells, specialised by type.
 *
 * It settles NULLs and plainly spelled values, and lists the other rows for the general converter.
 */
#include "postgres.h"

#include "convert/converter.h"
#include "convert/fast_datetime.h"
#include "convert/fast_json.h"
#include "convert/fast_number.h"
#include "convert/fast_text.h"

/* A value that is not wanted is checked, but may not be built. */
FAST_INLINE bool
parse_as(FastType type, const FastRules *rules, Arena *arena, Field field, bool wanted,
		 Datum *value)
{
	int64 integer;

	switch (type)
	{
		case FAST_INT2:
		case FAST_INT4:
		case FAST_INT8:
			if (!parse_integer(field,
							   type == FAST_INT2   ? PG_INT16_MAX
							   : type == FAST_INT4 ? PG_INT32_MAX
												   : PG_INT64_MAX,
							   &integer))
				return false;
			*value = type == FAST_INT8 ? Int64GetDatum(integer) : Int32GetDatum((int32) integer);
			return true;
		case FAST_NUMERIC:
			return parse_numeric(rules, arena, field, wanted, value);
		case FAST_FLOAT4:
		case FAST_FLOAT8:
			return parse_float(rules, field, type == FAST_FLOAT4, wanted, value);
		case FAST_DATE:
			return parse_date(rules, field, value);
		case FAST_TIMESTAMP:
		case FAST_TIMESTAMPTZ:
			return parse_timestamp(rules, field, type == FAST_TIMESTAMPTZ, value);
		case FAST_BOOL:
			return parse_boolean(field, value);
		case FAST_UUID:
			return parse_uuid(arena, field, value);
		case FAST_TEXT:
		case FAST_VARCHAR:
		case FAST_BPCHAR:
			return parse_string(rules, arena, field, type, wanted, value);
		case FAST_ENUM:
			return parse_enum(rules, field, value);
		case FAST_JSON:
			return json_is_plainly_valid(field) &&
				   parse_string(rules, arena, field, FAST_TEXT, wanted, value);
		case FAST_NONE:
			break;
	}
	return false;
}

/* For a field that has been decoded. */
bool
convert_quickly(const FastRules *rules, Arena *arena, Field field, bool wanted, Datum *value)
{
	return parse_as(rules->type, rules, arena, field, wanted, value);
}

void
remember_label(Converter *converter, Field text, Datum value)
{
	KnownLabel *label = find_label(converter->fast.labels, text);
	char *copy;

	if (label == NULL || label->text.text != NULL)
		return;
	copy = MemoryContextAllocZero(converter->memory, text.length + sizeof(uint64));
	memcpy(copy, text.text, text.length);
	*label = (KnownLabel){{copy, text.length}, value};
}

FAST_INLINE bool
is_null_marker(const Converter *converter, Field field, bool quoted)
{
	Field marker = converter->null_marker;

	if (field.length == 0)
		return converter->empty_is_null[quoted];
	return !quoted && field_equals(field, marker) && !converter->options->force_not_null &&
		   !IS_HIGHBIT_SET(marker.text[0]);
}

/* Lists the rows that it leaves in leftovers, and returns their number. */
FAST_INLINE int
convert_as(FastType type, bool plain, const Converter *converter, const Cells *cells,
		   int32 *leftovers)
{
	/* Local copies, which stores to the arrays cannot alias. */
	const Batch *batch = cells->batch;
	const FastRules rules = converter->fast;
	const Records records = batch->records;
	const Row *rows = batch->rows;
	const bool *unwanted = cells->unwanted;
	const int nrows = batch->nrows;
	const int position = cells->position;
	const int quote = batch->dialect->quote != '\0' ? batch->dialect->quote : PG_INT32_MAX;
	const int longest_marker = plain ? 0 : converter->longest_marker;
	const uint64 marker_starts = converter->marker_starts;
	const bool trim = !plain && batch->trim;
	const bool values_wanted = cells->values_wanted;
	Datum *values = cells->values;
	bool *nulls = cells->nulls;
	Arena arena = batch->arena;
	int32 *next_leftover = leftovers;

	for (int row = 0; row < nrows; row++)
	{
		Field raw;
		Field field;
		bool quoted;

		if (!plain && position >= rows[row].nfields)
		{
			nulls[row] = true;
			continue;
		}
		raw = record_field(&records, rows[row].first, position);
		quoted = raw.text[0] == quote;
		field = (Field){raw.text + quoted, raw.length - 2 * quoted};
		if (trim && !quoted)
			field = field_trimmed(field);

		if (unlikely(field.length == 0 || ((field.length <= longest_marker) &
										   (marker_starts >> ((uint8) field.text[0] % 64)))))
		{
			if ((nulls[row] = is_null_marker(converter, field, quoted)))
				continue;
			if (may_mean_null_or_default(converter, field))
			{
				*next_leftover++ = row;
				continue;
			}
		}
		if (unlikely((type >= FAST_TEXT && records.any_special &&
					  records_special_between(&records, (int) (raw.text - records.data),
											  (int) (raw.text - records.data) + raw.length)) ||
					 !parse_as(type, &rules, &arena, field, values_wanted && !unwanted[row],
							   &values[row])))
			*next_leftover++ = row;
	}
	cells->batch->arena = arena;
	return (int) (next_leftover - leftovers);
}

/* A plain batch has whole rows, nothing to trim, and only the empty field for a marker. */
#define CONVERT_AS(type)                                                                           \
	case type:                                                                                     \
		return plain ? convert_as(type, true, converter, cells, leftovers)                         \
					 : convert_as(type, false, converter, cells, leftovers)

static int
convert_plain_spellings(const Converter *converter, const Cells *cells, int32 *leftovers)
{
	bool plain =
		!cells->batch->trim && !cells->batch->has_short_rows && converter->longest_marker == 0;

	switch (converter->fast.type)
	{
		CONVERT_AS(FAST_NONE);
		CONVERT_AS(FAST_INT2);
		CONVERT_AS(FAST_INT4);
		CONVERT_AS(FAST_INT8);
		CONVERT_AS(FAST_NUMERIC);
		CONVERT_AS(FAST_FLOAT4);
		CONVERT_AS(FAST_FLOAT8);
		CONVERT_AS(FAST_DATE);
		CONVERT_AS(FAST_TIMESTAMP);
		CONVERT_AS(FAST_TIMESTAMPTZ);
		CONVERT_AS(FAST_BOOL);
		CONVERT_AS(FAST_UUID);
		CONVERT_AS(FAST_TEXT);
		CONVERT_AS(FAST_VARCHAR);
		CONVERT_AS(FAST_BPCHAR);
		CONVERT_AS(FAST_ENUM);
		CONVERT_AS(FAST_JSON);
	}
	pg_unreachable();
}

/* A cell that is refused is left NULL. The current memory context must be the batch's. */
void
convert_column(Converter *converter, const Cells *cells)
{
	int32 *leftovers = cells->batch->row_list;
	int count;

	memset(cells->nulls, false, cells->batch->nrows);
	count = convert_plain_spellings(converter, cells, leftovers);
	if (count > 0)
		convert_generally(converter, cells, leftovers, count);
}
