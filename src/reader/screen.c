/*
 * screen.c
 *		Sorts a block's records into lines to skip, misshapen records, and rows.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "convert/advice.h"
#include "reader/screen.h"

typedef struct Screen
{
	Batch *batch;
	const Layout *layout;
	const Options *options;
} Screen;

static void
add_row(const Screen *screen, int index, int nfields)
{
	Batch *batch = screen->batch;

	batch->rows[batch->nrows++] = (Row){batch->records.records[index].first, nfields, index};
	batch->has_short_rows |= nfields < screen->layout->nfields;
}

static Fault
shape_fault(const Screen *screen, const Record *record)
{
	Fault fault = {.kind = FAULT_QUOTE, .sqlstate = ERRCODE_BAD_COPY_FILE_FORMAT};

	switch (record->shape)
	{
		case RECORD_UNCLOSED_QUOTE:
			fault.message = "quoted field is never closed";
			break;
		case RECORD_BREAK_IN_QUOTES:
			fault.message = "quoted field is not closed on its line";
			fault.advice = "if it may hold a line break, set the option multiline to 'on'";
			break;
		case RECORD_TEXT_AFTER_QUOTE:
			fault.message = "quoted field is not closed, or has text after its closing quote";
			fault.advice = advice_on_delimiter(screen->batch, record, screen->layout->nfields);
			if (fault.advice == NULL && screen->batch->dialect->escape != '\\' &&
				memmem(record_text(&screen->batch->records, record).text,
					   record_text(&screen->batch->records, record).length, "\\\"", 2) != NULL)
				fault.advice = "if a backslash escapes quotes, set the option escape to '\\'";
			break;
		case RECORD_BROKEN_TAIL:
			fault.message = "line has an unpaired quote, and follows a record with a broken quote";
			break;
		case RECORD_STRAY_MARKER:
			fault.message = "end-of-data marker \"\\.\" is not alone on the last line";
			break;
		default:
			fault.kind = FAULT_TOO_LONG;
			fault.sqlstate = ERRCODE_PROGRAM_LIMIT_EXCEEDED;
			fault.message =
				psprintf("record is longer than %d bytes", screen->options->max_record_size);
			fault.advice = "if it is meant to be, raise the option max_record_size";
			break;
	}
	return fault;
}

static Fault
count_fault(const Screen *screen, const Record *record, int nfields)
{
	int expected = screen->layout->nfields;
	Fault fault = {.kind = nfields > expected ? FAULT_EXTRA_COLUMNS : FAULT_MISSING_COLUMNS,
				   .sqlstate = ERRCODE_BAD_COPY_FILE_FORMAT};

	fault.message = batch_keep_message(
		screen->batch,
		psprintf("%s columns: expected %d, found %s%d", nfields > expected ? "extra" : "missing",
				 expected, record->nfields == MAX_FIELDS ? "at least " : "", nfields));
	if (!screen->options->trailing_delimiter && nfields == expected + 1 &&
		record_field(&screen->batch->records, record->first, expected).length == 0)
		fault.advice = "if records end with a delimiter, set the option trailing_delimiter";
	else
		fault.advice = advice_on_delimiter(screen->batch, record, screen->layout->nfields);
	return fault;
}

static bool
is_empty_field(const Screen *screen, const Record *record, int position)
{
	Field field = record_field(&screen->batch->records, record->first, position);

	return (screen->layout->trim ? field_trimmed(field) : field).length == 0;
}

static bool
has_only_delimiters(const Screen *screen, const Record *record)
{
	const Dialect *dialect = screen->batch->dialect;
	Field rest = record_text(&screen->batch->records, record);

	while (rest.length > 0)
	{
		int step = 1;

		if (rest.length >= dialect->delimiter_length &&
			memcmp(rest.text, dialect->delimiter, dialect->delimiter_length) == 0)
			step = dialect->delimiter_length;
		else if (!screen->layout->trim || !is_blank(*rest.text))
			return false;
		rest = (Field){rest.text + step, rest.length - step};
	}
	return true;
}

/* The mark of a line that holds no record; else 0. */
static uint8
mark_if_blank(const Screen *screen, const Record *record)
{
	Field text = record_text(&screen->batch->records, record);

	if (!screen->options->skip_blank_lines)
		return 0;
	if (record->nfields == 1 && (screen->layout->nfields == 1 || field_trimmed(text).length > 0))
		return 0;
	if (record->nfields == 1)
		return text.length == 0 ? MARK_SKIPPED : MARK_SKIPPED | MARK_NOTEWORTHY;
	return screen->options->format == FORMAT_CSV && has_only_delimiters(screen, record)
			   ? MARK_SKIPPED | MARK_NOTEWORTHY
			   : 0;
}

