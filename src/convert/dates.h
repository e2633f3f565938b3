/*
 * dates.h
 *		Dates and timestamps, read without guessing.
 */
#ifndef AUDIT_FDW_DATES_H
#define AUDIT_FDW_DATES_H

#include "convert/converter.h"

/* The session's settings that input functions consult. */
typedef struct DateSettings
{
	int order;
	pg_tz *zone;
} DateSettings;

extern DateSettings date_settings_adopt(const Options *options);
extern void date_settings_restore(DateSettings settings);
extern bool respell_date(const Converter *converter, Field *field, StringInfo buffer,
						 Misspelling *wrong);
extern bool honour_utc_offset(const Converter *converter, char *text, Datum *value,
							  Misspelling *wrong);
extern const char *advice_on_date(const Converter *converter, Field field);

/* date_format.c */
extern bool date_format_to_iso(const DatePattern *pattern, Field field, StringInfo iso);

#endif
