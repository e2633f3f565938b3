/*
 * converters.c
 *		Fuzz target: what a fast converter accepts, the type's input function reads as the same
 *bits.
 *
 * It is a library that a single-user server loads, so the input functions are the real ones. Each
 * input is tried on every column of a foreign table (converters.sql). The field is the input up to
 * its last bar; the rest is what follows the field in memory, which must make no difference.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_enum.h"
#include "common/pg_prng.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "convert/converter.h"
#include "target.h"

PG_MODULE_MAGIC;
PG_FUNCTION_INFO_V1(fuzz_converters);

extern int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*target)(const uint8 *, size_t));
extern size_t LLVMFuzzerMutate(uint8 *input, size_t size, size_t max_size);
extern size_t LLVMFuzzerCustomMutator(uint8 *input, size_t size, size_t max_size, unsigned seed);

static List *converters;

/* Coverage gives no reward for another number of the same shape, so half of all steps try one. */
size_t
LLVMFuzzerCustomMutator(uint8 *input, size_t size, size_t max_size, unsigned seed)
{
	pg_prng_state random;

	pg_prng_seed(&random, seed);
	if (pg_prng_bool(&random))
		return LLVMFuzzerMutate(input, size, max_size);
	for (size_t i = 0; i < size; i++)
		if (isdigit(input[i]) && pg_prng_uint32(&random) % 4 == 0)
			input[i] = "00123456789959"[pg_prng_uint32(&random) % 14];
	return size;
}

static Datum
read_by_input_function(Converter *converter, Field field)
{
	static const int orders[] = {[ORDER_UNKNOWN] = DATEORDER_MDY,
								 [ORDER_DMY] = DATEORDER_DMY,
								 [ORDER_MDY] = DATEORDER_MDY,
								 [ORDER_YMD] = DATEORDER_YMD};
	const Options *options = converter->options;
	char *text = pnstrdup(field.text, field.length);

	pg_verifymbstr(field.text, field.length, false);
	if (options->decimal_separator != NULL)
		for (char *at = text; *at != '\0'; at++)
			*at = (char) (*at == ',' ? '.' : *at == '.' ? ',' : *at);
	DateOrder = orders[options->date_order];
	session_timezone = options->time_zone != NULL ? options->time_zone : log_timezone;
	return InputFunctionCall(&converter->input, text, converter->input_parameter,
							 converter->typmod);
}

static void
compare(Converter *converter, Field field)
{
	Arena arena = {NULL, NULL};
	Datum value;
	Datum unwanted;
	Datum expected;
	bool built = convert_quickly(&converter->fast, &arena, field, true, &value);

	if (!convert_quickly(&converter->fast, &arena, field, false, &unwanted) && !built)
		return;
	PG_TRY();
	{
		expected = read_by_input_function(converter, field);
	}
	PG_CATCH();
	{
		EmitErrorReport();
		REQUIRE(false, "for column %d, whose input function refuses the field", converter->attnum);
	}
	PG_END_TRY();
	REQUIRE(!built || datumIsEqual(value, expected, converter->typbyval, converter->typlen),
			"for column %d", converter->attnum);
}

int
LLVMFuzzerTestOneInput(const uint8 *input, size_t size)
{
	const uint8 *bar = memrchr(input, '|', size);
	int length = (int) (bar != NULL ? (size_t) (bar - input) : size);
	char *copy = palloc0(length + SPAN_PADDING);
	bool is_valid = pg_verifymbstr((const char *) input, length, true);
	ListCell *cell;

	memcpy(copy, input, length);
	if (bar != NULL)
		memcpy(copy + length, bar + 1, Min(size - length - 1, SPAN_PADDING));
	foreach(cell, converters)
	{
		Converter *converter = lfirst(cell);

		/* The types from text on are promised valid characters. */
		if (is_valid || converter->fast.type < FAST_TEXT)
			compare(converter, (Field){copy, length});
	}
	MemoryContextReset(CurrentMemoryContext);
	return 0;
}

static void
teach_labels(Converter *converter)
{
	CatCList *labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(converter->type));

	for (int i = 0; i < labels->n_members; i++)
	{
		Form_pg_enum label = (Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple);

		remember_label(converter, field_of_string(NameStr(label->enumlabel)),
					   ObjectIdGetDatum(label->oid));
	}
	ReleaseSysCacheList(labels);
}

static void
make_converters(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	const Options *options = options_of_table(relid);

	for (int attnum = 1; attnum <= RelationGetNumberOfAttributes(relation); attnum++)
	{
		Converter *converter = converter_make(TupleDescAttr(RelationGetDescr(relation), attnum - 1),
											  options_of_column(options, relid, attnum), NULL);

		if (converter->fast.type == FAST_ENUM)
			teach_labels(converter);
		converters = lappend(converters, converter);
	}
}

/* Takes the table, and libFuzzer's command line with a word a line. The fuzzer ends the process. */
Datum
fuzz_converters(PG_FUNCTION_ARGS)
{
	char *words = text_to_cstring(PG_GETARG_TEXT_PP(1));
	char **argv = palloc0((strlen(words) + 1) * sizeof(char *));
	int argc = 0;

	for (char *word = strtok(words, "\n"); word != NULL; word = strtok(NULL, "\n"))
		argv[argc++] = word;
	session_timezone = log_timezone;
	make_converters(PG_GETARG_OID(0));
	MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "one input", ALLOCSET_DEFAULT_SIZES));
	PG_RETURN_INT32(LLVMFuzzerRunDriver(&argc, &argv, LLVMFuzzerTestOneInput));
}
