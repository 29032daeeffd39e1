#include "src/store/read/segment_list.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct segment *segment_at(const struct segment_list *list, size_t position)
{
	return position < list->segments.count ? list->segments.items[position] : NULL;
}

static struct segment *last_segment(const struct segment_list *list)
{
	return segment_at(list, list->segments.count - 1);
}

static void close_file(struct segment_list *list, struct segment *segment)
{
	if (!segment || !segment->file)
		return;
	recording_close(segment->file);
	free(segment->file);
	segment->file = NULL;
	list->idle = list->idle == segment ? NULL : list->idle;
}

/* False, with its `file` still there to say why, unless the segment has intervals. */
static bool open_file(struct segment_list *list, struct segment *segment)
{
	char *path = folder_segment_path(list->folder->database.path, &segment->name);

	segment->file = alloc_zeroed(1, sizeof *segment->file);
	bool is_open = recording_open_segment(segment->file, path, list->folder);

	segment->is_dropped = !is_open && access(path, F_OK) < 0 && errno == ENOENT;
	free(path);
	return is_open;
}

bool segment_list_is_sound(struct segment_list *list, struct segment *segment)
{
	struct database *database = &list->folder->database;

	if (segment && segment->file && !database_ok(&segment->file->database)) {
		if (database_ok(database)) {
			database->failure = segment->file->database.failure;
			database->lacks_log = segment->file->database.lacks_log;
		}
		recording_forget_failure(segment->file);
	}
	return database_ok(database);
}

/* A segment's name has told how many intervals the one before it has. */
static void check_count(struct segment_list *list, struct segment *segment)
{
	const struct segment *next = segment_at(list, segment->position + 1);

	if (next)
		database_expect(&segment->file->database,
		                segment->intervals_before + segment->file->extent.intervals == next->intervals_before,
		                "intervals are missing");
}

static bool hold(struct segment_list *list, struct segment *segment)
{
	if (!segment->file && !segment->is_dropped) {
		open_file(list, segment);
		check_count(list, segment);
		if (segment->is_dropped || !segment_list_is_sound(list, segment))
			close_file(list, segment);
	}
	list->idle = list->idle == segment ? NULL : list->idle;
	segment->holds += segment->file != NULL;
	return segment->file;
}

struct segment *segment_list_hold_from(struct segment_list *list, size_t position)
{
	for (; position < list->segments.count && database_ok(&list->folder->database); position++)
		if (hold(list, segment_at(list, position)))
			return segment_at(list, position);
	return NULL;
}

struct segment *segment_list_hold_with_id(struct segment_list *list, unsigned sampling_id)
{
	VECTOR_EACH (struct segment, segment, &list->segments)
		if (sampling_id - folder_first_id(segment->name.number) < IDS_PER_SEGMENT)
			return hold(list, segment) ? segment : NULL;
	return NULL;
}

void segment_list_release(struct segment_list *list, struct segment *segment)
{
	segment_list_is_sound(list, segment);
	if (!segment || --segment->holds)
		return;
	close_file(list, list->idle);
	list->idle = segment;
}

size_t segment_list_position(const struct segment_list *list, uint64_t interval)
{
	size_t low = 0;

	for (size_t high = list->segments.count; low + 1 < high;) {
		size_t middle = (low + high) / 2;

		if (segment_at(list, middle)->intervals_before < interval)
			low = middle;
		else
			high = middle;
	}
	return low;
}

uint64_t segment_list_last_interval(const struct segment_list *list, size_t position)
{
	const struct segment *next = segment_at(list, position + 1);

	return next ? next->intervals_before : list->folder->extent.intervals;
}

/* A name has only whole seconds. If the clock was set back, the moment is taken to be the later one of that time. */
size_t segment_list_position_at(const struct segment_list *list, double time)
{
	size_t position = list->segments.count - 1;

	while (position > list->first && segment_at(list, position)->name.time + 1 > time)
		position--;
	return position;
}

/* Opens a segment whose intervals no name counts. One that has none, or is damaged, is left out. */
static bool try_segment(struct segment_list *list, struct segment *segment)
{
	struct recording *folder = list->folder;

	if (open_file(list, segment))
		return true;
	if (!segment->is_dropped && !segment->file->is_empty && !*folder->left_out.message)
		folder->left_out = segment->file->database.failure;
	close_file(list, segment);
	return false;
}

