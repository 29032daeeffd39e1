#include "ui/table/waits/wait_text.h"

#include <inttypes.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/function_name.h"
#include "src/base/string_pool.h"
#include "src/base/text.h"

/* For each kind: what a thread does without an object, and the words before its object. */
static const char *const activities[WAIT_KIND_COUNT][2] = {
	[WAIT_RUNNING] = { "runs", "runs on" },
	[WAIT_CPU] = { "waits for a CPU", "waits for" },
	[WAIT_THROTTLED] = { "is throttled by a CPU quota", "is throttled by the CPU quota of" },
	[WAIT_LOCK] = { "waits for a lock", "waits for" },
	[WAIT_CONDITION] = { "waits for a condition", "waits for the condition" },
	[WAIT_DISK] = { "waits for the disk", "waits for the disk under" },
	[WAIT_FAULT] = { "waits for a page fault", "waits for a page fault on" },
	[WAIT_NETWORK] = { "waits for the network", "waits on the network for" },
	[WAIT_PIPE] = { "waits for a pipe", "waits for" },
	[WAIT_POLL] = { "waits for events", "waits for" },
	[WAIT_SLEEP] = { "sleeps", "sleeps on" },
	[WAIT_CHILD] = { "waits for a child to end", "waits for" },
	[WAIT_STOPPED] = { "is stopped", "is stopped by" },
	[WAIT_OTHER] = { "is blocked", "waits for" },
};

static const char *const roles[CULPRIT_ROLE_COUNT] = {
	[CULPRIT_HOLDER] = "holds the lock",   [CULPRIT_CHILD] = "is that child", [CULPRIT_PEER] = "has the other end",
	[CULPRIT_RIVAL] = "runs in its place", [CULPRIT_WAKER] = "ends the wait", [CULPRIT_PARENT] = "starts them",
};

static void add_name(char *text, const struct wait_row *row)
{
	char plain[TASK_NAME_SIZE];

	wait_list_plain_name(row->thread->name, plain);
	text_append(text, WAIT_TEXT_SIZE, "%s", row->has_many_names ? plain : row->thread->name);
}

void wait_text_threads(char *text, const struct wait_row *row)
{
	add_name(text, row);
	if (row->threads > 1)
		text_append(text, WAIT_TEXT_SIZE, " x%u", row->threads);
	else if (!row->thread->tid)
		text_append(text, WAIT_TEXT_SIZE, " (gone)");
}

void wait_text_culprit(char *text, const struct culprit *culprit)
{
	text_append(text, WAIT_TEXT_SIZE, "%s (%d)", culprit->name ? culprit->name : "a task",
	            culprit->tid ? culprit->tid : culprit->pid);
}

void wait_text_frame(char *text, const struct wait_frame *frame)
{
	char name[NAME_SIZE];

	function_name_strip_arguments(frame->function ? frame->function : "", name, sizeof name);
	text_append(text, WAIT_TEXT_SIZE, "%s", name);
	if (frame->file && frame->line)
		text_append(text, WAIT_TEXT_SIZE, " (%s:%u)", basename(frame->file), frame->line);
}

void wait_text_activity(char *text, const struct wait *wait, const char *object)
{
	const struct wait_frame *own = wait_own_frame(wait);

	if (wait == wait_unread)
		text_append(text, WAIT_TEXT_SIZE, "is off its CPU in waits that no reading has seen");
	else if (object && strcmp(object, STEAL_OBJECT) == 0)
		text_append(text, WAIT_TEXT_SIZE, "has its CPU " STEAL_OBJECT);
	else if (object && wait->kind == WAIT_CPU)
		text_append(text, WAIT_TEXT_SIZE, "waits for a CPU, being allowed on %s only", object);
	else
		text_append(text, WAIT_TEXT_SIZE, "%s%s%s", activities[wait->kind][object != NULL], object ? " " : "",
		            object ? object : "");
	if (own) {
		text_append(text, WAIT_TEXT_SIZE, " in ");
		wait_text_frame(text, own);
	} else if (wait->call) {
		text_append(text, WAIT_TEXT_SIZE, " in %s", wait->call);
	}
}

static void tell_culprit(const struct culprit *culprit, const char *remark, struct vector *sentences)
{
	char text[WAIT_TEXT_SIZE] = "";

	wait_text_culprit(text, culprit);
	text_append(text, sizeof text, " %s%s%s", culprit->is_inferred ? "is inferred to be the one that " : "",
	            roles[culprit->role], remark);
	if (culprit->doing && culprit->role != CULPRIT_RIVAL) {
		text_append(text, sizeof text, ". It ");
		wait_text_activity(text, culprit->doing, culprit->doing->object);
	} else if (culprit->is_deadlock) {
		text_append(text, sizeof text, ", which closes the cycle: this is a deadlock");
	}
	vector_push(sentences, alloc_format("%s.", text));
}

void wait_text_tell(const struct wait_row *row, struct vector *sentences)
{
	char text[WAIT_TEXT_SIZE] = "";
	char percent[NUMBER_SIZE];

	number_format_count(percent, wait_list_percent(row), UNIT_SHARE);
	if (row->threads > 1)
		text_append(text, sizeof text, "Each of %u threads named ", row->threads);
	add_name(text, row);
	if (row->threads == 1 && row->thread->tid)
		text_append(text, sizeof text, " (%d)", row->thread->tid);
	text_append(text, sizeof text, " ");
	wait_text_activity(text, row->wait, row->object);
	text_append(text, sizeof text, ", %s%% of the time", percent);
	if (row->readings && row->is_estimate && row->wait->kind != WAIT_CPU)
		text_append(text, sizeof text, " (from %" PRIu64 " reading%s)", row->readings,
		            row->readings == 1 ? "" : "s");
	vector_push(sentences, alloc_format("%s.", text));
	*text = '\0';
	if (row->culprit_threads > 1)
		text_append(text, sizeof text, ", by turns with %u like it", row->culprit_threads - 1);
	if (row->culprit_share < 0.95)
		text_append(text, sizeof text, ", for %.0f%% of the wait", 100 * row->culprit_share);
	for (const struct culprit *culprit = row->culprit; culprit && culprit->role;
	     culprit = culprit->doing ? &culprit->doing->culprit : NULL)
		tell_culprit(culprit, culprit == row->culprit ? text : "", sentences);
}

void wait_text_stack(const struct wait_stack *stack, struct vector *lines)
{
	for (size_t i = 0; stack && i < stack->depth; i++) {
		const struct wait_frame *frame = &stack->frames[i];
		char text[WAIT_TEXT_SIZE] = "";

		wait_text_frame(text, frame);
		vector_push(lines, alloc_format("%c %s%s%s", (int)i == stack->own_frame ? '>' : ' ', text,
		                                frame->module ? "  " : "", frame->module ? frame->module : ""));
	}
}

void wait_text_summarise(const struct wait_list *list, struct vector *phrases)
{
	char length[NUMBER_SIZE];

	number_format(length, list->sums->wall_ns, UNIT_TIME);
	vector_push(phrases, alloc_format("%u thread%s in %s", list->threads, list->threads == 1 ? "" : "s", length));
	if (list->idle_threads)
		vector_push(phrases, alloc_format("%u idle folded away", list->idle_threads));
	if (list->unread_threads)
		vector_push(phrases, alloc_format("%u not read", list->unread_threads));
}
