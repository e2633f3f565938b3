/*
 * converter.c
 *		Works out, once per scan, how a column's values are to be read.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"

#include "convert/converter.h"
#include "convert/fast_datetime.h"
#include "convert/fast_number.h"
#include "convert/fast_text.h"
#include "convert/guard.h"

static FastType
fast_type_of(Oid type)
{
	static const Oid types[] = {
		[FAST_INT2] = INT2OID,
		[FAST_INT4] = INT4OID,
		[FAST_INT8] = INT8OID,
		[FAST_NUMERIC] = NUMERICOID,
		[FAST_FLOAT4] = FLOAT4OID,
		[FAST_FLOAT8] = FLOAT8OID,
		[FAST_DATE] = DATEOID,
		[FAST_TIMESTAMP] = TIMESTAMPOID,
		[FAST_TIMESTAMPTZ] = TIMESTAMPTZOID,
		[FAST_BOOL] = BOOLOID,
		[FAST_UUID] = UUIDOID,
		[FAST_TEXT] = TEXTOID,
		[FAST_VARCHAR] = VARCHAROID,
		[FAST_BPCHAR] = BPCHAROID,
		[FAST_JSON] = JSONOID,
		[FAST_JSONB] = JSONBOID,
	};

	for (FastType fast = FAST_INT2; fast < lengthof(types); fast++)
		if (types[fast] == type)
			return fast;
	return type_is_enum(type) ? FAST_ENUM : FAST_NONE;
}

static DateLayout
layout_of(FieldOrder order, char separator)
{
	if (order == ORDER_YMD)
		return (DateLayout){0, 5, 8, {4, 7}, separator};
	return (DateLayout){
		6, order == ORDER_DMY ? 3 : 0, order == ORDER_DMY ? 0 : 3, {2, 5}, separator};
}

/* The commonest formats are a date layout, and a whole time if the column has one. */
static void
find_layout_of_format(FastRules *fast, const char *format)
{
	static const char *const shapes[] = {[ORDER_DMY] = "DD%cMM%cYYYY%s",
										 [ORDER_MDY] = "MM%cDD%cYYYY%s",
										 [ORDER_YMD] = "YYYY%cMM%cDD%s"};

	for (FieldOrder order = ORDER_DMY; order <= ORDER_YMD; order++)
		for (const char *separator = "/.-"; *separator != '\0'; separator++)
			if (pg_strcasecmp(format, psprintf(shapes[order], *separator, *separator,
											   fast->type == FAST_DATE ? "" : " HH24:MI:SS")) == 0)
			{
				fast->has_layout = fast->layout_is_a_format = true;
				fast->layout = layout_of(order, *separator);
			}
}

static void
prepare_dates(Converter *converter)
{
	const Options *options = converter->options;
	FastRules *fast = &converter->fast;

	converter->pattern = fast->type == FAST_DATE ? options->date_format : options->timestamp_format;
	fast->reads_iso = converter->pattern == NULL;
	if (converter->pattern != NULL)
		find_layout_of_format(fast, converter->pattern->text);
	else if (options->date_order != ORDER_UNKNOWN)
	{
		fast->has_layout = true;
		fast->layout = layout_of(options->date_order, '\0');
	}
	fast->time_unit =
		converter->typmod < 0 ? 1 : (int) powers_of_ten[6 - Min(converter->typmod, 6)];
	fast->converts_zone = options->time_zone != NULL;
	fast->zone = fast->converts_zone ? options->time_zone : session_timezone;
	if (fast->type == FAST_TIMESTAMPTZ)
		fast->zone_cache = palloc0(ZONE_CACHE_SIZE * sizeof(ZoneOfDay));
}

