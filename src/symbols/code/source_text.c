#include "src/symbols/code/source_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/safe_file.h"

#define MAX_SOURCE_BYTES (UINT64_C(32) << 20)

enum {
	OWN_CONTEXT = 4, /* How many lines are shown before and after those that have code. */
	INLINED_CONTEXT = 1,
	TAB_WIDTH = 4,
	MAX_LINE_BYTES = 400,
	NOBODY = 65534,
};

static int open_source(const char *path, const struct dso *dso, struct stat *status, struct error *why)
{
	int fd = safe_file_open_for(dso_debuginfo_owner(dso), dso->root_fd, path, MAX_SOURCE_BYTES, status);

	if (fd < 0 && errno == ENOENT && dso->root_fd != HOST_ROOT) {
		/*
		 * A container's root user must not get to choose among the host's files, so read only what anyone may.
		 */
		fd = safe_file_open_for(NOBODY, HOST_ROOT, path, MAX_SOURCE_BYTES, status);
		error_set(why, "%s is not in its container, so this text is the host's; see that it is the same", path);
	}
	if (fd < 0 && errno == EACCES && geteuid() == 0)
		error_set(why, "%s is not shown, as the program's owner may not read it; make it readable to all",
		          path);
	else if (fd < 0)
		safe_file_explain(path, errno, MAX_SOURCE_BYTES, why);
	return fd;
}

/* The text of a source file, for the caller to free; NULL, with the reason, if it cannot be read. */
static char *read_source(const char *path, const struct dso *dso, bool only_public, struct stat *status,
                         struct error *why)
{
	if (*path != '/') {
		error_set(
			why,
			"the build did not record where %s is; build it from a folder that stays, without a prefix map",
			path);
		return NULL;
	}
	int fd = open_source(path, dso, status, why);

	if (fd < 0)
		return NULL;
	if (only_public && geteuid() == 0 && dso_debuginfo_owner(dso) == 0 && !(status->st_mode & S_IROTH)) {
		error_set(why, "%s is private, so a replay as root does not show it; make it readable to all", path);
		close(fd);
		return NULL;
	}
	char *text = alloc_zeroed((size_t)status->st_size + 1, 1);

	if (read(fd, text, (size_t)status->st_size) < 0)
		*text = '\0';
	close(fd);
	return text;
}

/* A copy of one line, without a byte order mark or a carriage return, and with tabs expanded. */
static char *clean_line(const char *line)
{
	const char *unmarked = text_after(line, "\xef\xbb\xbf");
	char wide[MAX_LINE_BYTES + TAB_WIDTH];
	char clean[sizeof wide];
	size_t length = 0;

	for (line = unmarked ? unmarked : line; !strchr("\r\n", *line) && length < MAX_LINE_BYTES; line++) {
		do
			wide[length++] = (char)(*line == '\t' ? ' ' : *line);
		while (*line == '\t' && length % TAB_WIDTH);
	}
	wide[length] = '\0';
	text_copy_clean(clean, sizeof clean, wide);
	return alloc_string(clean);
}

/* Adds the wanted lines of one file, which are in order, with their context. `text` is NULL if it cannot be read. */
static void add_lines(const struct wanted_line *wanted, size_t count, const char *text, struct annotation *annotation)
{
	uint64_t context = !text ? 0 : wanted->file_rank == 0 ? OWN_CONTEXT : INLINED_CONTEXT;
	uint64_t text_line = 1;
	uint64_t next = 1;

	for (size_t i = 0; i < count; i++) {
		for (next = max_u64(next, delta_u64(context, wanted[i].line)); next <= wanted[i].line + context;
		     next++) {
			for (; text && text_line < next; text_line++) {
				const char *line_end = strchr(text, '\n');

				text = line_end ? line_end + 1 : NULL;
			}
			if ((text && *text) || next == wanted[i].line)
				ARRAY_PUSH(&annotation->lines,
				           (struct source_line){ wanted->file, (uint32_t)next,
				                                 text && *text ? clean_line(text) : NULL });
			else if (next > wanted[i].line)
				break;
		}
	}
}

static int compare(const void *first, const void *second)
{
	const struct wanted_line *a = first;
	const struct wanted_line *b = second;

	return a->file_rank != b->file_rank ? ORDER(a->file_rank, b->file_rank) : ORDER(a->line, b->line);
}

static void rank_files(struct wanted_lines *wanted)
{
	struct key_map ranks = { 0 };

	for (size_t i = 0; i < wanted->lines.count; i++) {
		struct wanted_line *line = &wanted->lines.items[i];
		uint32_t rank = key_map_find(&ranks, string_pool_id(line->file));

		line->file_rank = (rank ? rank : key_map_add(&ranks, string_pool_id(line->file), ranks.count + 1)) - 1;
	}
	key_map_free(&ranks);
	ARRAY_SORT(&wanted->lines, compare);
}

void source_text_want(struct wanted_lines *wanted, const char *file, uint32_t line)
{
	if (file)
		ARRAY_PUSH(&wanted->lines, (struct wanted_line){ file, line, 0 });
}

void source_text_read(struct wanted_lines *wanted, const struct dso *dso, struct annotation *annotation)
{
	rank_files(wanted);
	for (size_t first = 0, end = 0; first < wanted->lines.count; first = end) {
		const struct wanted_line *lines = &wanted->lines.items[first];
		struct error why = { 0 };
		struct stat status;

		while (end < wanted->lines.count && wanted->lines.items[end].file == lines->file)
			end++;
		char *text = read_source(lines->file, dso, wanted->only_public, &status, &why);

		if (text && status.st_mtime > dso->status.st_mtime)
			error_set(&why, "%s is newer than the program, so its lines may have moved; build it again",
			          lines->file);
		if (first == 0)
			annotation->remark = why;
		add_lines(lines, end - first, text, annotation);
		free(text);
	}
}
