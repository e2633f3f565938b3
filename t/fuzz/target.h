/*
 * target.h
 *		What a fuzz target offers, and how it reports a disagreement.
 */
#ifndef AUDIT_FDW_FUZZ_TARGET_H
#define AUDIT_FDW_FUZZ_TARGET_H

extern int LLVMFuzzerTestOneInput(const uint8 *input, size_t size);

/* The fuzzer keeps the input that led to an abort. */
#define REQUIRE(condition, ...)                                                                    \
	do                                                                                             \
	{                                                                                              \
		if (!(condition))                                                                          \
		{                                                                                          \
			dprintf(2, "%s:%d: %s fails ", __FILE__, __LINE__, #condition);                        \
			dprintf(2, __VA_ARGS__);                                                               \
			dprintf(2, "\n");                                                                      \
			abort();                                                                               \
		}                                                                                          \
	} while (0)

#endif
