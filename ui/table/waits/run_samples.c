#include "ui/table/waits/run_samples.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/shared_text.h"
#include "src/base/text.h"
#include "src/model/wait_rules.h"

enum {
	LEAST_SAMPLES = 5
};

/* A function's weight, and its frame in the heaviest stack that has it. */
struct function_weight {
	double weight;
	const struct run_sample *heaviest, *last;
	int frame;
};

struct function_weights {
	ARRAY(struct function_weight) functions; /* Of those in the same stacks, the inner one comes first. */
	struct key_map positions;
};

static const char *share_text(const char *text)
{
	return text ? shared_text_create(text) : NULL;
}

static struct wait *running_in(const struct wait_frame *frames, size_t depth, int own_frame)
{
	struct wait_stack *stack = wait_stack_create(frames, depth, own_frame);
	struct wait *wait = wait_create(&(struct wait){ .kind = WAIT_RUNNING, .stack = stack });

	wait_stack_release(stack);
	return wait;
}

/* Like the stack of a blocked thread, it has no frames of the kernel. NULL if it has no others. */
static struct wait *convert(const struct profile *profile, const struct stack *stack)
{
	const struct frame *sampled[MAX_STACK_FRAMES];
	struct wait_frame frames[MAX_WAIT_FRAMES];
	size_t count = profile_stack_frames(profile, stack, sampled);
	size_t depth = 0;

	for (size_t i = 0; i < count && depth < MAX_WAIT_FRAMES; i++) {
		const struct symbol *symbol = &profile->symbols.items[sampled[i]->symbol];
		const char *module = symbol->kind == SYMBOL_GAP ? NULL : profile->modules.items[symbol->module].name;

		if (!(sampled[i]->address >> 63) && (!module || strcmp(module, KERNEL_NAME) != 0))
			frames[depth++] = (struct wait_frame){ share_text(symbol->name), share_text(module),
				                               share_text(sampled[i]->file), sampled[i]->line,
				                               sampled[i]->inlined_into ? 0 : sampled[i]->address };
	}
	struct wait *wait = depth ? running_in(frames, depth, wait_rules_own_frame(frames, depth)) : NULL;

	for (size_t i = 0; i < depth; i++) {
		shared_text_release(frames[i].function);
		shared_text_release(frames[i].module);
		shared_text_release(frames[i].file);
	}
	return wait;
}

/* A profile of wall time also has waits, and time on a CPU without samples. */
static bool is_sampled(const struct profile *profile, const struct stack *stack)
{
	const char *module = profile_innermost_module(profile, stack);

	return strcmp(module, WAITING_MODULE) != 0 && strcmp(module, RUNNING_MODULE) != 0;
}

static void visit_delta(const struct profile *profile, const struct profile_delta *delta, run_samples_visitor *visit,
                        void *context)
{
	struct vector waits = { 0 };
	struct key_map positions = { 0 }; /* In `waits`, by the node of the call tree. */

	if (!sampling_measures_time(&profile->sampling) || profile->sampling.off_cpu)
		return;
	for (size_t i = 0; i < delta->stacks.count; i++) {
		const struct stack_delta *change = &delta->stacks.items[i];
		const struct stack *stack = &profile->stacks.items[change->stack];
		pid_t tid = profile->symbols.items[stack->thread].tid;
		uint32_t position = key_map_find(&positions, stack->node);

		if (!tid || change->weights.total <= 0 || !is_sampled(profile, stack))
			continue;
		struct wait *wait = position && waits.items ? waits.items[position - 1] : convert(profile, stack);

		if (!position || !waits.items) {
			vector_push(&waits, wait);
			key_map_add(&positions, stack->node, waits.count);
		}
		visit(context, tid,
		      &(struct run_sample){ wait ? wait : wait_running, change->weights.total,
		                            change->weights.samples });
	}
	VECTOR_EACH (struct wait, wait, &waits)
		wait_release(wait);
	vector_free(&waits);
	key_map_free(&positions);
}

void run_samples_visit(const struct profile_history *history, struct profile_range range, run_samples_visitor *visit,
                       void *context)
{
	VECTOR_EACH (const struct profile, profile, &history->profiles)
		if (profile->sampling.id == range.sampling_id)
			visit_delta(profile, &range.delta, visit, context);
	free(range.delta.stacks.items);
}

