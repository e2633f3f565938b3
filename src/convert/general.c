/*
 * general.c
 *		The general converter, which defines what any field means.
 *
 * A field is converted to the database's encoding, unquoted and unescaped, compared with the NULL
 * and default markers, respelled as the column's options say, and given to the type's input
 * function.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "compat.h"
#include "convert/advice.h"
#include "convert/converter.h"
#include "convert/dates.h"
#include "convert/guard.h"
#include "convert/numbers.h"

#define LONGEST_REMEMBERED 64

typedef enum Meaning
{
	MEANS_VALUE,
	MEANS_NULL,
	MEANS_DEFAULT,
	MEANS_NOTHING, /* it has been refused */
} Meaning;

typedef struct Pass
{
	Converter *converter;
	const Cells *cells;
	const int32 *rows;
	Field text; /* of the cell in hand, once decoded */
	List *defaulted;

	/* A file tends to repeat its bad values, and an error is slow to make. */
	Field refused_text;
	Fault refusal;
} Pass;

static bool
is_null_value(const Converter *converter, Field field)
{
	ListCell *cell;

	foreach(cell, converter->options->null_values)
		if (field_equals(field, field_of_string(lfirst(cell))))
			return true;
	return false;
}

static bool
is_default_marker(const Converter *converter, Field field)
{
	const char *marker = converter->options->default_marker;

	return marker != NULL && field_equals(field, field_of_string(marker));
}

/* Its messages must last as long as the batch. */
static void
refuse_as_is(const Pass *pass, int row, Fault fault)
{
	Converter *converter = pass->converter;
	Batch *batch = pass->cells->batch;

	pass->cells->nulls[row] = true;
	if (batch->nulls_bad_values)
	{
		batch->marks[batch->rows[row].record] |= MARK_NULLED;
		return;
	}
	if (converter->refusal == NULL)
		converter->refusal = MemoryContextStrdup(
			converter->memory,
			psprintf("invalid value for type %s",
					 format_type_with_typemod(converter->type, converter->typmod)));
	if (fault.message == NULL)
		fault.message = converter->refusal;
	fault.column = converter->attnum;
	fault.rank = pass->cells->position + 1;
	batch_reject_row(batch, row, fault);
}

static void
refuse(const Pass *pass, int row, Fault fault)
{
	fault.message = batch_keep_message(pass->cells->batch, fault.message);
	fault.revealing = batch_keep_message(pass->cells->batch, fault.revealing);
	refuse_as_is(pass, row, fault);
}

/* For a value that the column's options refuse. */
static void
refuse_spelling(const Pass *pass, int row, const Misspelling *wrong)
{
	const char *on_null = advice_on_null(pass->converter, field_trimmed(pass->text));

	refuse(pass, row,
		   (Fault){.kind = FAULT_TYPE,
				   .sqlstate = wrong->sqlstate,
				   .message = wrong->problem,
				   .revealing = psprintf("%s: \"%.*s\"", wrong->problem,
										 Min(pass->text.length, 200), pass->text.text),
				   .advice = on_null != NULL ? on_null : wrong->advice});
}

static void
refuse_again(Pass *pass, int row)
{
	pass->refusal.advice = advice_on_value(pass->converter, pass->cells->batch, row, pass->text);
	refuse_as_is(pass, row, pass->refusal);
}

/* For a value that the input function refuses. */
static void
refuse_input(Pass *pass, int row, const ErrorData *error)
{
	Batch *batch = pass->cells->batch;

	pass->refusal = (Fault){.kind = FAULT_TYPE,
							.sqlstate = error->sqlerrcode,
							.revealing = batch_keep_message(batch, error->message)};
	pass->refused_text = (Field){NULL, -1};
	if (pass->text.length <= LONGEST_REMEMBERED)
		pass->refused_text = (Field){memcpy(MemoryContextAlloc(batch->memory, pass->text.length),
											pass->text.text, pass->text.length),
									 pass->text.length};
	refuse_again(pass, row);
}

static bool
make_valid(const Pass *pass, int row, Transcoder *transcoder, Field *field, StringInfo buffer)
{
	Batch *batch = pass->cells->batch;

	if (pass->converter->options->compatible_illegal_chars)
	{
		if (!transcode_anyhow(transcoder, field, buffer, BAD_BYTES_REPLACED))
			batch->marks[batch->rows[row].record] |= MARK_CORRECTED | MARK_REPAIRED;
	}
	else if (!transcode(transcoder, field, buffer))
	{
		refuse(pass, row, encoding_fault(transcoder, *field, buffer));
		return false;
	}
	return true;
}

/* Leaves the cell's text in the pass. */
static Meaning
decode(Pass *pass, int row)
{
	const Converter *converter = pass->converter;
	const Options *options = converter->options;
	Batch *batch = pass->cells->batch;
	Field field = record_field(&batch->records, batch->rows[row].first, pass->cells->position);
	bool quoted;

	if (!make_valid(pass, row, batch->transcoder, &field, &batch->buffers[0]))
		return MEANS_NOTHING;
	quoted = field_unquote(&field, batch->dialect, batch->trim);
	if ((quoted ? options->force_null : !options->force_not_null) &&
		field_equals(field, converter->null_marker))
		return MEANS_NULL;
	if (!quoted && is_default_marker(converter, field))
		return MEANS_DEFAULT;

	/* As in COPY, an escape such as \xe9 stands for a byte of the database's encoding. */
	if (field_unescape(&field, batch->dialect, quoted, &batch->buffers[1]) &&
		!make_valid(pass, row, &(Transcoder){.encoding = GetDatabaseEncoding()}, &field,
					&batch->buffers[0]))
		return MEANS_NOTHING;

	pass->text = field;
	if (!converter->is_string && (field = field_trimmed(field)).length == 0)
		return MEANS_NULL;
	return is_null_value(converter, field) ? MEANS_NULL : MEANS_VALUE;
}

