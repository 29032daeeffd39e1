/* fixed_work TURNS: a load whose work is in proportion to its argument. Each turn waits for the one before. */
#include <stdint.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	uint64_t value = 1;

	for (long turns = argc > 1 ? strtol(argv[1], NULL, 10) : 0; turns > 0; turns--) {
		value = value * 6364136223846793005U + 1;
		__asm__ volatile("" : "+r"(value));
	}
	return 0;
}
