/* Gives the screen of screen_scene.h keys, tasks and samples, and reads what it shows. */
#pragma once

#include "ui/screen/input.h"

#include "tests/unit/screen_scene.h"

static inline struct view *top(void)
{
	return view_stack_top(&screen->views);
}

static inline void press(const char *names)
{
	for (; *names; names = key_codes_rest(names)) {
		input_take_key(screen, key_codes_parse(names));
		draw();
	}
}

static inline void deliver(struct update update)
{
	struct update *owned = alloc_copy(&update, sizeof update);

	screen_state_take_update(screen, owned);
	source_free_update(owned);
	draw();
}

/* The first line that has this text, or -1. */
static inline int line_with(const char *text)
{
	char line[WIDEST + 1];

	for (int y = 0; y < LINES; y++)
		if (mvinnstr(y, 0, line, COLS) != ERR && strstr(line, text))
			return y;
	return -1;
}

static inline bool shows(const char *text)
{
	return line_with(text) >= 0;
}

static inline struct row *make_row(enum row_kind kind, char letter, double cpu_ns)
{
	struct task task = { .serial = 2 * (uint64_t)letter + (kind == ROW_THREAD),
		             .kind = kind,
		             .pid = letter,
		             .tid = kind == ROW_THREAD ? letter : 0,
		             .name = { letter },
		             .state = 'S' };
	struct figure figures[SLOT_FIRST_EVENT + EVENT_LIMIT] = { [SLOT_CPU].interval = count_exact(cpu_ns, 0) };

	return row_create(&task, figures, SLOT_FIRST_EVENT + screen->editor.plan->events->count);
}

/* One more second, in which each letter names a process with one thread. The earlier in the text, the busier it is. */
static inline void deliver_tasks(const char *letters)
{
	struct snapshot *snapshot = snapshot_create(screen->editor.plan->events);

	snapshot->begin_ns = seconds * NS_PER_SECOND;
	snapshot->number = ++seconds;
	snapshot->end_ns = seconds * NS_PER_SECOND;
	snapshot->time = (double)seconds;
	for (int code = 'a'; code <= 'z'; code++) {
		char letter = (char)code;

		if (!strchr(letters, letter))
			continue;
		double cpu_ns = 1e8 * (double)strlen(strchr(letters, letter));
		struct row *process = make_row(ROW_PROCESS, letter, cpu_ns);

		process->process = alloc_zeroed(1, sizeof *process->process);
		vector_push(&process->process->rows, make_row(ROW_THREAD, letter, cpu_ns));
		vector_push(&snapshot->processes, process);
	}
	deliver((struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot });
}

static inline char selected_letter(void)
{
	return top()->selected.line->row->task.name[0];
}

/* Two functions that call nothing. */
static inline struct profile *make_profile(unsigned id)
{
	struct profile *profile = profile_create(&(struct sampling){ .id = id });

	ARRAY_PUSH(&profile->symbols, (struct symbol){ SYMBOL_FUNCTION, .name = "alpha" });
	ARRAY_PUSH(&profile->symbols, (struct symbol){ SYMBOL_FUNCTION, .name = "beta" });
	for (uint32_t i = 1; i <= 2; i++) {
		ARRAY_PUSH(&profile->frames, (struct frame){ .symbol = i });
		ARRAY_PUSH(&profile->nodes, (struct call_node){ .frame = i });
		ARRAY_PUSH(&profile->stacks, (struct stack){ .node = i });
	}
	profile->status.is_running = true;
	return profile;
}

static inline void deliver_samples(struct profile *profile, double alpha, double beta)
{
	profile->stacks.items[1].weights = (struct weights){ alpha, .total = alpha };
	profile->stacks.items[2].weights = (struct weights){ beta, .total = beta };
	profile->samples = (uint64_t)(alpha + beta);
	profile->status.end_ns = seconds * NS_PER_SECOND + NS_PER_MS;
	deliver((struct update){ UPDATE_PROFILE, .profile = profile_copy(profile) });
}
