#include "src/profile/analysis/hot_code.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/profile/analysis/annotate.h"

enum {
	MOST_AT_ONCE = 3, /* While sampling goes on, since samples wait meanwhile. */
	MANY_STACKS = 4096, /* A profile with more is ranked less often. */
	ROW_BYTES = 40, /* What a line or an instruction takes in a recording, besides its text and its file's name. */
};

struct code_allowance {
	double bytes_at_once, bytes_an_hour;
	double function_bytes; /* A function whose annotation takes more is kept without its instructions. */
	uint64_t code_bytes; /* A function with more machine code is left out. */
	size_t functions; /* Only so many of the hottest count. */
	double least_share, least_samples; /* The last does not apply at the end. */
};

static const struct code_allowance thin_allowance = { 100e3, 200e3, 40e3, 16 << 10, 5, 0.05, 20 };
static const struct code_allowance full_allowance = { 2e6, 2e6, 400e3, 64 << 10, 20, 0.01, 20 };

struct function_heat {
	uint32_t symbol;
	double samples, total, recent;
	double share; /* Of all the weight, or of the recent weight if that is more. */
};

static const struct code_allowance *allowance_for(const struct sampling *sampling)
{
	return sampling->frequency && sampling->frequency <= THIN_FREQUENCY && !sampling->is_explicit ? &thin_allowance
	                                                                                              : &full_allowance;
}

static void add_heat(struct function_heat *heat, const struct weights *weights)
{
	heat->samples += weights->samples;
	heat->total += weights->total;
	heat->recent += weights->recent;
}

static uint32_t function_of(const struct profile *profile, uint32_t node)
{
	return profile_outermost(profile, &profile->frames.items[profile->nodes.items[node].frame])->symbol;
}

/* A distribution's libraries name their sources by relative paths, which lead nowhere. */
static bool has_source(const struct frame *frame)
{
	return frame->file && *frame->file == '/';
}

/* A sample counts for its own function and, if that has no source, for the nearest caller that has. */
static void add_stack(struct function_heat *heats, const struct profile *profile, const struct stack *stack)
{
	uint32_t node = stack->node;

	add_heat(&heats[function_of(profile, node)], &stack->weights);
	while (node && !has_source(&profile->frames.items[profile->nodes.items[node].frame]))
		node = profile->nodes.items[node].parent;
	if (node && function_of(profile, node) != function_of(profile, stack->node))
		add_heat(&heats[function_of(profile, node)], &stack->weights);
}

static int by_falling_share(const void *first, const void *second)
{
	const struct function_heat *a = first;
	const struct function_heat *b = second;

	return a->share != b->share ? ORDER(b->share, a->share) : ORDER(a->symbol, b->symbol);
}

/* Lists the functions that are hot and have code, the hottest first, for the caller to free. Returns their number. */
static size_t rank(const struct symbolizer *symbolizer, struct function_heat **ranked)
{
	const struct profile *profile = symbolizer->tree->profile;
	const struct code_allowance *allowance = allowance_for(&profile->sampling);
	struct function_heat *heats = alloc_zeroed(profile->symbols.count, sizeof *heats);
	struct function_heat all = { 0 };
	size_t count = 0;

	for (size_t i = 1; i < profile->stacks.count; i++) {
		add_heat(&all, &profile->stacks.items[i].weights);
		add_stack(heats, profile, &profile->stacks.items[i]);
	}
	for (uint32_t symbol = 1; symbol < profile->symbols.count; symbol++) {
		struct function_heat heat = heats[symbol];

		heat.symbol = symbol;
		heat.share = fmax(heat.total / all.total, heat.recent / all.recent / 2);
		if (heat.share >= allowance->least_share &&
		    (heat.samples >= allowance->least_samples || !profile->status.is_running) &&
		    annotate_is_ready(symbolizer, symbol))
			heats[count++] = heat;
	}
	array_sort(heats, count, sizeof *heats, by_falling_share);
	*ranked = heats;
	return min_u64(count, allowance->functions);
}

static struct hot_function *function_for(struct hot_code *hot, uint32_t symbol)
{
	for (size_t i = 0; i < hot->functions.count; i++)
		if (hot->functions.items[i].symbol == symbol)
			return &hot->functions.items[i];
	ARRAY_PUSH(&hot->functions, (struct hot_function){ .symbol = symbol });
	return &hot->functions.items[hot->functions.count - 1];
}

