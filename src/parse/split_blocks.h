/*
 * split_blocks.h
 *		The body of the block splitters.
 *
 * Each block of 64 bytes becomes bit masks, and a prefix XOR of the quotes tells which bytes are
 * quoted. That is right only while every quote opens a field, closes one or is doubled, so the
 * first byte that breaks the rule ends the run.
 *
 * The including file defines SPLIT_BLOCKS (the function's name), TARGET (its attributes), the type
 * Block, and block_load(), block_equal(), block_high(), block_at_least() and prefix_xor().
 */

/* Longer records are left to the scalar reader, so that none has more than MAX_FIELDS fields. */
#define LONGEST_RECORD (MAX_FIELDS - 1)
#define BLOCK_INLINE static pg_attribute_always_inline TARGET

/* What one block's masks hand on to the next. */
typedef struct Carry
{
	uint64 after_separator;
	uint64 after_close;
	uint64 after_cr;
	uint64 after_backslash;
	uint64 inside;
	uint64 after_long_lead;
	uint64 continuations;
} Carry;

typedef struct Masks
{
	uint64 live; /* the bytes that belong to the run */
	uint64 line_ends;
	uint64 after_cr;
	uint64 separators; /* the CR of a CRLF is one too */
	uint64 irregular;
	uint64 special;
} Masks;

BLOCK_INLINE uint64
bits_below_lowest(uint64 bits)
{
	return (bits - 1) & ~bits;
}

BLOCK_INLINE void
find_separators(Masks *masks, Carry *carry, Block block, const Dialect *dialect, bool lf_follows)
{
	uint64 cr = block_equal(block, '\r') & masks->live;
	uint64 lf = block_equal(block, '\n') & masks->live;
	uint64 crlf = cr & (lf >> 1 | (uint64) lf_follows << 63);

	masks->line_ends = dialect->cr_ends_line ? lf | (cr & ~crlf) : lf;
	masks->separators =
		(block_equal(block, dialect->delimiter[0]) & masks->live) | masks->line_ends | crlf;
	masks->after_cr = crlf << 1 | carry->after_cr;
	carry->after_cr = crlf >> 63;
}

BLOCK_INLINE void
resolve_quotes(Masks *masks, Carry *carry, Block block, const Dialect *dialect)
{
	uint64 quotes = block_equal(block, dialect->quote) & masks->live;

	if (quotes | carry->inside | carry->after_close)
	{
		uint64 inside = prefix_xor(quotes) ^ carry->inside;
		uint64 closes = quotes & ~inside;
		uint64 after_close = closes << 1 | carry->after_close;
		uint64 doubled = quotes & after_close;

		masks->separators &= ~inside;
		masks->irregular |=
			(quotes & inside & ~(masks->separators << 1 | carry->after_separator | after_close)) |
			(after_close & ~(masks->separators | quotes));
		masks->special |= doubled;
		if (dialect->escape != dialect->quote)
			masks->irregular |= doubled | (block_equal(block, dialect->escape) & inside);
		if (!dialect->multiline)
			masks->irregular |= masks->line_ends & inside;
		carry->inside = (uint64) ((int64) inside >> 63);
		carry->after_close = closes >> 63;
	}
	carry->after_separator = masks->separators >> 63;
}

BLOCK_INLINE void
find_escapes(Masks *masks, Carry *carry, Block block)
{
	uint64 backslashes = block_equal(block, '\\') & masks->live;

	masks->special |= backslashes;
	masks->irregular |=
		(backslashes << 1 | carry->after_backslash) & (masks->separators | block_equal(block, '.'));
	carry->after_backslash = backslashes >> 63;
}

/* Sequences whose second byte has a narrower range than usual are left to PostgreSQL's check. */
BLOCK_INLINE uint64
doubtful_utf8(Carry *carry, Block block, uint64 high)
{
	uint64 leads = block_at_least(block, 0xc2) & high;
	uint64 long_leads = block_at_least(block, 0xe0) & high;
	uint64 trails = high & ~block_at_least(block, 0xc0);
	/* A third byte is expected only after a good second, or it could be in the next field. */
	uint64 unfinished = leads | ((long_leads << 1 | carry->after_long_lead) & trails);
	uint64 expected = unfinished << 1 | carry->continuations;
	uint64 doubtful = (expected ^ trails) | (high & ~trails & ~leads);

	carry->after_long_lead = long_leads >> 63;
	carry->continuations = unfinished >> 63;
	if (long_leads)
		doubtful |= long_leads & (block_equal(block, (char) 0xe0) |
								  block_equal(block, (char) 0xed) | block_at_least(block, 0xf0));
	return doubtful;
}