/* Appends the segments from names->all[from] on. `intervals` is how many the list has so far. */
static void append(struct segment_list *list, const struct segment_names *names, size_t from, uint64_t intervals)
{
	for (size_t i = from; names->all.items && i < names->all.count; i++) {
		const struct segment_name *name = &names->all.items[i];
		const struct segment_name *next = i + 1 < names->all.count ? name + 1 : NULL;
		bool is_counted =
			next && next->number == name->number + 1 && next->intervals_before > name->intervals_before;
		struct segment segment = { *name, list->segments.count, .intervals_before = intervals };

		if (!is_counted && !try_segment(list, &segment))
			continue;
		intervals +=
			is_counted ? next->intervals_before - name->intervals_before : segment.file->extent.intervals;
		if (next)
			close_file(list, &segment);
		vector_push(&list->segments, alloc_copy(&segment, sizeof segment));
	}
}

/* Moves the hold from the segment that has been the last. A new last one that cannot be read is left out. */
static void hold_last(struct segment_list *list, struct segment *former)
{
	struct segment *last = NULL;

	while ((last = last_segment(list)) != former && !last->file && !try_segment(list, last))
		free(list->segments.items[--list->segments.count]);
	if (last == former)
		return;
	last->holds++;
	segment_list_release(list, former);
}

static void find_first(struct segment_list *list, const struct segment_names *names)
{
	struct recording *folder = list->folder;
	size_t first = list->first;

	while (first + 1 < list->segments.count && names->all.count &&
	       segment_at(list, first)->name.number < names->all.items->number)
		first++;
	if (first == list->first && folder->extent.first_time > 0)
		return;
	struct segment *segment = segment_list_hold_from(list, first);

	if (segment) {
		folder->extent.first_time = segment->file->extent.first_time;
		folder->extent.dropped_intervals = segment->intervals_before;
		list->first_run_time = segment->file->run.origin.time;
	} else { /* It is damaged, which a replay of another part need not know. */
		folder->extent.first_time = segment_at(list, first)->name.time;
		recording_forget_failure(folder);
	}
	list->first = segment ? segment->position : first;
	segment_list_release(list, segment);
}

/* A segment that has ended with an unknown outcome is about to be followed by the next. */
static void take_extent(struct segment_list *list)
{
	struct recording *folder = list->folder;
	const struct segment *last = last_segment(list);
	const struct recording *file = last->file;

	folder->extent.intervals = last->intervals_before + file->extent.intervals;
	folder->extent.last_time = file->extent.last_time;
	folder->extent.has_end = file->extent.has_end && !file->outcome.is_unknown;
	folder->extent.is_finished = file->extent.is_finished && (folder->extent.has_end || !file->extent.has_end);
	folder->outcome = file->outcome;
	folder->outcome.is_unknown |= list->first_run_time != file->run.origin.time;
}

void segment_list_refresh(struct segment_list *list)
{
	struct recording *folder = list->folder;
	struct segment *last = last_segment(list);
	struct segment_names names = { 0 };
	size_t from = 0;

	if (!folder_list(folder->database.path, &names) && !last)
		error_set(&folder->database.failure, "cannot read %s (%s); %s", folder->database.name, strerror(errno),
		          errno == EMFILE ? "raise ulimit -n"
		                          : "a recording is private to its owner, who can hand it over with chown -R");
	if (last) { /* After the listing, so that it is complete if another follows it. */
		last->file->reader->refresh(last->file);
		segment_list_is_sound(list, last);
	}
	while (last && from < names.all.count && names.all.items[from].number <= last->name.number)
		from++;
	append(list, &names, from, last ? last->intervals_before + last->file->extent.intervals : 0);
	hold_last(list, last);
	if (list->segments.count && database_ok(&folder->database)) {
		find_first(list, &names);
		take_extent(list);
	}
	free(names.all.items);
}

void segment_list_open(struct segment_list *list, struct recording *folder)
{
	list->folder = folder;
	segment_list_refresh(list);
	if (list->segments.count) {
		folder->run = last_segment(list)->file->run;
		folder->database.format = last_segment(list)->file->database.format;
		VECTOR_EACH (const struct metric_definition, definition, &last_segment(list)->file->metrics)
			vector_push(&folder->metrics, alloc_copy(definition, sizeof *definition));
	} else if (database_ok(&folder->database) && *folder->left_out.message) {
		folder->database.failure = folder->left_out;
	} else if (database_ok(&folder->database)) {
		error_set(&folder->database.failure,
		          "the folder %s has no interval of a flight recorder; name a recording, or a folder in which "
		          "pfmtop --keep has recorded",
		          folder->database.name);
	}
}

void segment_list_close(struct segment_list *list)
{
	VECTOR_EACH (struct segment, segment, &list->segments)
		close_file(list, segment);
	vector_free_items(&list->segments);
}
