#include "ui/screen/view_common/jvm_request.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/screen/screen_state.h"

/* Among the samples of one process. */
struct jvm_evidence {
	pid_t pid;
	double unnamed; /* The samples with nameless generated code on their stacks. */
	double generated; /* Those with any generated code. */
	bool has_library; /* Some stack passes through libjvm.so. */
};

static void add_stack(struct jvm_evidence *evidence, const struct profile *profile, const struct stack *stack)
{
	bool is_generated = false;
	bool is_unnamed = false;

	for (uint32_t node = stack->node; node; node = profile->nodes.items[node].parent) {
		const struct symbol *symbol =
			&profile->symbols.items[profile->frames.items[profile->nodes.items[node].frame].symbol];
		const char *module = profile->modules.items[symbol->module].name;

		is_generated |= strcmp(module, JIT_MODULE) == 0;
		is_unnamed |= strcmp(module, JIT_MODULE) == 0 && symbol->kind == SYMBOL_UNNAMED;
		evidence->has_library |= strcmp(module, "libjvm.so") == 0;
	}
	evidence->generated += is_generated * stack->weights.total;
	evidence->unnamed += is_unnamed * stack->weights.total;
}

/* A JVM's stacks may all be cut before they reach its library, so generated code alone makes a candidate. */
static int compare_evidence(const void *first, const void *second)
{
	const struct jvm_evidence *a = first;
	const struct jvm_evidence *b = second;

	return a->has_library != b->has_library ? ORDER(b->has_library, a->has_library)
	       : a->unnamed != b->unnamed       ? ORDER(b->unnamed, a->unnamed)
	                                        : ORDER(b->generated, a->generated);
}

static const struct task *find_living(const struct snapshot *snapshot, pid_t pid)
{
	VECTOR_EACH (const struct row, row, &snapshot->processes)
		if (row->task.pid == pid && row->task.kind == ROW_PROCESS && row->task.state != STATE_EXITED)
			return &row->task;
	return NULL;
}

static const struct task *choose_process(const struct screen *screen)
{
	const struct profile *profile = screen->sampling.shown;
	const struct snapshot *snapshot = timeline_newest(&screen->timeline);
	ARRAY(struct jvm_evidence) all = { 0 };
	struct key_map positions = { 0 };
	const struct task *chosen = NULL;

	if (!profile || !snapshot)
		return NULL;
	PROFILE_QUERY_EACH_STACK (stack, &screen->sampling.query, profile) {
		pid_t pid = profile->symbols.items[stack->thread].pid;
		uint32_t position = key_map_find(&positions, (uint64_t)pid);

		if (!position || position > all.count) {
			ARRAY_PUSH(&all, (struct jvm_evidence){ .pid = pid });
			position = key_map_add(&positions, (uint64_t)pid, all.count);
		}
		add_stack(&all.items[position - 1], profile, stack);
	}
	ARRAY_SORT(&all, compare_evidence);
	for (size_t i = 0; i < all.count && !chosen && (all.items[i].has_library || all.items[i].generated > 0); i++)
		chosen = find_living(snapshot, all.items[i].pid);
	key_map_free(&positions);
	free(all.items);
	return chosen;
}

static void confirm(struct view *view, const char *text)
{
	if (strcasecmp(text, "y") == 0)
		source_link_send(&view->screen->link, &view->screen->unconfirmed);
	else
		messages_say(&view->screen->messages, "the JVM was not asked");
}

void jvm_request_ask(struct view *view, int key)
{
	struct screen *screen = view->screen;
	const struct task *process = choose_process(screen);

	if (!process) {
		messages_say(&screen->messages, "no living JVM has samples here; select one in the tasks, and press p");
		return;
	}
	screen->unconfirmed = (struct command){ COMMAND_ASK_FOR_NAMES, .task = *process };
	prompt_open(&screen->prompt, confirm, "signal %s (%d), if it is a JVM, to write its perf map? y/N",
	            process->name, process->pid);
	screen->prompt.kind = PROMPT_ONE_KEY;
}
