#include "ui/screen/state/peak_search.h"

const struct peak *peak_search_next(struct peak_search *search)
{
	struct messages *messages = search->timeline->link->messages;
	const char *title = search->peaks.column.title;
	char value[NUMBER_SIZE];

	if (search->is_scanning) {
		messages_say(messages, "searching the recording...");
		return NULL;
	}
	if (search->peaks.found.count == 0) {
		messages_say(messages, "%s was never above 0 here; select another column with the arrow keys", title);
		return NULL;
	}
	size_t rank = search->visited++ % search->peaks.found.count;
	const struct peak *peak = &search->peaks.found.items[rank];

	timeline_go_to_interval(search->timeline, peak->end_ns, peak->number);
	number_format(value, peak->value, search->peaks.column.unit);
	messages_say(messages, "peak %zu: %s %s; ^ goes to the next highest", rank + 1, value, title);
	return peak;
}

static void set_scanning(struct peak_search *search, bool is_on)
{
	search->is_scanning = is_on;
	source_link_send(search->timeline->link, &(struct command){ .kind = is_on ? COMMAND_SCAN : COMMAND_END_SCAN });
}

const struct peak *peak_search_begin(struct peak_search *search, const struct table_column *column,
                                     const struct task_settings *settings, uint64_t only_row)
{
	peaks_begin(&search->peaks, column, settings, only_row);
	if (source_link_can(search->timeline->link, SOURCE_CAN_SEEK)) {
		set_scanning(search, true);
	} else {
		VECTOR_EACH (const struct snapshot, snapshot, &search->timeline->history.snapshots)
			peaks_add_snapshot(&search->peaks, snapshot);
		peaks_sort(&search->peaks);
	}
	return peak_search_next(search);
}

const struct peak *peak_search_take_update(struct peak_search *search, const struct update *update)
{
	if (update->kind != UPDATE_SCANNED || !search->is_scanning)
		return NULL;
	if (update->snapshot) {
		peaks_add_snapshot(&search->peaks, update->snapshot);
		return NULL;
	}
	search->is_scanning = false;
	peaks_sort(&search->peaks);
	return peak_search_next(search);
}

void peak_search_end(struct peak_search *search)
{
	if (search->is_scanning)
		set_scanning(search, false);
	peaks_free(&search->peaks);
	search->visited = 0;
}
