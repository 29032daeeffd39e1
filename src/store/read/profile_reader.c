#include "src/store/read/profile_reader.h"

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/profile/analysis/local_annotation.h"

bool profile_reader_sampling(struct event_reader *event_reader, unsigned id, struct sampling *sampling)
{
	struct database *database = event_reader->database;
	struct sampling_row row = { 0 };
	const struct stored_list *list =
		sql_table_find(database, &schema_profiles, id, &row) ? event_reader_read(event_reader, row.list) : NULL;

	if (!database_expect(database, list && list->events->count == 1, "a profile is missing") || !list)
		return false;
	*sampling = row.sampling;
	sampling->event = list->events->events[0];
	return true;
}

/* Whether `id` is a position in the array, other than 0. If it is the next free one, `item` is appended first. */
#define ENSURE_POSITION(array, id, item)                                                                               \
	((id) == (array)->count ? (ARRAY_PUSH(array, item), true) : (id) > 0 && (id) < (array)->count)

static const char *intern_unless_empty(struct profile *profile, const char *text)
{
	return text && *text ? string_pool_intern(profile->names, text) : NULL;
}

/* Each of these adds a row to the profile, or updates it there. False if the row refers to what does not exist. */
static bool take_module(struct profile *profile, const struct profile_item_row *row)
{
	struct profile_module module = { string_pool_intern(profile->names, row->module.name),
		                         string_pool_intern(profile->names, row->module.remark),
		                         intern_unless_empty(profile, row->module.path),
		                         intern_unless_empty(profile, row->module.build_id) };

	if (!ENSURE_POSITION(&profile->modules, row->id, module))
		return false;
	profile->modules.items[row->id] = module;
	return true;
}

static bool take_symbol(struct profile *profile, const struct profile_item_row *row)
{
	struct symbol symbol = row->symbol;

	symbol.name = string_pool_intern(profile->names, symbol.name);
	if (symbol.module >= profile->modules.count || !ENSURE_POSITION(&profile->symbols, row->id, symbol))
		return false;
	profile->symbols.items[row->id] = symbol;
	return true;
}

/* A frame that gets its inlined functions late names hosts that come after it, so check_hosts() looks at those. */
static bool take_frame(struct profile *profile, const struct profile_item_row *row)
{
	struct frame frame = row->frame;

	frame.file = intern_unless_empty(profile, frame.file);
	if (frame.symbol >= profile->symbols.count || !ENSURE_POSITION(&profile->frames, row->id, frame))
		return false;
	profile->frames.items[row->id] = frame;
	return true;
}

/* False if a chain of inlined frames leaves the table or is too long. Such a chain is cut. */
static bool check_hosts(struct profile *profile)
{
	struct frame *frames = profile->frames.items;
	bool is_sound = true;

	for (size_t i = 1; i < profile->frames.count; i++) {
		uint32_t host = frames[i].inlined_into;

		for (size_t depth = 1; host && host < profile->frames.count && depth < MAX_INLINE_DEPTH; depth++)
			host = frames[host].inlined_into;
		is_sound &= !host;
		frames[i].inlined_into = host ? 0 : frames[i].inlined_into;
	}
	return is_sound;
}

static bool take_node(struct profile *profile, const struct profile_item_row *row)
{
	size_t depth = 1;

	if (!row->node.frame || row->node.frame >= profile->frames.count || row->node.parent >= profile->nodes.count)
		return false;
	for (uint32_t parent = row->node.parent; parent; parent = profile->nodes.items[parent].parent)
		depth++;
	return depth <= MAX_STACK_DEPTH + 1 && ENSURE_POSITION(&profile->nodes, row->id, row->node);
}

static bool take_stack(struct profile *profile, const struct profile_item_row *row)
{
	const struct stack *stack = &row->stack;

	return stack->node && stack->node < profile->nodes.count && stack->thread < profile->symbols.count &&
	       stack->data_symbol < profile->symbols.count && ENSURE_POSITION(&profile->stacks, row->id, *stack);
}

static bool take_gain(struct profile *profile, const struct profile_item_row *row)
{
	const double largest = 0x1p64;
	const struct weights *gain = &row->stack.weights;

	if (!row->id || row->id >= profile->stacks.count ||
	    !(gain->samples >= 0 && gain->total >= 0 && gain->latency >= 0) ||
	    !(gain->latency_samples >= 0 &&
	      gain->samples + gain->total + gain->latency + gain->latency_samples < largest))
		return false;
	profile_add_weights(&profile->stacks.items[row->id].weights, gain);
	return true;
}

