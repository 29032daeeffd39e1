#include "src/store/write/profile_writer.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/u64.h"
#include "src/store/write/event_writer.h"

static void write_sampling(struct database *database, const struct sampling *sampling)
{
	struct event_list *events = event_list_create();

	events->events[events->count++] = sampling->event;
	events->events->id = 0;
	sql_table_write(database, &schema_profiles,
	                &(struct sampling_row){ event_writer_add(database, events, NULL), *sampling });
	event_list_release(events);
}

/* Writes the modules, symbols and frames that are new or changed: a remark, a name or a line can come late. */
static void write_names(struct database *database, struct profile_item_row row, const struct profile *profile,
                        const struct profile *last)
{
	for (row.id = 1; row.id < profile->modules.count; row.id++) {
		row.module = profile->modules.items[row.id];
		if (row.id >= last->modules.count ||
		    memcmp(&row.module, &last->modules.items[row.id], sizeof row.module) != 0)
			sql_table_write(database, &schema_modules, &row);
	}
	for (row.id = 1; row.id < profile->symbols.count; row.id++) {
		row.symbol = profile->symbols.items[row.id];
		if (row.id >= last->symbols.count || !profile_symbol_equals(&row.symbol, &last->symbols.items[row.id]))
			sql_table_write(database, &schema_symbols, &row);
	}
	for (row.id = 1; row.id < profile->frames.count; row.id++) {
		const struct frame *frame = &profile->frames.items[row.id];

		if (row.id < last->frames.count && profile_frame_equals(frame, &last->frames.items[row.id]))
			continue;
		row.frame = *frame;
		row.outermost = (uint32_t)(profile_outermost(profile, frame) - profile->frames.items);
		sql_table_write(database, &schema_frames, &row);
	}
}

static void write_stacks(struct database *database, struct profile_item_row row, const struct profile *profile,
                         const struct profile *last)
{
	struct profile_delta gains = profile_delta(last, profile);

	for (row.id = (uint32_t)max_u64(1, last->nodes.count); row.id < profile->nodes.count; row.id++) {
		row.node = profile->nodes.items[row.id];
		sql_table_write(database, &schema_nodes, &row);
	}
	for (row.id = (uint32_t)max_u64(1, last->stacks.count); row.id < profile->stacks.count; row.id++) {
		row.stack = profile->stacks.items[row.id];
		sql_table_write(database, &schema_stacks, &row);
	}
	for (size_t i = 0; i < gains.stacks.count; i++) {
		row.id = gains.stacks.items[i].stack;
		row.stack.weights = gains.stacks.items[i].weights;
		sql_table_write(database, &schema_gains, &row);
	}
	free(gains.stacks.items);
}

void profile_writer_add(struct database *database, uint64_t entry, const struct profile *profile,
                        const struct profile *last)
{
	static const struct profile none = { 0 };
	struct profile_item_row row = { entry, .profile = profile->sampling.id };
	struct profile_row step = { entry, .unsampleable = stored_count_of(profile->status.unsampleable),
		                    .missed = stored_count_of(profile->status.missed) };

	if (!last || last->sampling.id != profile->sampling.id) {
		write_sampling(database, &profile->sampling);
		last = &none;
	}
	profile_copy_progress(&step.profile, profile);
	sql_table_write(database, &schema_profile_steps, &step);
	write_names(database, row, profile, last);
	write_stacks(database, row, profile, last);
}

void profile_writer_add_annotation(struct database *database, uint64_t entry, const struct annotation *code)
{
	uint64_t place = 0;

	for (const struct source_line *at = code->lines.items; place < code->lines.count; at++)
		sql_table_write(
			database, &schema_code,
			&(struct code_row){ entry, place++, 0, false, at->text != NULL, at->file, at->text, at->line });
	for (const struct instruction *at = code->instructions.items;
	     place < code->lines.count + code->instructions.count; at++)
		sql_table_write(
			database, &schema_code,
			&(struct code_row){ entry, place++, at->address, true, true, at->file, at->text, at->line });
}