static bool
call_input_function(Pass *pass, int row, Field field, Datum *value)
{
	Converter *converter = pass->converter;
	char *text = pnstrdup(field.text, field.length);
	ErrorData *error = try_input_function(&converter->input, text, converter->input_parameter,
										  converter->typmod, value);
	Misspelling wrong;

	if (error != NULL)
		refuse_input(pass, row, error);
	else if (converter->fast.type == FAST_TIMESTAMP &&
			 !honour_utc_offset(converter, text, value, &wrong))
		refuse_spelling(pass, row, &wrong);
	else
		return true;
	return false;
}

static void
convert_value(Pass *pass, int row)
{
	Converter *converter = pass->converter;
	Batch *batch = pass->cells->batch;
	Datum *value = &pass->cells->values[row];
	bool wanted = pass->cells->values_wanted && !pass->cells->unwanted[row];
	const FastRules *rules = &converter->fast;
	Field field = pass->text;
	Misspelling wrong;
	Datum result;

	if (converter_reads_numbers(converter) || converter->money_point != '\0' ||
		converter->dates != NULL)
	{
		field = field_trimmed(field);
		if (!(converter->dates != NULL ? respell_date : respell_number)(converter, &field,
																		&batch->buffers[2], &wrong))
		{
			refuse_spelling(pass, row, &wrong);
			return;
		}
		rules = &converter->respelled;
	}
	MemoryContextSwitchTo(batch->memory);
	if (convert_quickly(rules, &batch->arena, field, wanted, value))
		return;

	MemoryContextSwitchTo(batch->scratch);
	if (!call_input_function(pass, row, field, &result))
		return;
	if (rules->type == FAST_ENUM)
		remember_label(converter, field, result);
	MemoryContextSwitchTo(batch->memory);
	if (wanted)
		*value = datumCopy(result, converter->typbyval, converter->typlen);
}

static void
convert_cell(void *argument, int index)
{
	Pass *pass = argument;
	Batch *batch = pass->cells->batch;
	int row = pass->rows[index];
	Meaning meaning;

	pass->cells->nulls[row] = true;
	if (!batch_row_is_open(batch, row, pass->cells->position + 1))
		return;
	if (!batch->scratch->isReset)
		MemoryContextReset(batch->scratch);
	MemoryContextSwitchTo(batch->scratch);

	meaning = decode(pass, row);
	if (meaning == MEANS_VALUE && field_equals(pass->text, pass->refused_text))
		refuse_again(pass, row);
	else if (meaning == MEANS_VALUE)
	{
		pass->cells->nulls[row] = false;
		convert_value(pass, row);
	}
	else if (meaning == MEANS_DEFAULT && pass->converter->default_value == NULL)
		refuse(
			pass, row,
			(Fault){.kind = FAULT_TYPE,
					.sqlstate = ERRCODE_BAD_COPY_FILE_FORMAT,
					.message = "the field is the default marker, but the column has no default"});
	MemoryContextSwitchTo(batch->memory);
	if (meaning == MEANS_DEFAULT && pass->converter->default_value != NULL)
		pass->defaulted = lappend_int(pass->defaulted, row);
}

static void
prepare_input_function(void *argument)
{
	Converter *converter = ((Pass *) argument)->converter;

	fmgr_info(converter->input_function, &converter->input);
}

static void
cell_failed(void *argument, int index, ErrorData *error)
{
	Pass *pass = argument;
	MemoryContext caller = MemoryContextSwitchTo(pass->cells->batch->scratch);

	refuse_input(pass, pass->rows[index], error);
	MemoryContextSwitchTo(caller);
}

/* Outside the guard, since a default may write, and its failure is not the record's. */
static void
fill_defaults(const Pass *pass)
{
	const Converter *converter = pass->converter;
	const Cells *cells = pass->cells;
	ExprContext *context = CreateStandaloneExprContext();
	ListCell *cell;

	foreach(cell, pass->defaulted)
	{
		int row = lfirst_int(cell);
		Datum value =
			ExecEvalExprSwitchContext(converter->default_value, context, &cells->nulls[row]);

		if (!cells->nulls[row])
			cells->values[row] = datumCopy(value, converter->typbyval, converter->typlen);
		ResetExprContext(context);
	}
	FreeExprContext(context, true);
}

void
convert_generally(Converter *converter, const Cells *cells, const int32 *rows, int count)
{
	Pass pass = {converter, cells, rows, .refused_text = {NULL, -1}};
	Guard guard = {!converter->catchable, prepare_input_function, convert_cell, cell_failed, &pass};
	DateSettings session = date_settings_adopt(converter->options);

	PG_TRY();
	{
		guard_run(&guard, count);
	}
	PG_FINALLY();
	{
		date_settings_restore(session);
	}
	PG_END_TRY();
	if (pass.defaulted != NIL)
		fill_defaults(&pass);
}
