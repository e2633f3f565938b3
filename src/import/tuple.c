/*
 * tuple.c
 *		Forms heap tuples quickly.
 *
 * heap_form_tuple() passes over the values twice and allocates each tuple. This writes a small
 *tuple in one pass into an arena, byte for byte the same, and leaves to heap_form_tuple() the large
 *ones and those with a value that is compressed or stored elsewhere.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"

#include "compat.h"
#include "import/tuple.h"

#define LARGEST_SMALL_TUPLE 2000

typedef struct AttributeShape
{
	int16 length; /* as attlen */
	uint8 align_mask;
	bool by_value;
	bool packs;
} AttributeShape;

struct TupleShape
{
	TupleDesc description;
	bool suits;
	AttributeShape attributes[FLEXIBLE_ARRAY_MEMBER];
};

TupleShape *
tuple_shape_of(TupleDesc description)
{
	TupleShape *shape =
		palloc(offsetof(TupleShape, attributes) + description->natts * sizeof(AttributeShape));

	shape->description = description;
#ifdef WORDS_BIGENDIAN
	shape->suits = false;
#else
	shape->suits = true;
#endif
	for (int i = 0; i < description->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(description, i);

		shape->attributes[i] =
			(AttributeShape){attribute->attlen, att_align_nominal(1, attribute->attalign) - 1,
							 attribute->attbyval, attribute->attstorage != TYPSTORAGE_PLAIN};
		shape->suits &= attribute->attlen >= -1;
	}
	return shape;
}

/* Returns the end of the value, or 0 to give up. It may write some bytes more. */
static inline uint32
write_value(char *data, uint32 offset, AttributeShape attribute, Datum value)
{
	const char *bytes = DatumGetPointer(value);
	uint32 aligned = (offset + attribute.align_mask) & ~(uint32) attribute.align_mask;
	uint32 length = attribute.length;

	memset(data + offset, 0, MAXIMUM_ALIGNOF);
	if (attribute.by_value)
	{
		memcpy(data + aligned, &value, sizeof(Datum));
		return aligned + length;
	}
	if (attribute.length < 0)
	{
		if (!VARATT_IS_4B_U(bytes))
			return 0;
		length = VARSIZE(bytes);
		if (attribute.packs && VARATT_CAN_MAKE_SHORT(bytes))
		{
			SET_VARSIZE_SHORT(data + offset, length - VARHDRSZ + 1);
			memcpy(data + offset + 1, bytes + VARHDRSZ, length - VARHDRSZ);
			return offset + length - VARHDRSZ + 1;
		}
	}
	if (aligned + length > LARGEST_SMALL_TUPLE)
		return 0;
	memcpy(data + aligned, bytes, length);
	return aligned + length;
}

/* The slot's values must all be there. The tuple can't be freed by itself. */
HeapTuple
tuple_form(TupleShape *shape, const TupleTableSlot *slot, Arena *arena)
{
	const Datum *values = slot->tts_values;
	const bool *nulls = slot->tts_isnull;
	int count = shape->description->natts;
	bool has_nulls = marks_count_ordinary((const uint8 *) nulls, count) < count;
	uint32 header_size = MAXALIGN(SizeofHeapTupleHeader + (has_nulls ? BITMAPLEN(count) : 0));
	uint32 end = shape->suits ? header_size : 0;
	uint16 mask = has_nulls ? HEAP_HASNULL : 0;
	HeapTuple tuple;
	HeapTupleHeader header;

	/* A value of fixed or packed size is written before the size is checked. */
	tuple = (HeapTuple) MAXALIGN(arena_take(arena, MAXIMUM_ALIGNOF + HEAPTUPLESIZE +
													   LARGEST_SMALL_TUPLE + VARATT_SHORT_MAX + 1));
	header = (HeapTupleHeader) ((char *) tuple + HEAPTUPLESIZE);
	memset(header, 0, MAXALIGN(SizeofHeapTupleHeader));
	if (has_nulls)
		memset(header, 0, header_size);

	for (int i = 0; i < count && end != 0 && end <= LARGEST_SMALL_TUPLE; i++)
	{
		if (has_nulls && nulls[i])
			continue;
		if (has_nulls)
			header->t_bits[i / 8] |= 1 << (i % 8);
		if (shape->attributes[i].length < 0)
			mask |= HEAP_HASVARWIDTH;
		end = write_value((char *) header, end, shape->attributes[i], values[i]);
	}
	if (unlikely(end == 0 || end > LARGEST_SMALL_TUPLE))
	{
		arena->next = (char *) tuple;
		return heap_form_tuple(shape->description, unconstify(Datum *, values),
							   unconstify(bool *, nulls));
	}
	arena->next = (char *) header + MAXALIGN(end);

	*tuple = (HeapTupleData){.t_len = end, .t_data = header};
	ItemPointerSetInvalid(&tuple->t_self);
	ItemPointerSetInvalid(&header->t_ctid);
	HeapTupleHeaderSetNatts(header, count);
	header->t_infomask = mask;
	header->t_hoff = header_size;
	return tuple;
}
