#include "src/collect/tasks/absent_target.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/model/row.h"
#include "src/os/cmdline.h"
#include "src/os/procfs.h"

enum {
	MOST_SUGGESTED = 3,
	SHORTEST_PART = 3, /* A shorter text is a part of too many names. */
};

static bool has_part(const char *text, const char *part)
{
	return strlen(part) >= SHORTEST_PART && strcasestr(text, part);
}

static bool is_near(const char *name, const char *wanted)
{
	return has_part(name, wanted) || (strlen(name) >= SHORTEST_PART && text_after(wanted, name)) ||
	       (strlen(wanted) > SHORTEST_PART && text_distance(name, wanted, 1) <= 1);
}

/* The caller frees them. */
static char **read_command_lines(const struct id_list *pids)
{
	char **lines = alloc_zeroed(pids->count + 1, sizeof *lines);
	struct cmdline_reader reader = { 0 };
	sigset_t all;
	sigset_t before;

	/* The reader's thread can outlive this call, and must not take the signals that end a run. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	cmdline_read(&reader, pids->ids, pids->count, lines);
	cmdline_close(&reader);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return lines;
}

/* Lists the processes that are named nearly so or, given their command lines, those that have the name in theirs. */
static void list_near(const char *wanted, const struct id_list *pids, char *const *lines, char *text, size_t size)
{
	char name[TASK_NAME_SIZE];
	size_t count = 0;

	for (size_t i = 0; i < pids->count && count < MOST_SUGGESTED; i++) {
		if (pids->ids[i] == getpid() || !procfs_read_name(pids->ids[i], name, sizeof name))
			continue;
		/* A shell or sudo that runs pfmtop has the name among pfmtop's options. */
		if (lines ? lines[i] && has_part(lines[i], wanted) && !strstr(lines[i], "pfmtop ")
		          : is_near(name, wanted))
			text_append(text, size, "%s%s (%d)", count++ ? " or " : "", name, pids->ids[i]);
	}
}

/* Replaces the remedy if there is a better one. */
static void suggest(const char *name, struct error *remedy)
{
	struct id_list pids = { 0 };
	char by_name[128] = "";
	char by_line[128] = "";

	procfs_list_processes(&pids);
	char **lines = read_command_lines(&pids);

	list_near(basename(name), &pids, NULL, by_name, sizeof by_name);
	list_near(basename(name), &pids, lines, by_line, sizeof by_line);
	if (*by_name)
		error_set(remedy, "did you mean %s?", by_name);
	else if (*by_line)
		error_set(remedy, "did you mean %s, whose command line has it? Give the id", by_line);
	else if (strchr(name, '/') && access(name, X_OK) == 0)
		error_set(remedy, "to start that program, write -- in place of -p");
	for (size_t i = 0; i < pids.count; i++)
		free(lines[i]);
	free(lines);
	id_list_free(&pids);
}

void absent_target_announce(const char *name, struct error *notice)
{
	struct error remedy = { 0 };

	suggest(name, &remedy);
	error_set(notice, "no process is named '%s' yet; waiting for one%s%s", name, *remedy.message ? ", but " : "",
	          remedy.message);
}

bool absent_target_is_possible(const struct target *target)
{
	return target->kind == TARGET_USER || target->kind == TARGET_CGROUP ||
	       (target->names.count > 0 && target->ids.count == 0);
}

void absent_target_explain(const struct target *target, struct error *why)
{
	struct error remedy = { .message = "run pfmtop without a target to see what is running" };
	char names[256] = "";

	VECTOR_EACH (const char, name, &target->names) {
		text_append(names, sizeof names, "%s'%s'", name_index ? " or " : "", name);
		suggest(name, &remedy);
	}
	if (target->kind == TARGET_USER)
		error_set(why, "no process of the user %s was seen", target->user);
	else if (target->kind == TARGET_CGROUP)
		error_set(why, "no process was seen in the cgroup %s", target->cgroup);
	else
		error_set(why, "no process named %s was seen", names);
	error_set(why, "%s, so nothing was measured; %s", why->message, remedy.message);
}