static inline bool
may_be_header(const Batch *batch, const Layout *layout, const Record *record)
{
	for (int i = 0; i < layout->nfields; i++)
	{
		Field field = record_field(&batch->records, record->first, i);
		bool quoted = field.text[0] == batch->dialect->quote;

		if (field.length == 0
				? layout->names[i].text[0] != '\0' && layout->sorted_names[0].key[0] != '\0'
				: !layout->starts_name[(uint8) field.text[quoted]])
			return false;
	}
	return true;
}

/* Returns whether the record has been dealt with. */
static bool
screen_repeated_header(const Screen *screen, int index)
{
	Batch *batch = screen->batch;
	const Record *record = &batch->records.records[index];

	if (screen->layout->header == NULL || !may_be_header(batch, screen->layout, record))
		return false;
	switch (layout_compare(screen->layout, batch, record))
	{
		case SAME_HEADER:
			batch->marks[index] = MARK_SKIPPED | MARK_NOTEWORTHY;
			return true;
		case REORDERED_HEADER:
			batch_reject_record(
				batch, index,
				(Fault){
					.fatal = batch_keep_error(
						batch,
						&(ErrorData){.sqlerrcode = ERRCODE_BAD_COPY_FILE_FORMAT,
									 .message = psprintf(
										 "line %lld repeats the header with its names "
										 "in another order",
										 (long long) batch->records.start.line + record->line),
									 .hint = "The file seems to be several files joined. Read them "
											 "from a directory, where each has its own header."})});
			return true;
		default:
			return false;
	}
}

static void
screen_whole_record(const Screen *screen, int index)
{
	Batch *batch = screen->batch;
	const Options *options = screen->options;
	const Record *record = &batch->records.records[index];
	int expected = screen->layout->nfields;
	int nfields = record->nfields;

	if ((batch->marks[index] = mark_if_blank(screen, record)) != 0)
		return;
	nfields -=
		options->trailing_delimiter && nfields > 1 && is_empty_field(screen, record, nfields - 1);
	if (nfields == expected && screen_repeated_header(screen, index))
		return;

	if (nfields == expected)
		;
	else if (nfields > expected ? options->ignore_extra_data : options->fill_missing_fields)
		batch->marks[index] = MARK_CORRECTED;
	else if (batch->nulls_bad_values)
		batch->marks[index] = MARK_NULLED;
	else
	{
		batch_reject_record(batch, index, count_fault(screen, record, nfields));
		return;
	}
	add_row(screen, index, nfields);
}

static pg_noinline void
screen_record(const Screen *screen, int index)
{
	Batch *batch = screen->batch;
	const Record *record = &batch->records.records[index];
	MemoryContext caller = MemoryContextSwitchTo(batch->scratch);

	if (record->shape == RECORD_WHOLE)
		screen_whole_record(screen, index);
	else if (record->shape == RECORD_COMMENT)
		batch->marks[index] = MARK_SKIPPED | MARK_NOTEWORTHY;
	else if (record->shape == RECORD_LAST_MARKER)
		batch->marks[index] = MARK_SKIPPED;
	else if (batch->nulls_bad_values)
	{
		batch->marks[index] = MARK_NULLED;
		add_row(screen, index, record->nfields - 1);
	}
	else
	{
		Fault fault = shape_fault(screen, record);

		if (fault.kind == FAULT_TOO_LONG)
			fault.message = batch_keep_message(batch, fault.message);
		batch_reject_record(batch, index, fault);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(batch->scratch);
}

void
screen_records(Batch *batch, const Layout *layout, const Options *options)
{
	const Screen screen = {batch, layout, options};
	const Records *records = &batch->records;
	const int32 *ends = records->ends;
	const int count = records->count;
	const int gap = records->gap;
	const int expected = layout->nfields;
	const bool trailing = options->trailing_delimiter;
	const bool trim = layout->trim;
	const bool has_header = layout->header != NULL;
	Row *rows = batch->rows;
	int nrows = 0;

	/* An ordinary record has the right field count, and is neither blank nor the header again. */
	for (int index = 0; index < count; index++)
	{
		const Record *record = &records->records[index];
		const int32 *end = ends + record->first;

		if (likely(record->shape == RECORD_WHOLE && record->nfields == expected + trailing &&
				   (!trailing || end[expected + 1] - end[expected] == gap) &&
				   end[record->nfields] - end[0] > record->nfields * gap &&
				   !(trim && is_empty_field(&screen, record, 0)) &&
				   !(has_header && may_be_header(batch, layout, record))))
			rows[nrows++] = (Row){record->first, expected, index};
		else
		{
			batch->nrows = nrows;
			screen_record(&screen, index);
			nrows = batch->nrows;
		}
	}
	batch->nrows = nrows;
}
