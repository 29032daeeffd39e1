#include "src/model/wall_profile.h"

#include <math.h>
#include <stdio.h>

#include "src/base/text.h"

enum {
	LONGEST_LEAF = 300
};

const char *wall_profile_name_part(const struct wall_part *part, char name[NAME_SIZE])
{
	const struct wait *wait = part->wait;
	const char *object = part->object ? part->object : wait->kind == WAIT_OTHER ? wait->call : NULL;
	char words[LONGEST_LEAF];
	char clean[LONGEST_LEAF];

	if (wait->kind == WAIT_RUNNING)
		snprintf(words, sizeof words, "running, not sampled");
	else if (wait->kind == WAIT_CPU)
		snprintf(words, sizeof words, "%s", wait == wait_for_cpu && object ? object : "waiting for a CPU");
	else if (wait->kind == WAIT_PIPE && object && text_after(object, "pipe:"))
		snprintf(words, sizeof words, "%s", object);
	else
		snprintf(words, sizeof words, "%s%s%s", wait_kind_names[wait->kind], object ? " " : "",
		         object ? object : "");
	text_copy_clean(clean, sizeof clean, words);
	snprintf(name, NAME_SIZE, wait == wait_unread ? UNREAD_NAME : "[%s]", clean);
	return wait->kind == WAIT_RUNNING ? RUNNING_MODULE : WAITING_MODULE;
}

/* A stack counts once for each millisecond, as a sampled one does, so that the share of whole stacks is one of time. */
static void count_stack(struct profile *profile, const struct wait_stack *stack, double ns)
{
	uint64_t count = stack && stack->depth ? (uint64_t)ceil(ns / NS_PER_MS) : 0;

	profile->unwound_stacks += count;
	profile->whole_stacks += count && stack->frames[stack->depth - 1].module ? count : 0;
}

void wall_profile_add_part(struct profile *profile, uint32_t stack, const struct wall_part *part)
{
	/* A stack without samples is not shown, so time that needed no reading has one that is not counted. */
	profile_add_weights(&profile->stacks.items[stack].weights,
	                    &(struct weights){ fmax(part->readings, 1), .total = part->ns });
	profile->samples += part->readings;
	profile->estimated_ns += part->is_estimate ? part->ns : 0;
	count_stack(profile, part->wait->stack, part->ns);
}
