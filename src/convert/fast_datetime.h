/*
 * fast_datetime.h
 *		Fast converters for dates and timestamps.
 */
#ifndef AUDIT_FDW_FAST_DATETIME_H
#define AUDIT_FDW_FAST_DATETIME_H

#include "utils/date.h"
#include "utils/datetime.h"

#include "convert/fast_number.h"

#define DATE_LENGTH 10
#define TIMESTAMP_LENGTH 19
#define ZONE_CACHE_SIZE 4096
#define ZONE_CHANGES PG_INT32_MAX

FAST_INLINE bool
read_date_as(const char *text, DateLayout layout, DateADT *date)
{
	/* From the first of March, so that a leap day comes last. */
	static const uint16 days_before[] = {0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275};
	static const uint8 days_in[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	char separator = text[layout.separators[0]];
	uint64 word = (word_prefix(word_load(text + layout.year), 4) |
				   word_prefix(word_load(text + layout.month), 2) << 32 |
				   word_load(text + layout.day) << 48) ^
				  EACH_BYTE('0');
	uint64 pairs = word_to_pairs(word);
	uint32 year = (uint8) pairs * 100 + (uint8) (pairs >> 16);
	uint32 month = (uint8) (pairs >> 32);
	uint32 day = (uint8) (pairs >> 48);

	if (layout.separator != '\0' ? separator != layout.separator
								 : separator < '-' || separator > '/')
		return false;
	if (separator != text[layout.separators[1]] || !word_is_digits(word) || year == 0 ||
		month - 1 >= 12)
		return false;
	if (unlikely(day - 1 >= days_in[month]) && !(month == 2 && day == 29 && isleap(year)))
		return false;
	year -= month <= 2;
	*date = (DateADT) (year * 365 + year / 4 - year / 100 + year / 400 + days_before[month] + day) -
			730426;
	return true;
}

FAST_INLINE bool
read_date(const FastRules *rules, const char *text, DateADT *date)
{
	if (rules->has_layout && read_date_as(text, rules->layout, date))
		return true;
	return rules->reads_iso && read_date_as(text, (DateLayout){0, 5, 8, {4, 7}, '-'}, date);
}

FAST_INLINE bool
parse_date(const FastRules *rules, Field field, Datum *value)
{
	DateADT date;

	if (field.length != DATE_LENGTH || !read_date(rules, field.text, &date))
		return false;
	*value = DateADTGetDatum(date);
	return true;
}

/* Reads HH:MM:SS. */
FAST_INLINE bool
read_time(const char *text, int64 *microseconds)
{
	const uint64 colons = UINT64CONST(0x0000ff0000ff0000);
	uint64 word = word_load(text) ^ ((EACH_BYTE('0') & ~colons) | (EACH_BYTE(':') & colons));
	uint64 pairs = word * 10 + (word >> 8);
	uint8 hour = pairs;
	uint8 minute = pairs >> 24;
	uint8 second = pairs >> 48;

	*microseconds = (hour * SECS_PER_HOUR + minute * SECS_PER_MINUTE + second) * USECS_PER_SEC;
	return word_is_digits(word) && !(word & colons) && hour < 24 && minute < 60 && second < 60;
}

/* Reads a point and up to six digits, if they are there, and returns their length. */
FAST_INLINE int
read_fraction(Field rest, int64 *microseconds)
{
	uint64 others = word_nondigits(digit_word(rest.text + 1, 8));
	int digits = pg_rightmost_one_pos64(others | UINT64CONST(1) << 55) / 8;
	uint64 fraction;

	*microseconds = 0;
	digits = Min(digits, rest.length - 1);
	if (digits < 1 || rest.text[0] != '.')
		return 0;
	read_digits(rest.text + 1, digits, &fraction);
	*microseconds = (int64) (fraction * powers_of_ten[6 - digits]);
	return 1 + digits;
}

/* Reads Z, +HH, +HHMM or +HH:MM. */
FAST_INLINE bool
read_offset(Field rest, int *seconds_west)
{
	uint64 hours;
	uint64 minutes = 0;

	*seconds_west = 0;
	if (rest.length == 1)
		return rest.text[0] == 'Z';
	if ((rest.text[0] != '+' && rest.text[0] != '-') || !read_digits(rest.text + 1, 2, &hours))
		return false;
	if (rest.length != 3 && (rest.length != 5 + (rest.text[3] == ':') ||
							 !read_digits(rest.text + rest.length - 2, 2, &minutes)))
		return false;
	*seconds_west = (int) (hours * 60 + minutes) * (rest.text[0] == '-' ? 60 : -60);
	return hours <= MAX_TZDISP_HOUR && minutes < 60;
}

static pg_noinline int32
look_up_zone_of_day(DateADT date, pg_tz *zone)
{
	struct pg_tm first = {0};
	struct pg_tm last = {0};
	int32 offset;

	j2date(date + POSTGRES_EPOCH_JDATE - 1, &first.tm_year, &first.tm_mon, &first.tm_mday);
	j2date(date + POSTGRES_EPOCH_JDATE + 1, &last.tm_year, &last.tm_mon, &last.tm_mday);
	first.tm_hour = 23;
	offset = DetermineTimeZoneOffset(&first, zone);
	return offset == DetermineTimeZoneOffset(&last, zone) ? offset : ZONE_CHANGES;
}

/* The zone's offset on a day, unless it changes then. */
FAST_INLINE bool
zone_of_day(const FastRules *rules, DateADT date, int *seconds_west)
{
	int32 day = date + POSTGRES_EPOCH_JDATE;
	ZoneOfDay *known = rules->zone_cache + (uint32) day % ZONE_CACHE_SIZE;

	if (unlikely(known->day != day))
		*known = (ZoneOfDay){day, look_up_zone_of_day(date, rules->zone)};
	*seconds_west = known->seconds_west;
	return known->seconds_west != ZONE_CHANGES;
}

FAST_INLINE bool
parse_timestamp(const FastRules *rules, Field field, bool with_zone, bool wanted, Datum *value)
{
	Field rest = {field.text + TIMESTAMP_LENGTH, field.length - TIMESTAMP_LENGTH};
	DateADT date;
	int64 time = 0;
	int64 fraction = 0;
	int seconds_west = 0;

	if (rules->layout_is_a_format ? rest.length != 0
								  : rest.length < 0 && field.length != DATE_LENGTH)
		return false;
	if (!read_date(rules, field.text, &date))
		return false;
	if (rest.length >= 0)
	{
		char between = field.text[DATE_LENGTH];
		int used = rest.length > 1 ? read_fraction(rest, &fraction) : 0;

		if ((between != ' ' && (between != 'T' || rules->has_layout)) ||
			!read_time(field.text + DATE_LENGTH + 1, &time) ||
			(rules->time_unit > 1 && fraction % rules->time_unit != 0))
			return false;
		rest = (Field){rest.text + used, rest.length - used};
	}

	if (rest.length > 0)
	{
		if (!read_offset(rest, &seconds_west) ||
			(!with_zone && (seconds_west != 0 || rules->converts_zone)))
			return false;
	}
	else if (with_zone && wanted && !zone_of_day(rules, date, &seconds_west))
		return false;
	*value =
		TimestampGetDatum(date * USECS_PER_DAY + time + fraction + seconds_west * USECS_PER_SEC);
	return true;
}

#endif