static void
prepare_fast_rules(Converter *converter)
{
	const Options *options = converter->options;
	FastRules *fast = &converter->fast;
	int modifier = converter->typmod - VARHDRSZ;
	bool point_groups =
		options->thousands_separator != NULL && strcmp(options->thousands_separator, ".") == 0;

	fast->type = fast_type_of(converter->type);
	fast->decimal_point = *(options->decimal_separator != NULL ? options->decimal_separator
							: point_groups					   ? ","
															   : ".");
	if (fast->type == FAST_VARCHAR || fast->type == FAST_BPCHAR)
	{
		fast->length = modifier;
		if (modifier < 0)
			fast->type = FAST_TEXT;
	}
	else if (fast->type == FAST_NUMERIC && modifier >= 0)
	{
		/* A negative scale reads as one over 1000 here, which parse_numeric() leaves alone. */
		fast->precision = modifier >> 16;
		fast->scale = modifier & 0x7ff;
	}
	else if (fast->type == FAST_ENUM)
		fast->labels = palloc0(LABEL_SLOTS * sizeof(KnownLabel));
	else if (fast->type >= FAST_DATE && fast->type <= FAST_TIMESTAMPTZ)
		prepare_dates(converter);

	converter->respelled = *fast;
	converter->respelled.decimal_point = '.';
	converter->respelled.reads_iso = true;
	if (converter->pattern != NULL)
		converter->respelled.has_layout = converter->respelled.layout_is_a_format = false;
}

/* The input function of money would take a decimal comma for a thousands separator. */
static void
prepare_money(Converter *converter)
{
	const Options *options = converter->options;
	const char *point = PGLC_localeconv()->mon_decimal_point;

	if (strlen(point) != 1)
		point = ".";
	if ((options->decimal_separator != NULL || options->thousands_separator != NULL) &&
		converter->fast.decimal_point != *point)
		converter->money_point = *point;
}

static void
note_marker(Converter *converter, const char *marker)
{
	if (marker == NULL || marker[0] == '\0')
		return;
	converter->longest_marker = Max(converter->longest_marker, (int) strlen(marker));
	converter->marker_starts |= UINT64CONST(1) << ((uint8) marker[0] % 64);
}

static void
prepare_markers(Converter *converter)
{
	const Options *options = converter->options;
	bool marker_is_empty = options->null_marker[0] == '\0';
	bool default_is_empty = options->default_marker != NULL && options->default_marker[0] == '\0';
	ListCell *cell;

	converter->null_marker = field_of_string(options->null_marker);
	converter->empty_is_null[false] =
		!default_is_empty &&
		(!converter->is_string || (marker_is_empty && !options->force_not_null));
	converter->empty_is_null[true] =
		!converter->is_string || (marker_is_empty && options->force_null);

	note_marker(converter, options->null_marker);
	note_marker(converter, options->default_marker);
	foreach(cell, options->null_values)
		note_marker(converter, lfirst(cell));
}

/* The default, which may be NULL, is what the option of that name stands for. */
Converter *
converter_make(const FormData_pg_attribute *attribute, const Options *options, Expr *default_value)
{
	Converter *converter = palloc0(sizeof(Converter));

	converter->options = options;
	converter->attnum = attribute->attnum;
	converter->memory = CurrentMemoryContext;
	converter->typmod = attribute->atttypmod;
	converter->type = getBaseTypeAndTypmod(attribute->atttypid, &converter->typmod);
	converter->typlen = attribute->attlen;
	converter->typbyval = attribute->attbyval;
	converter->is_string = TypeCategory(converter->type) == TYPCATEGORY_STRING;
	converter->dates = date_places_of(converter->type);
	converter->has_day = type_has_day(converter->type);
	converter->catchable = input_is_catchable(converter->type);
	getTypeInputInfo(converter->type, &converter->input_function, &converter->input_parameter);
	fmgr_info(converter->input_function, &converter->input);
	prepare_fast_rules(converter);
	if (converter->type == MONEYOID)
		prepare_money(converter);
	prepare_markers(converter);
	if (default_value != NULL)
		converter->default_value = ExecInitExpr(expression_planner(default_value), NULL);
	return converter;
}
