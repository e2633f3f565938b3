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
			return parse_timestamp(rules, field, type == FAST_TIMESTAMPTZ, wanted, value);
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
		case FAST_JSONB:
			return !wanted && json_is_plainly_valid(field);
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

/* Only a marker that could pass for a value must be looked for before a field is parsed. */
static int
longest_ambiguous_marker(const Converter *converter, Arena *arena)
{
	const Options *options = converter->options;
	ListCell *cell;

	if (converter->longest_marker == 0 || converter->fast.type >= FAST_TEXT)
		return converter->longest_marker;
	foreach(cell, list_concat(list_make2(options->null_marker, options->default_marker),
							  options->null_values))
	{
		const char *marker = lfirst(cell) != NULL ? lfirst(cell) : "";
		int length = (int) strlen(marker);
		char *padded = memcpy(palloc0(length + SPAN_PADDING), marker, length);

		if (convert_quickly(&converter->fast, arena, (Field){padded, length}, false, &(Datum){0}))
			return converter->longest_marker;
	}
	return 0;
}

/* Makes no call, so that the loop keeps its registers. The general converter knows the rest. */
FAST_INLINE bool
is_plainly_null(const Converter *converter, uint64 marker_word, Field field, bool quoted)
{
	if (field.length == 0)
		return converter->empty_is_null[quoted];
	return !quoted && field.length == converter->null_marker.length && marker_word != 0 &&
		   word_prefix(word_load(field.text), field.length) == marker_word;
}

/* The NULL marker as a word, or 0 if that would not tell. */
static uint64
null_marker_word(const Converter *converter)
{
	char padded[sizeof(uint64)] = {0};

	if (converter->null_marker.length > (int) sizeof(padded) || converter->options->force_not_null)
		return 0;
	memcpy(padded, converter->null_marker.text, converter->null_marker.length);
	return word_load(padded) & EACH_BYTE(0x80) ? 0 : word_load(padded);
}

/* For a field with no special byte, which neither step can refuse. */
static Field
decoded(Batch *batch, Field field, bool quoted)
{
	if (batch->any_convertible && !is_ascii(field))
		(void) transcode(batch->transcoder, &field, &batch->buffers[0]);
	if (quoted && batch->records.any_doubled)
		(void) field_unescape(&field, batch->dialect, true, &batch->buffers[1]);
	return field;
}

/* Decoding only shortens a string, in characters. */
FAST_INLINE bool
passes_undecoded(FastType type, const FastRules *rules, Field field)
{
	return type == FAST_TEXT ||
		   ((type == FAST_VARCHAR || type == FAST_BPCHAR) && field.length <= rules->length);
}

