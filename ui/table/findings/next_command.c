#include "ui/table/findings/next_command.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/timestamp.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
	MAX_PIDS = 3, /* More processes than this are named by their name, if they share one. */
	COMMAND_SIZE = 4096,
};

/* What each kind's next look is with. A replay has only what was recorded. */
static const struct {
	const char *live, *replayed;
} commands[FINDING_KIND_COUNT] = {
	[FINDING_DEADLOCK] = { " waits", " --view waits" },
	[FINDING_LOCK] = { " waits", " --view waits" },
	[FINDING_DISK] = { " waits", " --view waits" },
	[FINDING_THROTTLED] = { " --by cgroup", " --by cgroup" },
	[FINDING_STEAL] = { " waits", " --view waits" },
	[FINDING_CPU_CONTENTION] = { " -H", " -H" },
	[FINDING_CPU_BOUND] = { " profile", " --view profile" },
	[FINDING_SHORT_PROCESSES] = { " --by name", " --by name" },
	[FINDING_MEMORY_GROWTH] = { " profile -e page-faults", " --view tasks" },
	[FINDING_FAULTS] = { " profile -e page-faults", " --view tasks" },
};

static void add_word(char *command, const char *prefix, const char *word)
{
	bool is_plain = *word && *word != '=' && !word[strspn(word, WORD_CHARACTERS "./,:@%+-=")];

	text_append(command, COMMAND_SIZE, " %s%s", is_plain ? "" : "'", prefix);
	for (; *word; word++)
		text_append(command, COMMAND_SIZE, *word == '\'' ? "'\\''" : "%c", *word);
	text_append(command, COMMAND_SIZE, "%s", is_plain ? "" : "'");
}

static void add_pid(struct id_list *pids, pid_t pid)
{
	if (pid && pids->count <= MAX_PIDS && !id_list_contains(pids, pid))
		id_list_push(pids, pid);
	id_list_sort(pids);
}

static void add_processes(char *command, const struct finding *finding)
{
	struct finding_subject subject = finding_subject(finding);
	const char *name = subject.process_name;
	bool is_one_program = isalpha((unsigned char)*name) && !name[strspn(name, WORD_CHARACTERS ".-")];
	struct id_list pids = { 0 };

	add_pid(&pids, subject.pid);
	add_pid(&pids, finding->culprit.pid);
	VECTOR_EACH (const struct thread_evidence, member, &finding->group.members) {
		add_pid(&pids, member->sums->pid);
		is_one_program &= strcmp(member->sums->process_name, name) == 0;
	}
	if (pids.count > MAX_PIDS && is_one_program)
		text_append(command, COMMAND_SIZE, " -p %s", name);
	else
		for (size_t i = 0; i < pids.count; i++)
			text_append(command, COMMAND_SIZE, "%s%d", i ? "," : " -p ", pids.ids[i]);
	id_list_free(&pids);
}

/* A started command may well be over by the time that the user reads this, so it is started again. */
static void add_target(char *command, const struct finding *finding, const struct finding_origin *origin)
{
	if (!origin->command) {
		add_processes(command, finding);
		return;
	}
	text_append(command, COMMAND_SIZE, " --");
	for (char *const *word = origin->command; *word; word++)
		add_word(command, "", *word);
}

/* A profile of time shows best where a thread that does not stall is busy. */
static void add_bottleneck(char *command, const struct finding *finding)
{
	enum share share = breakdown_bottleneck(&finding->breakdown);

	if (share != SHARE_NONE && share != SHARE_RETIRING && share_types[share].parent != SHARE_RETIRING)
		text_append(command, COMMAND_SIZE, " -e %s", share_types[share].name);
}

static void add_replay(char *command, const struct finding *finding, const struct evidence *evidence,
                       const struct finding_origin *origin)
{
	char moment[TIMESTAMP_SIZE];
	bool lacks_view = finding->kind == FINDING_CPU_BOUND && !evidence->has_samples;

	text_append(command, COMMAND_SIZE, " replay");
	add_word(command, *origin->recording == '-' ? "./" : "", origin->recording);
	text_append(command, COMMAND_SIZE, "%s", lacks_view ? " -H" : commands[finding->kind].replayed);
	if (origin->is_on_screen)
		timestamp_format_interval(moment, evidence->end_time - snapshot_seconds(evidence->last),
		                          evidence->end_time);
	else
		timestamp_format_interval(moment, evidence->begin_time, evidence->first_end_time);
	if (origin->is_on_screen || evidence->begin_time > origin->first_time + 0.05)
		text_append(command, COMMAND_SIZE, " --from %s", moment);
}

char *next_command_for(const struct finding *finding, const struct evidence *evidence,
                       const struct finding_origin *origin)
{
	const char *function =
		finding->is_burst && finding->frame && finding->frame->address ? finding->frame->function : "";
	char command[COMMAND_SIZE] = "pfmtop";

	if (origin->recording) {
		add_replay(command, finding, evidence, origin);
	} else if (finding->kind == FINDING_SHORT_PROCESSES && isnan(finding->rate) && !origin->command) {
		/* Only the BPF engine, which counts the whole machine, sees every short process. */
		text_append(command, sizeof command, "%s", commands[finding->kind].live);
	} else if (finding->has_hidden_rivals) {
		text_append(command, sizeof command, "%s",
		            origin->hidden_tasks == HIDDEN_BY_NAMESPACE ? " --by cgroup  # on the host"
		                                                        : " --by user  # as root");
	} else if (finding->kind == FINDING_CPU_CONTENTION && !finding->culprit.role) {
		text_append(command, sizeof command, " --by name"); /* To see who else uses the CPUs. */
	} else if (*function && !function[strspn(function, WORD_CHARACTERS ".")]) {
		text_append(command, sizeof command, " calls %s", function);
		add_target(command, finding, origin);
	} else {
		text_append(command, sizeof command, "%s", commands[finding->kind].live);
		add_bottleneck(command, finding);
		add_target(command, finding, origin);
	}
	/* A command that was cut short might do something else. */
	return alloc_string(strlen(command) < sizeof command - 1 ? command : "pfmtop");
}