BLOCK_INLINE void
find_unchecked_bytes(Masks *masks, Carry *carry, Block block, const Dialect *dialect)
{
	uint64 high = block_high(block) & masks->live;

	masks->special |= block_equal(block, '\0') & masks->live;
	if (!(high | carry->continuations) || dialect->high_bytes_plain)
		return;
	masks->special |= dialect->utf8_is_plain ? doubtful_utf8(carry, block, high) : high;
	if (dialect->by_character)
		masks->irregular |= high;
}

/* Writes in groups, past the last real position, since a loop per bit would be mispredicted. */
BLOCK_INLINE void
write_positions(int32 *out, uint64 bits, int base)
{
	do
	{
#pragma GCC unroll 6
		for (int i = 0; i < 6; i++)
		{
			out[i] = base + __builtin_ctzll(bits | UINT64CONST(1) << 63);
			bits &= bits - 1;
		}
		out += 6;
	} while (bits);
}

TARGET void
SPLIT_BLOCKS(Records *records, const Dialect *shared_dialect, Span span, int stop)
{
	/* Local copies, which stores to the arrays cannot alias. */
	const Dialect dialect = *shared_dialect;
	const int longest = Min(dialect.max_record_size, LONGEST_RECORD);
	const int comment = dialect.comment != NULL ? (uint8) dialect.comment[0] : -1;
	const int limit = Min(span.length, stop + LONGEST_RECORD);
	int start = records_consumed(records);
	int line = (int) (records->cursor.line - records->start.line);
	int lines_before_block = line;
	int first = records->nends;
	int nends = first + 1;
	Carry carry = {.after_separator = UINT64CONST(1) << (start % 64)};
	uint64 live = PG_UINT64_MAX << (start % 64);
	uint64 any_special = 0;
	Record *next;

	records_reserve(records, 64, 128, limit);
	next = records->records + records->count;
	records->ends[first] = start - 1;

	for (int base = start - start % 64; base < limit; base += 64, live = PG_UINT64_MAX)
	{
		Block block = block_load(span.data + base);
		Masks masks = {.live = span.length - base < 64
								   ? live & ((UINT64CONST(1) << (span.length - base)) - 1)
								   : live};

		find_separators(&masks, &carry, block, &dialect,
						base + 64 < span.length && span.data[base + 64] == '\n');
		if (dialect.quote != '\0')
			resolve_quotes(&masks, &carry, block, &dialect);
		else if (dialect.backslash_escapes)
			find_escapes(&masks, &carry, block);
		find_unchecked_bytes(&masks, &carry, block, &dialect);

		if (unlikely(nends + 128 > records->ends_capacity ||
					 next + 64 > records->records + records->capacity))
		{
			records->nends = nends;
			records->count = (int) (next - records->records);
			records_reserve(records, 64, 128, 0);
			next = records->records + records->count;
		}
		records->special[base / 64] |= masks.special;
		any_special |= masks.special;
		write_positions(records->ends + nends, masks.separators, base);

		for (uint64 ends = masks.line_ends & masks.separators & bits_below_lowest(masks.irregular);
			 ends != 0; ends &= ends - 1)
		{
			int bit = __builtin_ctzll(ends);
			uint64 before = bits_below_lowest(ends);
			int index = nends + __builtin_popcountll(masks.separators & before);

			if (unlikely(base + bit - start > longest ||
						 (comment >= 0 && (uint8) span.data[start] == comment)))
				goto done;
			*next++ = (Record){first, index - first - (int) (masks.after_cr >> bit & 1), line,
							   RECORD_WHOLE};
			first = index;
			line = lines_before_block + __builtin_popcountll(masks.line_ends & before) + 1;
			start = base + bit + 1;
			if (unlikely(start >= stop))
				goto done;
		}
		if (masks.irregular)
			break;
		nends += __builtin_popcountll(masks.separators);
		lines_before_block += __builtin_popcountll(masks.line_ends);
	}

done:
	records->count = (int) (next - records->records);
	records->nends = first + 1;
	records->any_special |= any_special != 0;
	records->cursor.offset = records->start.offset + start;
	records->cursor.line = records->start.line + line;
}