/* Lists the rows that it leaves in leftovers, and returns their number. */
FAST_INLINE int
convert_as(FastType type, bool values_wanted, bool bare, const Converter *converter,
		   const Cells *cells, int32 *leftovers)
{
	/* Local copies, which stores to the arrays cannot alias. */
	Batch *batch = cells->batch;
	const FastRules rules = converter->fast;
	const Records records = batch->records;
	const Row *rows = batch->rows;
	const bool *unwanted = cells->unwanted;
	const int nrows = batch->nrows;
	const int position = cells->position;
	const int quote = batch->dialect->quote != '\0' ? batch->dialect->quote : PG_INT32_MAX;
	const int longest_marker = bare ? 0 : longest_ambiguous_marker(converter, &batch->arena);
	const uint64 marker_word = null_marker_word(converter);
	const bool empty_is_value = converter->is_string && converter->options->null_values == NIL &&
								converter->options->default_marker == NULL;
	const bool decodes = !bare && (records.any_doubled || batch->any_convertible);
	const bool trim = !bare && batch->trim;
	const char *data = records.data + records.gap;
	const int32 *ends = records.ends + position;
	const int gap = bare ? 1 : records.gap;
	Datum *values = cells->values;
	Arena arena = batch->arena;
	int32 *next_leftover = leftovers;

	for (ssize_t row = 0; row < nrows; row++)
	{
		bool wanted = values_wanted && !unwanted[row];
		bool quoted = false;
		bool plain = true;
		Datum value = 0;
		Field field;

		if (!bare && unlikely(position >= rows[row].nfields))
		{
			cells->nulls[row] = true;
			continue;
		}
		field = field_between(data, ends + rows[row].first, gap);
		if (type >= FAST_TEXT && !bare && records.any_special)
			plain = !records_special_between(&records, (int) (field.text - records.data),
											 (int) (field.text - records.data) + field.length);
		/* Strings are often quoted only where they must be, which no branch could predict. */
		if (type >= FAST_TEXT || unlikely(field.text[0] == quote))
		{
			quoted = field.text[0] == quote;
			field = (Field){field.text + quoted, field.length - 2 * quoted};
		}
		if (unlikely(trim) && !quoted)
			field = field_trimmed(field);
		if (type >= FAST_TEXT && decodes && plain &&
			(wanted || longest_marker > 0 || !passes_undecoded(type, &rules, field)))
			field = decoded(batch, field, quoted);

		if ((type >= FAST_TEXT || !bare) && unlikely(field.length <= longest_marker))
			plain &= field.length == 0
						 ? empty_is_value && !converter->empty_is_null[quoted]
						 : !(converter->marker_starts >> ((uint8) field.text[0] % 64) & 1);
		if (likely(plain && parse_as(type, &rules, &arena, field, wanted, &value)))
		{
			if (values_wanted)
				values[row] = value;
		}
		else if (is_plainly_null(converter, marker_word, field, quoted))
			cells->nulls[row] = true;
		else
			*next_leftover++ = (int32) row;
	}
	batch->arena = arena;
	return (int) (next_leftover - leftovers);
}

/* A function each, since registers are allocated badly in one that holds all the loops. */
/* clang-format off */
#define FOR_EACH_TYPE(DO) \
	DO(NONE) DO(INT2) DO(INT4) DO(INT8) DO(NUMERIC) DO(FLOAT4) DO(FLOAT8) DO(DATE) DO(TIMESTAMP) \
	DO(TIMESTAMPTZ) DO(BOOL) DO(UUID) DO(TEXT) DO(VARCHAR) DO(BPCHAR) DO(ENUM) DO(JSON) DO(JSONB)
/* clang-format on */

#define DEFINE_LOOP(name, type, values_wanted, bare)                                               \
	static int name(const Converter *converter, const Cells *cells, int32 *leftovers)              \
	{                                                                                              \
		return convert_as(type, values_wanted, bare, converter, cells, leftovers);                 \
	}
#define DEFINE_LOOPS(type)                                                                         \
	DEFINE_LOOP(check_##type, FAST_##type, false, false)                                           \
	DEFINE_LOOP(check_bare_##type, FAST_##type, false, true)                                       \
	DEFINE_LOOP(build_##type, FAST_##type, true, false)                                            \
	DEFINE_LOOP(build_bare_##type, FAST_##type, true, true)
#define LIST_LOOPS(type)                                                                           \
	[FAST_##type] = {{check_##type, check_bare_##type}, {build_##type, build_bare_##type}},

FOR_EACH_TYPE(DEFINE_LOOPS)

static int (*const loops[][2][2])(const Converter *, const Cells *,
								  int32 *) = {FOR_EACH_TYPE(LIST_LOOPS)};

/* Whether the column's fields are all there, and need nothing but their quotes taken off. */
static bool
is_bare(const Converter *converter, Batch *batch)
{
	const Records *records = &batch->records;

	if (converter->fast.type >= FAST_TEXT &&
		(records->any_special || records->any_doubled || batch->any_convertible))
		return false;
	return !batch->trim && !batch->has_short_rows && records->gap == 1 &&
		   longest_ambiguous_marker(converter, &batch->arena) == 0;
}

/* A cell that is refused is left NULL. The current memory context must be the batch's. */
void
convert_column(Converter *converter, const Cells *cells)
{
	int32 *leftovers = cells->batch->row_list;
	int count;

	memset(cells->nulls, false, cells->batch->nrows);
	count = loops[converter->fast.type][cells->values_wanted][is_bare(converter, cells->batch)](
		converter, cells, leftovers);
	if (count > 0)
		convert_generally(converter, cells, leftovers, count);
}