static void read_tables(struct profile_reader *reader, uint64_t entry)
{
	static const struct {
		const struct sql_table *table;
		bool (*take)(struct profile *profile, const struct profile_item_row *row);
	} tables[] = {
		{ &schema_modules, take_module }, { &schema_symbols, take_symbol }, { &schema_frames, take_frame },
		{ &schema_nodes, take_node },     { &schema_stacks, take_stack },   { &schema_gains, take_gain },
	};

	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		struct sql_query query = sql_table_select_key(reader->database, tables[i].table, entry);
		bool is_sound = true;
		bool has_rows = false;

		for (struct profile_item_row row = { 0 }; sql_table_next(&query, &row); has_rows = true)
			is_sound &= tables[i].take(reader->profile, &row);
		if (has_rows && tables[i].take == take_frame)
			is_sound &= check_hosts(reader->profile);
		database_expect(reader->database, is_sound, "a profile's tables do not fit together");
	}
}

bool profile_reader_apply(struct profile_reader *reader, const struct entry_row *entry)
{
	struct database *database = reader->database;
	struct profile_row step = { 0 };

	if (!reader->profile || reader->profile->sampling.id != entry->request) {
		struct sampling sampling;

		if (!profile_reader_sampling(reader->event_reader, entry->request, &sampling))
			return false;
		profile_release(reader->profile);
		reader->profile = profile_create(&sampling);
	}
	bool has_step = sql_table_find(database, &schema_profile_steps, entry->id, &step);

	read_tables(reader, entry->id);
	if (!database_expect(database,
	                     sql_table_take_checksum(database) == entry->details_checksum && has_step &&
	                             sql_table_is_time(step.profile.time) && stored_count_is_valid(step.unsampleable) &&
	                             stored_count_is_valid(step.missed),
	                     "a profile's samples have changed"))
		return false;
	step.profile.status.unsampleable = stored_count_to_count(step.unsampleable, 0);
	step.profile.status.missed = stored_count_to_count(step.missed, 0);
	profile_copy_progress(reader->profile, &step.profile);
	profile_decay(reader->profile);
	return true;
}

void profile_reader_rewind(struct profile_reader *reader)
{
	for (size_t i = 0; reader->profile && i < reader->profile->stacks.count; i++) {
		reader->profile->stacks.items[i].weights = (struct weights){ 0 };
		reader->profile->stacks.items[i].decayed_total = 0;
	}
}

static char *clean_copy(const char *text)
{
	char clean[4 * NAME_SIZE];

	text_copy_clean(clean, sizeof clean, text);
	return alloc_string(clean);
}

struct annotation *profile_reader_annotation(struct database *database, const struct profile *profile, uint32_t symbol)
{
	struct symbol_origin origin = profile_symbol_origin(profile, symbol);
	struct entry_row entry;

	if (!sql_table_first(sql_table_select(database, &schema_entries,
	                                      "kind = 'code' AND request = ?1 AND symbol = ?2 ORDER BY id DESC",
	                                      origin.sampling_id, origin.symbol),
	                     &entry))
		return local_annotation_make(profile, symbol);
	struct sql_query query = sql_table_select_key(database, &schema_code, entry.id);
	struct annotation *code = annotation_create(profile, symbol);

	error_set(&code->remark, "%s", entry.message);
	for (struct code_row row; sql_table_next(&query, &row);) {
		const char *file = *row.file ? string_pool_intern(code->names, row.file) : NULL;

		if (row.is_instruction)
			ARRAY_PUSH(&code->instructions,
			           (struct instruction){ row.address, file, row.line, clean_copy(row.text) });
		else if (database_expect(database, file, "a line has no file"))
			ARRAY_PUSH(&code->lines,
			           (struct source_line){ file, row.line, row.has_text ? clean_copy(row.text) : NULL });
	}
	if (database_expect(database, sql_table_take_checksum(database) == entry.details_checksum,
	                    "a function's code has changed"))
		return local_annotation_complete(code, profile);
	annotation_release(code);
	return NULL;
}
