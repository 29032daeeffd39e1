/* The names and lines of generated code: the replay of a jitdump, and each runtime's short names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/symbols/runtimes/runtime_process.h"
#include "src/symbols/safe_file.h"
#include "tests/unit/unit.h"

#define V8_MARK 0xdeadbeef

struct fixture {
	struct runtime_process process;
	char path[32];
	FILE *file;
	struct runtime_name name;
};

struct test_line {
	uint64_t address;
	uint32_t line;
	const char *path;
	size_t length; /* Of a path that holds NULs; or 0. */
};

static void put_words(struct fixture *f, const uint64_t *words, size_t count)
{
	assert_int_equal(fwrite(words, sizeof *words, count, f->file), count);
}

static struct fixture *begin_dump(uint32_t mark)
{
	struct fixture *f = alloc_copy(&(struct fixture){ .path = "/tmp/pfmtop-jit-XXXXXX" }, sizeof *f);
	struct stat status;

	f->file = alloc_check(fdopen(mkstemp(f->path), "w"));
	put_words(f, (uint64_t[]){ UINT64_C(0x14a695444), 40, mark, 0, 0 }, 5);
	assert_int_equal(stat(f->path, &status), 0);
	jitdump_open(&f->process.jitdump, HOST_ROOT, f->path, status.st_ino);
	unlink(f->path);
	return f;
}

static void end_dump(struct fixture *f)
{
	fclose(f->file);
	runtime_process_close(&f->process);
	free(f);
}

static void load(struct fixture *f, uint64_t time, uint64_t address, const char *name)
{
	put_words(f, (uint64_t[]){ (56 + strlen(name) + 1) << 32, time, 0, address, address, 0x100, 0 }, 7);
	fwrite(name, 1, strlen(name) + 1, f->file);
}

static void put_lines(struct fixture *f, uint64_t address, const struct test_line *lines, size_t count)
{
	uint64_t size = 32;

	for (size_t i = 0; i < count; i++)
		size += 16 + (lines[i].length ? lines[i].length : strlen(lines[i].path)) + 1;
	put_words(f, (uint64_t[]){ size << 32 | 2, 1, address, count }, 4);
	for (size_t i = 0; i < count; i++) {
		put_words(f, (uint64_t[]){ lines[i].address, lines[i].line }, 2);
		fwrite(lines[i].path, 1, (lines[i].length ? lines[i].length : strlen(lines[i].path)) + 1, f->file);
	}
}

static struct runtime_frame find(struct fixture *f, uint64_t time, uint64_t address)
{
	struct runtime_frame frame = { .function = "" };

	fflush(f->file);
	jitdump_update(&f->process.jitdump);
	jitdump_advance(&f->process.jitdump, time);
	runtime_process_find_listed(&f->process, address, &f->name, &frame);
	return frame;
}

static void assert_line(struct runtime_frame frame, const char *file, uint32_t line)
{
	assert_string_equal(frame.file ? frame.file : "", file);
	assert_int_equal(frame.line, line);
}

static void an_address_has_the_name_of_the_code_that_was_there_at_the_time(void **state)
{
	struct fixture *f = begin_dump(0);

	load(f, 10, 0x1000, "first");
	load(f, 20, 0x1080, "second");
	assert_string_equal(find(f, 5, 0x1090).function, "");
	assert_string_equal(find(f, 15, 0x1090).function, "first");
	assert_true(jitdump_is_ahead(&f->process.jitdump));
	assert_string_equal(find(f, 25, 0x1090).function, "second");
	assert_false(jitdump_is_ahead(&f->process.jitdump));
	assert_string_equal(find(f, 25, 0x1010).function, "first");
	assert_string_equal(find(f, 25, 0x1180).function, "");
	end_dump(f);
}

static void lines_hold_from_their_address_on_and_move_with_their_code(void **state)
{
	struct fixture *f = begin_dump(0);

	put_lines(f, 0x1000, (struct test_line[]){ { 0x1040, 9, "p/J.java", 0 }, { 0x1010, 7, "\xff", 0 } }, 2);
	load(f, 1, 0x1000, "long p.J.run(int)");
	put_words(f, (uint64_t[]){ UINT64_C(64) << 32 | 1, 20, 0, 0x5000, 0x1000, 0x5000, 0x100, 0 }, 8);
	assert_line(find(f, 10, 0x100f), "", 0);
	assert_line(find(f, 10, 0x103f), "p/J.java", 7);
	assert_line(find(f, 10, 0x1040), "p/J.java", 9);
	assert_line(find(f, 30, 0x5010), "p/J.java", 7);
	end_dump(f);
}

