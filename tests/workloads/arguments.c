/* Calls each of some functions once, with the arguments that tests/e2e/argument_helpers.py expects. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

/* The functions are global, since a compiler must keep to the calling convention only for those. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* A value that the compiler cannot know. */
#define HIDDEN(type, value) (*(type volatile[]){ value }) /* NOLINT(bugprone-macro-parentheses) */

enum colour {
	RED = -1,
	GREEN = 7,
};

struct point {
	int x, y;
};

struct mixed {
	double weight;
	long count;
};

struct flags {
	unsigned low : 3;
	int signed_bits : 7;
	struct point corner;
};

struct large {
	long first, second, third;
};

struct pair {
	long left, right;
};

struct reals {
	float a, b, c;
};

static volatile long sink;
static volatile double real_sink;
static char changeable[] = "in .data";

KEPT static void use(long value)
{
	sink += value;
}

KEPT long integers(signed char tiny, unsigned short small, int negative, uint64_t huge, bool flag, enum colour colour,
                   long seventh, int eighth, short ninth, int64_t tenth)
{
	sink = tiny + small + negative + (long)huge + flag + colour + seventh + eighth + ninth + tenth;
	return HIDDEN(long, -9007199254740993);
}

/* The integers must not take the places of the floats. The last float is on the stack. */
KEPT double floats(double a, int first, float b, long second, double c, double d, double e, double f, double g,
                   double h, double spilled)
{
	real_sink = a + first + b + (double)second + c + d + e + f + g + h + spilled;
	return real_sink;
}

KEPT struct pair structs(struct point point, struct flags flags, struct reals reals, struct large large, int after)
{
	real_sink = reals.a + reals.b + reals.c;
	sink = point.x + point.y + flags.low + flags.signed_bits + flags.corner.x + flags.corner.y + large.first +
	       large.second + large.third + after;
	return (struct pair){ HIDDEN(long, 11), HIDDEN(long, -12) };
}

/* On x86-64 the result's address takes the first register. The pair then finds only one register free. */
KEPT struct large shifted(int a, struct mixed mixed, int c, int d, struct pair pair, int last)
{
	real_sink = mixed.weight;
	return (struct large){ a + c + d, mixed.count + pair.left + pair.right, last };
}

KEPT const char *strings(const char *constant, const char *local, char *heap, char *data, const char *null)
{
	sink = *constant + *local + *heap + *data + (long)null;
	*heap = *data = '!';
	return HIDDEN(const char *, "=returned");
}

/* DWARF's location at the first instruction may be that of the value after these statements. */
KEPT int reassigned(int count, int limit, int unused)
{
	count += 100;
	unused = limit;
	use(count);
	use(unused);
	return count;
}

/* An optimiser may drop the first two parameters and the result, and pass the pair's member in place of its address. */
__attribute__((noinline)) static int rewritten(int unused, int constant, const struct pair *pair, int kept)
{
	use(constant * pair->right);
	use(kept);
	sink++;
	return kept + 1;
}

KEPT void undecoded(long double wide, int after)
{
	real_sink = (double)wide + after;
}

int main(void)
{
	char local[] = "on the stack";
	char *heap = strdup("on the heap");
	struct pair pair = { HIDDEN(long, 21), HIDDEN(long, 22) };

	integers(HIDDEN(signed char, -3), HIDDEN(unsigned short, 65535), HIDDEN(int, -5), HIDDEN(uint64_t, UINT64_MAX),
	         HIDDEN(bool, true), HIDDEN(enum colour, RED), HIDDEN(long, 7), HIDDEN(int, -8), HIDDEN(short, 9),
	         HIDDEN(int64_t, INT64_MIN));
	floats(0.5, HIDDEN(int, 1), 1.5F, HIDDEN(long, 2), 3, 4, 5, 6, 7, 8, HIDDEN(double, 0.1 + 0.2));
	structs((struct point){ HIDDEN(int, 1), -2 }, (struct flags){ 5, -9, { HIDDEN(int, 3), 4 } },
	        (struct reals){ 1, 2, 3 }, (struct large){ HIDDEN(long, 6), 7, 8 }, HIDDEN(int, 9));
	sink = shifted(HIDDEN(int, 1), (struct mixed){ 2.5, HIDDEN(long, 2) }, 3, 4, pair, HIDDEN(int, 5)).third;
	if (heap)
		strings("a \"literal\"", local, heap, changeable, HIDDEN(const char *, NULL));
	reassigned(HIDDEN(int, 1), HIDDEN(int, 2), HIDDEN(int, 3));
	rewritten(HIDDEN(int, 31), 32, &pair, HIDDEN(int, 33));
	undecoded(1.5L, HIDDEN(int, 41));
	free(heap);
	return 0;
}
