/*
 * date_format.c
 *		Matches a value against a date_format or timestamp_format, and writes it in ISO form.
 *
 * Whether the parts are in range is for the type to say.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/datetime.h"

#include "convert/dates.h"

#define ABSENT (-1)

typedef struct Match
{
	const char *at;
	const char *end;
	int parts[PART_LITERAL];
	char zone_sign;
	Field zone;
} Match;

static bool
match_number(Match *match, const PatternItem *item)
{
	int width = 0;
	int number = 0;

	for (; width < item->max_width && match->at < match->end && isdigit((unsigned char) *match->at);
		 width++)
		number = number * 10 + *match->at++ - '0';
	for (int i = width; item->part == PART_FRACTION && i < 9; i++)
		number *= 10;
	match->parts[item->part] = number;
	return width >= item->min_width;
}

/* Stores which of the names, from 1, stands here. A name counts up to the item's width. */
static bool
match_name(Match *match, const PatternItem *item, const char *const *names)
{
	for (int i = 0; names[i] != NULL; i++)
	{
		int length = Min((int) strlen(names[i]), item->max_width);

		if (length <= match->end - match->at && pg_strncasecmp(match->at, names[i], length) == 0)
		{
			match->at += length;
			match->parts[item->part] = i + 1;
			return true;
		}
	}
	return false;
}

/* An offset or a zone's name: all up to the next blank. */
static bool
match_zone(Match *match)
{
	const char *start = match->at;

	while (match->at < match->end && *match->at != ' ')
		match->at++;
	match->zone = (Field){start, (int) (match->at - start)};
	return match->at > start && !isdigit((unsigned char) *start);
}

static bool
match_literal(Match *match, char literal)
{
	if (match->at == match->end || *match->at++ != literal)
		return false;
	while (literal == ' ' && match->at < match->end && *match->at == ' ')
		match->at++;
	return true;
}

static bool
match_item(Match *match, const PatternItem *item)
{
	static const char *const month_names[] = {
		"January", "February",	"March",   "April",	   "May",	   "June", "July",
		"August",  "September", "October", "November", "December", NULL};
	static const char *const meridiems[] = {"AM", "PM", NULL};
	static const char *const dotted_meridiems[] = {"A.M.", "P.M.", NULL};
	static const char *const ordinals[] = {"st", "nd", "rd", "th", NULL};

	switch (item->part)
	{
		case PART_LITERAL:
			return match_literal(match, item->literal);
		case PART_MONTH_NAME:
			return match_name(match, item, month_names);
		case PART_DAY_NAME:
			return match_name(match, item, days);
		case PART_MERIDIEM:
			return match_name(match, item, item->max_width == 2 ? meridiems : dotted_meridiems);
		case PART_ORDINAL:
			return match_name(match, item, ordinals);
		case PART_ZONE:
			return match_zone(match);
		case PART_ZONE_HOUR:
			if (match->at == match->end || (*match->at != '+' && *match->at != '-'))
				return false;
			match->zone_sign = *match->at++;
			return match_number(match, item);
		default:
			return match_number(match, item);
	}
}

static int
part_or(const Match *match, DatePart part, int otherwise)
{
	return match->parts[part] != ABSENT ? match->parts[part] : otherwise;
}

static void
append_number(StringInfo iso, char before, int number, int width)
{
	char digits[MAXINT8LEN];

	if (before != '\0')
		appendStringInfoCharMacro(iso, before);
	appendBinaryStringInfo(iso, digits, (int) (pg_ultostr_zeropad(digits, number, width) - digits));
}

static bool
append_date(const Match *match, StringInfo iso)
{
	int short_year = match->parts[PART_SHORT_YEAR];
	int year = part_or(match, PART_YEAR, short_year + (short_year < 70 ? 2000 : 1900));
	int month = part_or(match, PART_MONTH, part_or(match, PART_MONTH_NAME, 1));
	int day = part_or(match, PART_DAY, 1);
	int day_of_year = match->parts[PART_DAY_OF_YEAR];

	if (day_of_year != ABSENT)
	{
		if (day_of_year < 1 || day_of_year > 365 + isleap(year))
			return false;
		j2date(date2j(year, 1, 1) + day_of_year - 1, &year, &month, &day);
	}
	append_number(iso, '\0', year, 4);
	append_number(iso, '-', month, 2);
	append_number(iso, '-', day, 2);
	return true;
}

static bool
append_time(const Match *match, StringInfo iso)
{
	int hour = part_or(match, PART_HOUR12, match->parts[PART_HOUR]);
	int nanoseconds = part_or(match, PART_FRACTION, 0);

	if (hour == ABSENT && match->parts[PART_MINUTE] == ABSENT && match->zone_sign == '\0' &&
		match->zone.length == 0)
		return true;
	if (match->parts[PART_HOUR12] != ABSENT || match->parts[PART_MERIDIEM] != ABSENT)
	{
		/* With no AM or PM, 12 may be noon or midnight. */
		if (hour < 1 || hour > (match->parts[PART_MERIDIEM] != ABSENT ? 12 : 11))
			return false;
		hour = hour % 12 + (match->parts[PART_MERIDIEM] == 2 ? 12 : 0);
	}
	append_number(iso, ' ', Max(hour, 0), 2);
	append_number(iso, ':', part_or(match, PART_MINUTE, 0), 2);
	append_number(iso, ':', part_or(match, PART_SECOND, 0), 2);
	if (nanoseconds % 1000 != 0)
		append_number(iso, '.', nanoseconds, 9);
	else if (nanoseconds != 0)
		append_number(iso, '.', nanoseconds / 1000, 6);
	if (match->zone_sign != '\0')
	{
		append_number(iso, match->zone_sign, match->parts[PART_ZONE_HOUR], 2);
		append_number(iso, ':', part_or(match, PART_ZONE_MINUTE, 0), 2);
	}
	else if (match->zone.length > 0)
		appendStringInfo(iso, "%s%.*s", isalpha((unsigned char) *match->zone.text) ? " " : "",
						 match->zone.length, match->zone.text);
	return true;
}

bool
date_format_to_iso(const DatePattern *pattern, Field field, StringInfo iso)
{
	Match match = {field.text, field.text + field.length};

	for (size_t i = 0; i < lengthof(match.parts); i++)
		match.parts[i] = ABSENT;
	for (int i = 0; i < pattern->count; i++)
		if (!match_item(&match, &pattern->items[i]))
			return false;
	resetStringInfo(iso);
	return match.at == match.end && append_date(&match, iso) && append_time(&match, iso);
}
