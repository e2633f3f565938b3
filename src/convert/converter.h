/*
 * converter.h
 *		Turns one column of a batch into Datums or faults.
 */
#ifndef AUDIT_FDW_CONVERTER_H
#define AUDIT_FDW_CONVERTER_H

#include "nodes/execnodes.h"
#include "utils/rel.h"

#include "convert/batch.h"
#include "convert/date_places.h"
#include "convert/fast_rules.h"

typedef struct Converter
{
	const Options *options;
	AttrNumber attnum;
	Oid type; /* a domain's base type; its constraints are checked with the table's */
	int32 typmod;
	int16 typlen;
	bool typbyval;
	bool is_string;
	DatePlaces *dates; /* NULL if the type holds no date or time */
	bool has_day;	   /* it is a date or a timestamp itself */
	char money_point;  /* lc_monetary's, in a money column whose file has another; else 0 */
	bool catchable;
	Oid input_function;
	Oid input_parameter;
	FmgrInfo input;
	const DatePattern *pattern;
	const char *refusal; /* the message that names no value */

	FastRules fast;
	FastRules respelled; /* for text that has been put into PostgreSQL's own spelling */

	/* NULL and default markers, and a quick test for a field that may be one. */
	Field null_marker;
	bool empty_is_null[2]; /* unquoted, quoted */
	int longest_marker;
	uint64 marker_starts;
	ExprState *default_value;

	MemoryContext memory;
} Converter;

/* One column of one batch. */
typedef struct Cells
{
	Batch *batch;
	int position; /* of the field in its records */
	bool values_wanted;
	const bool *unwanted; /* by row: its value is to be checked, but need not be built */
	Datum *values;
	bool *nulls;
} Cells;

/* Why the column's options refuse a value. */
typedef struct Misspelling
{
	int sqlstate;
	const char *problem;
	const char *advice;
} Misspelling;

static inline bool
converter_reads_numbers(const Converter *converter)
{
	return converter->fast.type >= FAST_INT2 && converter->fast.type <= FAST_FLOAT8;
}

/* converter.c */
extern Converter *converter_make(const FormData_pg_attribute *attribute, const Options *options,
								 Expr *default_value);

/* fast.c */
extern void convert_column(Converter *converter, const Cells *cells);
extern bool convert_quickly(const FastRules *rules, Arena *arena, Field field, bool wanted,
							Datum *value);
extern void remember_label(Converter *converter, Field text, Datum value);

/* general.c */
extern void convert_generally(Converter *converter, const Cells *cells, const int32 *rows,
							  int count);

#endif