static void the_paths_that_v8_has_damaged_are_recovered_or_left_out(void **state)
{
	struct fixture *f = begin_dump(V8_MARK);
	const struct test_line lines[] = { { 0x1040, 3, "h\xb2\0\0\0\0\0\0\1\2\3\4\5\6\7\1e/app.js", 24 },
		                           { 0x1060, 50, "h\xb2\0\0\0\0\0\0\1\2\3\4\5\6\7\1e/lib.js", 24 },
		                           { 0x1080, 60, "file:///srv/whole.mjs", 0 },
		                           { 0x10a0, 4, "h\xb2\0\0\0\0\0\0\1\2\3\4\5\6\7\1e/app.js", 24 } };

	put_lines(f, 0x1000, lines, COUNT_OF(lines));
	load(f, 1, 0x1000, "JS:*f /srv/my site/core/app.js:2:1");
	assert_line(find(f, 10, 0x1000), "/srv/my site/core/app.js", 3);
	assert_line(find(f, 10, 0x1020), "", 0);
	assert_line(find(f, 10, 0x1040), "/srv/whole.mjs", 60);
	assert_line(find(f, 10, 0x1060), "/srv/my site/core/app.js", 4);
	put_lines(f, 0x1000, lines, 1);
	load(f, 1, 0x1000, "JS:^f /srv/my site/core/app.js:2:1");
	assert_line(find(f, 10, 0x1000), "", 0);
	end_dump(f);
}

static void a_damaged_dump_gives_no_names_but_a_remedy(void **state)
{
	struct fixture *f = begin_dump(0);

	load(f, 1, 0x1000, "first");
	put_words(f, (uint64_t[]){ UINT64_C(3) << 32, 1 }, 2);
	assert_string_equal(find(f, 10, 0x1000).function, "");
	assert_non_null(strstr(f->process.jitdump.remark.message, "is damaged; "));
	end_dump(f);
}

static void names_are_shortened_by_their_form(void **state)
{
	static const char *const cases[][3] = {
		{ "long J.run(int)", "J.run", "[jit]" },
		{ "java.lang.Object[] java.util.Map$Entry.all(int, long)", "java.util.Map$Entry.all", "[jit]" },
		{ "void a.B$$Lambda$14/0x00007f1234.run()", "a.B$$Lambda$14.run", "[jit]" },
		{ "Ljava/util/HashMap;get(I)V", "java.util.HashMap.get", "[jit]" },
		{ "StubRoutines (1)", "StubRoutines (1)", "[jit]" },
		{ "JS:*fib /srv/app.js:12:13", "fib", "app.js" },
		{ "JS:o+churn file:///srv/a b/app.mjs:1:15", "churn", "app.mjs" },
		{ "JS:*'other /srv/app.js:1:15", "other", "app.js" },
		{ "LazyCompile:~get size node:internal/url:9:3", "get size", "node:internal/url" },
		{ "JS:^ /srv/app.js:13:72", "(anonymous app.js:13)", "app.js" },
		{ "Eval:~ [eval]:1:1", "(anonymous [eval]:1)", "[jit]" },
		{ "RegExp:a.b(c)", "RegExp:a.b(c)", "[jit]" },
		{ "JS:*no place", "JS:*no place", "[jit]" },
	};
	struct fixture *f = begin_dump(0);

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		load(f, 1, 0x1000, cases[i][0]);
		struct runtime_frame frame = find(f, 10, 0x1000);

		assert_string_equal(frame.function, cases[i][1]);
		assert_string_equal(frame.module ? frame.module : "[jit]", cases[i][2]);
	}
	end_dump(f);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_address_has_the_name_of_the_code_that_was_there_at_the_time),
		cmocka_unit_test(lines_hold_from_their_address_on_and_move_with_their_code),
		cmocka_unit_test(the_paths_that_v8_has_damaged_are_recovered_or_left_out),
		cmocka_unit_test(a_damaged_dump_gives_no_names_but_a_remedy),
		cmocka_unit_test(names_are_shortened_by_their_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