void hot_code_note(struct hot_code *hot, struct annotation *annotation)
{
	struct hot_function *function = function_for(hot, annotation->symbol);

	annotation_release(function->kept);
	function->kept = annotation_retain(annotation);
}

static size_t bytes_of_row(const char *file, const char *text)
{
	return ROW_BYTES + (file ? strlen(file) : 0) + (text ? strlen(text) : 0);
}

static double bytes_of(const struct annotation *annotation)
{
	size_t bytes = 0;

	for (size_t i = 0; i < annotation->lines.count; i++)
		bytes += bytes_of_row(annotation->lines.items[i].file, annotation->lines.items[i].text);
	for (size_t i = 0; i < annotation->instructions.count; i++)
		bytes += bytes_of_row(annotation->instructions.items[i].file, annotation->instructions.items[i].text);
	return (double)bytes;
}

/* Returns the annotation if the allowance has room for it now; otherwise NULL. */
static struct annotation *try_function(struct hot_code *hot, const struct symbolizer *symbolizer,
                                       struct hot_function *function)
{
	const struct code_allowance *allowance = allowance_for(&symbolizer->tree->profile->sampling);
	struct annotation *annotation = annotate_symbol_within(symbolizer, function->symbol, allowance->code_bytes);

	if (annotation && bytes_of(annotation) > allowance->function_bytes) {
		annotation_drop_instructions(annotation);
		if (!*annotation->remark.message)
			error_set(&annotation->remark, "its instructions were too many to record unasked; replay where "
			                               "the binary is, or annotate it during the run");
	}
	bool is_useful = annotation && (annotation->instructions.count || annotation_has_source(annotation));

	function->bytes =
		is_useful && bytes_of(annotation) <= allowance->function_bytes ? bytes_of(annotation) : INFINITY;
	if (!annotation || hot->spent_bytes + function->bytes > allowance->bytes_at_once) {
		annotation_release(annotation);
		return NULL;
	}
	hot->spent_bytes += function->bytes;
	annotation->is_unasked = true;
	hot_code_note(hot, annotation);
	return annotation;
}

static bool is_time_to_rank(const struct hot_code *hot, const struct profile *profile)
{
	uint64_t period_ns = profile->stacks.count > MANY_STACKS ? 10 * NS_PER_SECOND : NS_PER_SECOND / 2;

	return !profile->sampling.of_syscalls &&
	       (!profile->status.is_running ||
	        (profile->samples > hot->ranked_samples && profile->status.end_ns >= hot->ranked_ns + period_ns));
}

void hot_code_take_due(struct hot_code *hot, const struct symbolizer *symbolizer, struct vector *due)
{
	const struct profile *profile = symbolizer->tree->profile;
	const struct code_allowance *allowance = allowance_for(&profile->sampling);
	double hours = (double)delta_u64(hot->spent_ns, profile->status.end_ns) / NS_PER_SECOND / 3600;
	bool is_end = !profile->status.is_running;
	struct function_heat *ranked = NULL;

	if (!is_time_to_rank(hot, profile))
		return;
	hot->spent_bytes = fmax(hot->spent_bytes - hours * allowance->bytes_an_hour, 0);
	hot->spent_ns = hot->ranked_ns = profile->status.end_ns;
	hot->ranked_samples = profile->samples;
	for (size_t i = 0, tried = 0, count = rank(symbolizer, &ranked); i < count && (is_end || tried < MOST_AT_ONCE);
	     i++) {
		struct hot_function *function = function_for(hot, ranked[i].symbol);

		/* An annotation has the lines of Python, and of inlined calls, only as far as they had been sampled. */
		if ((function->kept && !(is_end && annotation_lacks_sampled_lines(function->kept, profile))) ||
		    hot->spent_bytes + function->bytes > allowance->bytes_at_once)
			continue;
		struct annotation *annotation = try_function(hot, symbolizer, function);

		tried++;
		if (annotation)
			vector_push(due, annotation);
	}
	free(ranked);
}

void hot_code_end_profile(struct hot_code *hot)
{
	for (size_t i = 0; i < hot->functions.count; i++)
		annotation_release(hot->functions.items[i].kept);
	free(hot->functions.items);
	*hot = (struct hot_code){ .spent_bytes = hot->spent_bytes, .spent_ns = hot->spent_ns };
}
