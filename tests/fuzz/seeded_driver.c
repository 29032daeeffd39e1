/*
 * TARGET ROUNDS SEED...: runs a fuzz target without libFuzzer, on each seed and then on ROUNDS changed copies, which
 * are the same at every run. An input that aborts is left in the file `failed`.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "tests/fuzz/fuzz.h"

enum {
	MOST_CHANGES = 4,
	LONGEST_PIECE = 32,
	MOST_REPEATS = 64,
	MOST_GROWTH = MOST_CHANGES * LONGEST_PIECE * MOST_REPEATS,
};

struct bytes {
	uint8_t *data;
	size_t size;
};

static struct bytes running; /* For the signal handler. */

static void keep_input(int number)
{
	int fd = open("failed", O_WRONLY | O_CREAT | O_TRUNC, 0666);

	if (write(fd, running.data, running.size) < 0)
		_exit(1);
}

/* From 0 to `count` - 1. */
static size_t pick(uint64_t *state, size_t count)
{
	*state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (*state >> 33) % count;
}

static void insert(struct bytes *bytes, size_t at, const uint8_t *piece, size_t length, size_t repeats)
{
	memmove(bytes->data + at + length * repeats, bytes->data + at, bytes->size - at);
	for (size_t i = 0; i < repeats; i++)
		memcpy(bytes->data + at + i * length, piece, length);
	bytes->size += length * repeats;
}

/* `other` gives the pieces to insert. */
static void change(uint64_t *state, struct bytes *bytes, const struct bytes *other)
{
	static const uint8_t marks[] = "\0\1\x7f\x80\xff\x1b\n\r\t ,:;=/(){}[]#-.09e";
	size_t at = pick(state, bytes->size + 1);
	size_t from = pick(state, other->size + 1);
	size_t length = 1 + pick(state, LONGEST_PIECE);
	size_t kind = pick(state, 8);

	if (kind < 2 && at < bytes->size) {
		bytes->data[at] = (uint8_t)(kind ? pick(state, 256) : bytes->data[at] ^ 1U << pick(state, 8));
	} else if (kind < 4 && at < bytes->size) {
		bytes->data[at] = marks[pick(state, sizeof marks - 1)];
	} else if (kind == 4) {
		length = min_u64(length, bytes->size - at);
		bytes->size -= length;
		memmove(bytes->data + at, bytes->data + at + length, bytes->size - at);
	} else {
		insert(bytes, at, other->data + from, min_u64(length, other->size - from),
		       kind == 5 ? 1 + pick(state, MOST_REPEATS) : 1);
	}
}

/* On a copy of the exact size, so that ASan sees a read past its end. */
static void run(struct bytes bytes)
{
	running = (struct bytes){ alloc_copy(bytes.data, max_u64(bytes.size, 1)), bytes.size };
	LLVMFuzzerTestOneInput(running.data, running.size);
	free(running.data);
	running = (struct bytes){ 0 };
}

int main(int argc, char **argv)
{
	REQUIRE_OF("give the number of rounds, and then the seeds", argc > 2);
	size_t rounds = strtoul(argv[1], NULL, 10);
	size_t count = (size_t)argc - 2;
	struct bytes *seeds = alloc_zeroed(count, sizeof *seeds);
	uint64_t state = 1;

	signal(SIGABRT, keep_input);
	LLVMFuzzerInitialize(&argc, &argv);
	for (size_t i = 0; i < count; i++) {
		seeds[i].data = fuzz_read_file(argv[i + 2], &seeds[i].size);
		run(seeds[i]);
	}
	for (size_t round = 0; round < rounds; round++) {
		const struct bytes *seed = &seeds[round % count];
		struct bytes bytes = { alloc_zeroed(seed->size + MOST_GROWTH, 1), seed->size };

		memcpy(bytes.data, seed->data, seed->size);
		for (size_t left = 1 + pick(&state, MOST_CHANGES); left > 0; left--)
			change(&state, &bytes, &seeds[pick(&state, count)]);
		run(bytes);
		free(bytes.data);
	}
	for (size_t i = 0; i < count; i++)
		free(seeds[i].data);
	free(seeds);
	printf("%zu inputs\n", count + rounds);
	return 0;
}
