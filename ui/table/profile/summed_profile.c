#include "ui/table/profile/summed_profile.h"

#include <limits.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/profile/analysis/wait_frames.h"

struct summed_profile {
	struct call_tree tree;
	struct symbolizer symbolizer;
	struct wait_frames frames;
	struct key_map threads; /* Their symbols, by their serials. */
};

struct summed_profile *summed_profile_open(const struct task *focus)
{
	struct summed_profile *summed = alloc_zeroed(1, sizeof *summed);

	call_tree_open(&summed->tree, &(struct sampling){ UINT_MAX, .wall = true, .polls_waits = true,
	                                                  .has_no_event = true, .focus = *focus });
	summed->symbolizer.tree = &summed->tree;
	summed->frames.symbolizer = &summed->symbolizer;
	return summed;
}

void summed_profile_close(struct summed_profile *summed)
{
	if (!summed)
		return;
	key_map_free(&summed->threads);
	wait_frames_free(&summed->frames);
	symbolizer_free(&summed->symbolizer);
	call_tree_close(&summed->tree);
	free(summed);
}

static bool is_in_focus(const struct task *focus, const struct thread_sums *thread)
{
	if (focus->serial && focus->kind == ROW_THREAD)
		return thread->key.row == focus->serial;
	return !focus->serial || focus->kind != ROW_PROCESS || thread->key.process == focus->serial;
}

static void add_thread(struct summed_profile *summed, const struct thread_sums *thread)
{
	struct call_tree *tree = &summed->tree;
	uint32_t symbol = key_map_find(&summed->threads, thread->key.row);

	if (!symbol) {
		symbol = call_tree_add_symbol(tree, SYMBOL_THREAD, thread->name,
		                              call_tree_label(tree, thread->process_name));
		tree->profile->symbols.items[symbol].pid = thread->pid;
		tree->profile->symbols.items[symbol].tid = thread->tid;
		key_map_add(&summed->threads, thread->key.row, symbol);
	}
	for (size_t i = 0; i < thread->waits.count; i++) {
		const struct wait_sum *sum = &thread->waits.items[i];

		wait_frames_add(&summed->frames, NULL, symbol,
		                &(struct wall_part){ sum->wait, sum->object, sum->ns, (uint32_t)sum->readings,
		                                     sum->is_estimate });
	}
}

struct profile *summed_profile_update(struct summed_profile *summed, const struct wait_sums *sums)
{
	struct profile *profile = summed->tree.profile;

	profile_copy_progress(profile, &(struct profile){ .time = sums->end_time });
	for (size_t i = 0; i < profile->stacks.count; i++)
		profile->stacks.items[i].weights = (struct weights){ 0 };
	VECTOR_EACH (const struct thread_sums, thread, &sums->threads)
		if (is_in_focus(&profile->sampling.focus, thread))
			add_thread(summed, thread);
	for (size_t i = 0; i < profile->stacks.count; i++)
		profile->stacks.items[i].weights.recent = profile->stacks.items[i].weights.total;
	wait_frames_note_refusal(&summed->frames, sums->refusal);
	return profile_copy(profile);
}
