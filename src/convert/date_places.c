/*
 * date_places.c
 *		Where the dates and times in a value of some type are: in arrays, ranges and composites too.
 *
 * All three quote their parts alike, so one loose reader finds them. Whether the whole is well
 * formed is for the input function to say.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "convert/date_places.h"

struct DatePlaces
{
	Oid type;
	DatePlaces *element; /* of an array or a range */
	List *fields;		 /* of a composite; NULL for one without dates */
};

bool
type_has_day(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

static bool
add_fields(DatePlaces *places)
{
	TupleDesc fields = lookup_rowtype_tupdesc_copy(places->type, -1);
	bool any = false;

	for (int i = 0; i < fields->natts; i++)
		if (!TupleDescAttr(fields, i)->attisdropped)
		{
			places->fields =
				lappend(places->fields, date_places_of(TupleDescAttr(fields, i)->atttypid));
			any |= llast(places->fields) != NULL;
		}
	return any;
}

/* NULL for a type that holds none. */
DatePlaces *
date_places_of(Oid type)
{
	DatePlaces *places = palloc0(sizeof(DatePlaces));
	Oid inner;

	check_stack_depth();
	places->type = type = getBaseType(type);
	/* A multirange's text is its ranges' bounds in a row. */
	if (OidIsValid(inner = get_multirange_range(type)))
		return date_places_of(inner);
	if (OidIsValid(inner = get_element_type(type)) || OidIsValid(inner = get_range_subtype(type)))
		return (places->element = date_places_of(inner)) != NULL ? places : NULL;
	if (get_typtype(type) == TYPTYPE_COMPOSITE)
		return add_fields(places) ? places : NULL;
	return type_has_day(type) || type == TIMEOID || type == TIMETZOID ? places : NULL;
}

/* Reads up to the next comma, without quotes, escapes and brackets, and returns where that is. */
static const char *
read_part(const char *at, const char *end, StringInfo part)
{
	bool quoted = false;

	resetStringInfo(part);
	for (; at < end && (quoted || *at != ','); at++)
	{
		if (at + 1 < end && (*at == '\\' || (quoted && *at == '"' && at[1] == '"')))
			appendStringInfoChar(part, *++at);
		else if (*at == '"')
			quoted = !quoted;
		else if (!quoted && *at == '=')
			resetStringInfo(part); /* what came before were an array's bounds */
		else if (quoted || strchr("{}[]()", *at) == NULL)
			appendStringInfoChar(part, *at);
	}
	return at;
}

/* Returns false as soon as the visitor does. */
bool
date_places_visit(const DatePlaces *places, Field text, DateVisitor *visit, void *argument)
{
	const char *end = text.text + text.length;
	StringInfoData part;
	int index = 0;
	bool going = true;

	if (places->element == NULL && places->fields == NIL)
		return visit(places->type, text, argument);
	initStringInfo(&part);
	for (const char *at = text.text; going && at < end; at++, index++)
	{
		const DatePlaces *inner =
			index < list_length(places->fields) ? list_nth(places->fields, index) : places->element;

		at = read_part(at, end, &part);
		going = inner == NULL ||
				date_places_visit(inner, (Field){part.data, part.len}, visit, argument);
	}
	pfree(part.data);
	return going;
}