void run_samples_add(struct run_samples *samples, const struct run_sample *sample)
{
	uint32_t position = key_map_find(&samples->positions, sample->wait->hash);

	if (!position) {
		ARRAY_PUSH(&samples->stacks, (struct run_sample){ .wait = wait_retain(sample->wait) });
		position = key_map_add(&samples->positions, sample->wait->hash, samples->stacks.count);
	}
	samples->stacks.items[position - 1].weight += sample->weight;
	samples->stacks.items[position - 1].samples += sample->samples;
	samples->weight += sample->weight;
	samples->samples += sample->samples;
}

void run_samples_add_all(struct run_samples *samples, const struct run_samples *more)
{
	for (size_t i = 0; i < more->stacks.count; i++)
		run_samples_add(samples, &more->stacks.items[i]);
}

void run_samples_free(struct run_samples *samples)
{
	for (size_t i = 0; i < samples->stacks.count; i++)
		wait_release(samples->stacks.items[i].wait);
	free(samples->stacks.items);
	key_map_free(&samples->positions);
	*samples = (struct run_samples){ 0 };
}

bool run_samples_suffice(const struct run_samples *samples)
{
	return samples->samples >= LEAST_SAMPLES;
}

static void weigh_frame(struct function_weights *weights, const struct run_sample *sample, int frame)
{
	const struct wait_frame *frames = sample->wait->stack->frames;

	if (!frames[frame].module || !frames[frame].function)
		return;
	uint64_t key = text_hash(frames[frame].function);
	uint32_t position = key_map_find(&weights->positions, key);

	if (!position || !weights->functions.items) {
		ARRAY_PUSH(&weights->functions, (struct function_weight){ 0, sample, NULL, frame });
		position = key_map_add(&weights->positions, key, weights->functions.count);
	}
	struct function_weight *function = &weights->functions.items[position - 1];

	if (function->last == sample) /* It is recursive. */
		return;
	if (sample->weight > function->heaviest->weight) {
		function->heaviest = sample;
		function->frame = frame;
	}
	function->weight += sample->weight;
	function->last = sample;
}

/* With a share of 0 it finds the heaviest of the own functions, and otherwise the lightest function of that share. */
static struct run_place find_place(const struct run_samples *samples, double least_share)
{
	struct function_weights weights = { 0 };
	struct function_weight best = { 0 };

	for (size_t i = 0; run_samples_suffice(samples) && i < samples->stacks.count; i++) {
		const struct wait_stack *stack = samples->stacks.items[i].wait->stack;

		if (!stack || stack->own_frame < 0)
			continue;
		for (int frame = stack->own_frame; frame < (least_share > 0 ? (int)stack->depth : stack->own_frame + 1);
		     frame++)
			weigh_frame(&weights, &samples->stacks.items[i], frame);
	}
	for (size_t i = 0; i < weights.functions.count; i++) {
		struct function_weight function = weights.functions.items[i];
		bool is_better =
			least_share > 0 ? function.weight < best.weight * (1 - 1e-9) : function.weight > best.weight;

		if (function.weight >= least_share * samples->weight && (!best.heaviest || is_better))
			best = function;
	}
	free(weights.functions.items);
	key_map_free(&weights.positions);
	if (!best.heaviest)
		return (struct run_place){ 0 };
	const struct wait_stack *stack = best.heaviest->wait->stack;

	return (struct run_place){ running_in(stack->frames + best.frame, stack->depth - (size_t)best.frame, 0),
		                   best.weight / samples->weight };
}

struct run_place run_samples_hottest(const struct run_samples *samples)
{
	return find_place(samples, 0);
}

struct run_place run_samples_covering(const struct run_samples *samples, double least_share)
{
	struct run_place place = find_place(samples, least_share);
	const struct wait_frame *frame = wait_own_frame(place.wait);
	struct run_place hottest = run_samples_hottest(samples);
	const struct wait_frame *hottest_frame = wait_own_frame(hottest.wait);
	/* That the time is spent under the start function, or under the runtime that calls the user's code, says
	 * nothing. */
	bool is_telling = frame && hottest_frame && strcmp(frame->function, "main") != 0 &&
	                  wait_rules_own_frame(frame, 1) == 0 &&
	                  wait_rules_frame_owner(frame, 0) >= wait_rules_frame_owner(hottest_frame, 0);

	wait_release(is_telling ? hottest.wait : place.wait);
	return is_telling ? place : hottest;
}
