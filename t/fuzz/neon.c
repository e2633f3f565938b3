/*
 * neon.c
 *		Runs the target in records.c on the given inputs, on 64-bit Arm, where there is no fuzzer.
 */
#include "postgres.h"

#include "parse/classify.h"
#include "target.h"

#ifndef HAVE_NEON_CLASSIFIER
#define split_blocks_neon NULL
#endif

int
main(int argc, char **argv)
{
	static uint8 input[4096];

	REQUIRE(classifier_for(&(Dialect){.delimiter_length = 1}) == split_blocks_neon, "here");
	REQUIRE(argc > 1, "without inputs");
	for (int i = 1; i < argc; i++)
	{
		FILE *file = fopen(argv[i], "rb");

		REQUIRE(file != NULL, "for %s", argv[i]);
		LLVMFuzzerTestOneInput(input, fread(input, 1, sizeof(input), file));
		fclose(file);
	}
	dprintf(1, "NEON agrees with the portable classifier on %d inputs\n", argc - 1);
	return 0;
}
