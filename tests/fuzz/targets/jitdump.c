/* A jitdump, read at once, and read while it is being written; and the names in it, as each runtime shortens them. */
#include <string.h>
#include <sys/stat.h>

#include "src/symbols/runtimes/runtime_process.h"
#include "src/symbols/safe_file.h"
#include "tests/fuzz/fuzz.h"

static const char path[] = "tmp/jit-1.dump";

static bool is_same_text(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

static void check_address(const struct runtime_process processes[2], uint64_t address)
{
	struct jitdump_place whole = jitdump_find(&processes[0].jitdump, address);
	struct jitdump_place followed = jitdump_find(&processes[1].jitdump, address);
	struct runtime_frame frame;
	struct runtime_name name;

	REQUIRE(is_same_text(whole.name, followed.name) && is_same_text(whole.file, followed.file));
	REQUIRE(whole.line == followed.line && !whole.file == !whole.line);
	REQUIRE(runtime_process_find_listed(processes, address, &name, &frame) == (whole.name != NULL));
	if (whole.name) {
		fuzz_require_clean(whole.name);
		REQUIRE_OF(whole.name, *frame.function && (!frame.module || *frame.module));
	}
}

static void check_range(const struct range *range, void *processes)
{
	for (uint64_t address = range->start; address < range->end && address - range->start < 64; address++)
		check_address(processes, address);
	check_address(processes, range->end - 1);
}

void fuzz_one(const uint8_t *data, size_t size)
{
	struct runtime_process processes[2] = { 0 };
	struct jitdump *whole = &processes[0].jitdump;
	struct jitdump *followed = &processes[1].jitdump;
	struct stat status;

	fuzz_write_file(path, "w", data, size / 2);
	REQUIRE(stat(path, &status) == 0);
	jitdump_open(followed, HOST_ROOT, path, status.st_ino);
	jitdump_advance(followed, 15);
	fuzz_write_file(path, "a", data + size / 2, size - size / 2);
	jitdump_update(followed);
	jitdump_advance(followed, 25);
	jitdump_advance(followed, UINT64_MAX);
	jitdump_open(whole, HOST_ROOT, path, status.st_ino);
	jitdump_advance(whole, UINT64_MAX);
	REQUIRE(!jitdump_advance(whole, UINT64_MAX) && !jitdump_is_ahead(whole));
	REQUIRE(strcmp(whole->remark.message, followed->remark.message) == 0);
	if (*whole->remark.message)
		fuzz_require_error(&whole->remark);
	REQUIRE(whole->by_address.count == followed->by_address.count);
	range_map_each(&whole->by_address, check_range, processes);
	jitdump_close(whole);
	jitdump_close(followed);
}
