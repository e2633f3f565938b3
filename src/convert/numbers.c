/*
 * numbers.c
 *		Puts numbers as other locales write them into PostgreSQL's spelling.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "convert/numbers.h"

static int
count_digits(const char *at, const char *end)
{
	const char *start = at;

	while (at < end && *at >= '0' && *at <= '9')
		at++;
	return (int) (at - start);
}

static bool
refuse(Misspelling *wrong, const char *problem, const char *advice)
{
	*wrong = (Misspelling){ERRCODE_INVALID_TEXT_REPRESENTATION, problem, advice};
	return false;
}

static bool
starts_with(const char *at, const char *end, const char *prefix)
{
	return prefix != NULL && (size_t) (end - at) >= strlen(prefix) &&
		   memcmp(at, prefix, strlen(prefix)) == 0;
}

/* The length of the separator that stands here, or 0. A space stands for no-break spaces too. */
static int
separator_length(const char *at, const char *end, const char *separator)
{
	static const char *const spaces[] = {"\xc2\xa0", "\xe2\x80\xaf"};

	if (starts_with(at, end, separator))
		return (int) strlen(separator);
	if (separator != NULL && *separator == ' ' && GetDatabaseEncoding() == PG_UTF8)
		for (size_t i = 0; i < lengthof(spaces); i++)
			if (starts_with(at, end, spaces[i]))
				return (int) strlen(spaces[i]);
	return 0;
}

static bool
remove_separators(const Converter *converter, Field *field, StringInfo buffer, Misspelling *wrong)
{
	const char *thousands = converter->options->thousands_separator;
	const char *end = field->text + field->length;
	const char *digits = field->text + (*field->text == '-' || *field->text == '+');
	const char *at = digits + count_digits(digits, end);
	bool may_group = at > digits && at - digits <= 3 && *digits != '0';
	char point = (char) (converter->money_point != '\0' ? converter->money_point : '.');
	int gap;

	resetStringInfo(buffer);
	appendBinaryStringInfo(buffer, field->text, (int) (at - field->text));
	while (may_group && (gap = separator_length(at, end, thousands)) > 0 &&
		   count_digits(at + gap, end) == 3)
	{
		appendBinaryStringInfo(buffer, at + gap, 3);
		at += gap + 3;
	}
	for (; at < end; at++)
	{
		if (separator_length(at, end, thousands) > 0)
			return refuse(wrong, "thousands separators do not form groups of three",
						  "check the options thousands_separator and decimal_separator");
		if (*at == '.' && converter->fast.decimal_point != '.')
			return refuse(wrong, "point in a number with a decimal comma",
						  "if points group thousands, set the option thousands_separator; else "
						  "check decimal_separator");
		appendStringInfoChar(buffer, (char) (*at == converter->fast.decimal_point ? point : *at));
	}
	*field = field_of_buffer(buffer);
	return true;
}

/* 12.0 is the integer 12. But 12.000 may be twelve thousand, unless an option says which. */
static bool
drop_zero_fraction(const Options *options, Field *field, Misspelling *wrong)
{
	const char *end = field->text + field->length;
	const char *digits = field->text + (*field->text == '-' || *field->text == '+');
	const char *point = digits + count_digits(digits, end);

	if (point == digits || point + 1 >= end || *point != '.')
		return true;
	for (const char *at = point + 1; at < end; at++)
		if (*at != '0')
			return true;
	if (end - point == 4 && point - digits <= 3 && *digits != '0' &&
		options->decimal_separator == NULL && options->thousands_separator == NULL)
		return refuse(wrong, "the point may be a decimal point or group thousands",
					  "set the option decimal_separator or thousands_separator to '.'");
	field->length = (int) (point - field->text);
	return true;
}

bool
respell_number(const Converter *converter, Field *field, StringInfo buffer, Misspelling *wrong)
{
	if (converter->money_point != '\0')
		return remove_separators(converter, field, buffer, wrong);
	if ((converter->options->thousands_separator != NULL || converter->fast.decimal_point != '.') &&
		!remove_separators(converter, field, buffer, wrong))
		return false;
	return converter->fast.type > FAST_INT8 || drop_zero_fraction(converter->options, field, wrong);
}

/* Names the option that would make a number of the text, if one would. */
const char *
advice_on_number(const Converter *converter, Field field)
{
	const char *end = field.text + field.length;
	const char *at = field.text + (*field.text == '-' || *field.text == '+');
	int separators = 0;
	int last_group = 0;
	char last = '\0';

	for (at += count_digits(at, end); at < end && *at != 'e' && *at != 'E'; at += last_group)
	{
		int gap = strchr(",.'", *at) != NULL ? 1 : separator_length(at, end, " ");

		last = *at;
		at += gap;
		if (gap == 0 || (last_group = count_digits(at, end)) == 0)
			return NULL;
		separators++;
	}
	if (last == ',' && converter->fast.decimal_point != ',')
		return last_group != 3 && separators == 1
				   ? "for a decimal comma, set the option decimal_separator to ','"
				   : "set the option thousands_separator or decimal_separator, as the file uses them";
	return converter->options->thousands_separator == NULL &&
				   (separators > 1 || (separators == 1 && last_group == 3))
			   ? "if the file groups thousands, set the option thousands_separator"
			   : NULL;
}
