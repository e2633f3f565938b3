/*
 * dates.c
 *		Keeps the input functions from guessing at dates.
 *
 * Left alone, they take the order of day and month from DateStyle, read "today" as the day of the
 * query, and drop a timestamp's UTC offset.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "convert/dates.h"

DateSettings
date_settings_adopt(const Options *options)
{
	static const int orders[] = {[ORDER_UNKNOWN] = DATEORDER_MDY,
								 [ORDER_DMY] = DATEORDER_DMY,
								 [ORDER_MDY] = DATEORDER_MDY,
								 [ORDER_YMD] = DATEORDER_YMD};
	DateSettings session = {DateOrder, session_timezone};

	DateOrder = orders[options->date_order];
	if (options->time_zone != NULL)
		session_timezone = options->time_zone;
	return session;
}

void
date_settings_restore(DateSettings settings)
{
	DateOrder = settings.order;
	session_timezone = settings.zone;
}

static bool
refuse(Misspelling *wrong, const char *problem, const char *advice)
{
	*wrong = (Misspelling){ERRCODE_INVALID_DATETIME_FORMAT, problem, advice};
	return false;
}

static bool
word_is(Field word, const char *name)
{
	return strlen(name) == (size_t) word.length &&
		   pg_strncasecmp(word.text, name, word.length) == 0;
}

static bool
is_month_name(Field word)
{
	static const char *const names[] = {"january", "february", "march",		"april",
										"may",	   "june",	   "july",		"august",
										"october", "november", "september", "december"};

	for (size_t i = 0; i < lengthof(names); i++)
		if (word.length >= 3 && pg_strncasecmp(word.text, names[i], word.length) == 0)
			return true;
	return false;
}

/* The run of letters or of digits, or the one other byte, at the start of the text. */
static Field
first_token(const char *at, const char *end)
{
	const char *start = at++;
	bool letters = isalpha((unsigned char) *start);

	if (letters || isdigit((unsigned char) *start))
		while (at < end && (letters ? isalpha((unsigned char) *at) : isdigit((unsigned char) *at)))
			at++;
	return (Field){start, (int) (at - start)};
}

/* Checks one date, time or timestamp. */
static bool
is_unambiguous(const Options *options, Oid type, Field field, Misspelling *wrong)
{
	const char *end = field.text + field.length;
	Field number = {NULL, 0};
	bool named = false;
	bool separated;

	for (const char *at = field.text; at < end;)
	{
		Field token = first_token(at, end);

		if (word_is(token, "now") || word_is(token, "today") || word_is(token, "tomorrow") ||
			word_is(token, "yesterday"))
			return refuse(wrong, "date depends on when it is read", NULL);
		named |= is_month_name(token) || word_is(token, "j");
		if (number.text == NULL && isdigit((unsigned char) *at))
			number = token;
		at += token.length;
	}
	if (named || !type_has_day(type) || number.text == NULL || number.length == 4 ||
		number.length >= 8)
		return true;

	separated = number.text + number.length < end && number.text[number.length] == '-';
	if (number.length > 4 && !separated)
		return (number.length == 6 && options->date_order == ORDER_YMD) ||
			   refuse(wrong, "date does not start with a four-digit year",
					  "set the option date_format or timestamp_format");
	return number.length > 4 || options->date_order != ORDER_UNKNOWN ||
		   refuse(wrong, "order of day, month and year is not known",
				  "set the option date_order to 'dmy', 'mdy' or 'ymd'");
}

static TimestampTz
instant_if_in(char *text, int32 typmod, long seconds_west)
{
	pg_tz *adopted = session_timezone;
	Datum instant;

	session_timezone = pg_tzset_offset(seconds_west);
	instant = DirectFunctionCall3(timestamptz_in, CStringGetDatum(text),
								  ObjectIdGetDatum(InvalidOid), Int32GetDatum(typmod));
	session_timezone = adopted;
	return DatumGetTimestampTz(instant);
}

typedef struct Inspection
{
	const Options *options;
	Misspelling *wrong;
} Inspection;

/* Checks a part of an array, a range or a composite, where no offset can be converted. */
static bool
part_is_sound(Oid type, Field part, void *argument)
{
	const Inspection *inspection = argument;
	char *text;

	if (!is_unambiguous(inspection->options, type, part, inspection->wrong))
		return false;
	if (type != TIMESTAMPOID || memchr(part.text, ':', part.length) == NULL)
		return true;
	text = pnstrdup(part.text, part.length);
	return instant_if_in(text, -1, 0) == DatumGetTimestamp(DirectFunctionCall3(
											 timestamp_in, CStringGetDatum(text),
											 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1))) ||
		   refuse(inspection->wrong, "a timestamp in the value cannot hold its UTC offset",
				  "use a type with timestamptz");
}

bool
respell_date(const Converter *converter, Field *field, StringInfo buffer, Misspelling *wrong)
{
	if (converter->fast.type == FAST_NONE)
		return date_places_visit(converter->dates, *field, part_is_sound,
								 &(Inspection){converter->options, wrong});
	if (converter->pattern == NULL)
		return is_unambiguous(converter->options, converter->type, *field, wrong);
	if (!date_format_to_iso(converter->pattern, *field, buffer))
		return refuse(wrong,
					  psprintf("value does not match the format \"%s\"", converter->pattern->text),
					  converter->fast.type == FAST_DATE ? "check the option date_format"
														: "check the option timestamp_format");
	*field = field_of_buffer(buffer);
	return true;
}

/* Amends or refuses a timestamp whose text had a UTC offset. The column's zone has been adopted. */
bool
honour_utc_offset(const Converter *converter, char *text, Datum *value, Misspelling *wrong)
{
	TimestampTz instant = instant_if_in(text, converter->typmod, 0);

	if (converter->options->time_zone == NULL)
		return instant == DatumGetTimestamp(*value) ||
			   refuse(wrong, "a timestamp column cannot hold the value's UTC offset",
					  "set the option time_zone to the zone to convert to, or use timestamptz");

	/* Text that means one instant in any zone names its own. */
	if (strcasestr(text, "epoch") == NULL &&
		instant == instant_if_in(text, converter->typmod, SECS_PER_HOUR))
		*value = DirectFunctionCall1(timestamptz_timestamp, TimestampTzGetDatum(instant));
	return true;
}

const char *
advice_on_date(const Converter *converter, Field field)
{
	Field number = first_token(field.text, field.text + field.length);

	if (converter->pattern != NULL || !converter->has_day || !isdigit((unsigned char) *field.text))
		return NULL;
	if (number.length <= 2 && converter->options->date_order != ORDER_UNKNOWN)
		return "check the option date_order";
	return number.length == 4 && field.length > 7 && field.text[4] == '-'
			   ? NULL
			   : "for another spelling, set the option date_format or timestamp_format";
}
