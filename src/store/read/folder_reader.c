/*
 * The reader of a flight recorder's folder. It numbers the intervals of all segments throughout, and passes each
 * operation on to the reader of one segment. The writer has made their clocks and ids follow on from each other.
 */
#include <stdlib.h>

#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/store/read/segment_list.h"

struct folder_cursor {
	struct reader_cursor base; /* First, so that one pointer is both. */
	struct recording *recording;
	unsigned kinds;
	struct segment *segment; /* The one that it holds; or NULL. */
	struct reader_cursor *inner;
	struct key_map notices; /* By their hashes. Segments and runs repeat many. */
	struct update *notice; /* To be read next; or NULL. */
};

static struct segment_list *list_of(const struct recording *recording)
{
	return recording->reader_state;
}

static void open_folder(struct recording *recording)
{
	recording->reader_state = alloc_zeroed(1, sizeof(struct segment_list));
	segment_list_open(list_of(recording), recording);
}

static void close_folder(struct recording *recording)
{
	segment_list_close(list_of(recording));
	free(recording->reader_state);
}

static void refresh(struct recording *recording)
{
	segment_list_refresh(list_of(recording));
}

/* The first segment that is still there, from the one with this interval on. Release it. NULL if there is none. */
static struct segment *hold_from(struct recording *recording, uint64_t interval)
{
	return segment_list_hold_from(list_of(recording), segment_list_position(list_of(recording), interval));
}

static struct segment *hold_next(struct recording *recording, const struct segment *segment)
{
	return segment_list_hold_from(list_of(recording), segment->position + 1);
}

static void release(struct recording *recording, struct segment *segment)
{
	segment_list_release(list_of(recording), segment);
}

/* Releases the segment in favour of the next. */
static struct segment *move_on(struct recording *recording, struct segment *segment)
{
	struct segment *next = hold_next(recording, segment);

	release(recording, segment);
	return next;
}

/* The segment's own number for an interval of the folder; for one before it, that of its first. */
static uint64_t own_number(const struct segment *segment, uint64_t interval)
{
	return max_u64(1, delta_u64(segment->intervals_before, interval));
}

static uint64_t interval_at(struct recording *recording, double time)
{
	struct segment *segment =
		segment_list_hold_from(list_of(recording), segment_list_position_at(list_of(recording), time));
	uint64_t interval = recording->extent.intervals;

	while (segment && segment->file->extent.last_time < time)
		segment = move_on(recording, segment);
	if (segment)
		interval = segment->intervals_before + segment->file->reader->interval_at(segment->file, time);
	release(recording, segment);
	return interval;
}

static double interval_begin(struct recording *recording, uint64_t interval)
{
	struct segment *segment = hold_from(recording, interval);
	double time = segment ? segment->file->reader->interval_begin(segment->file, own_number(segment, interval)) : 0;

	release(recording, segment);
	return time;
}

static struct event_list *read_events(struct recording *recording, uint64_t interval)
{
	struct segment *segment = hold_from(recording, interval);
	struct event_list *events =
		segment ? segment->file->reader->events(segment->file, own_number(segment, interval)) : NULL;

	release(recording, segment);
	return events;
}

/* Asks one segment after another for its first request after this many intervals. One of the last two is NULL. */
static bool find_request(struct recording *recording, uint64_t interval, struct sampling *sampling,
                         struct call_request *calls)
{
	struct segment *segment = hold_from(recording, interval + 1);

	for (; segment; segment = move_on(recording, segment)) {
		struct recording *file = segment->file;
		uint64_t before = own_number(segment, interval + 1) - 1;

		if (sampling ? file->reader->sampling(file, before, sampling)
		             : file->reader->call_request(file, before, calls))
			break;
	}
	release(recording, segment);
	return segment;
}

static bool read_sampling(struct recording *recording, uint64_t interval, struct sampling *sampling)
{
	return find_request(recording, interval, sampling, NULL);
}

static bool read_call_request(struct recording *recording, uint64_t interval, struct call_request *request)
{
	return find_request(recording, interval, NULL, request);
}

/* If the profile's segment has been dropped, the last one stands in for it, and has no code for that profile. */
static struct annotation *read_annotation(struct recording *recording, const struct profile *profile, uint32_t symbol)
{
	struct segment *segment =
		segment_list_hold_with_id(list_of(recording), profile_symbol_origin(profile, symbol).sampling_id);

	segment = segment ? segment : hold_from(recording, recording->extent.intervals);
	struct annotation *code = segment ? segment->file->reader->annotation(segment->file, profile, symbol) : NULL;

	release(recording, segment);
	return code;
}

static uint64_t add_to_strip(struct recording *recording, uint64_t first, struct strip *strip)
{
	struct segment *segment = hold_from(recording, first);
	uint64_t last =
		segment_list_last_interval(list_of(recording), segment_list_position(list_of(recording), first));

	if (segment)
		last = segment->intervals_before +
		       segment->file->reader->add_to_strip(segment->file, own_number(segment, first), strip);
	release(recording, segment);
	return last;
}

static struct reader_cursor *open_cursor(struct recording *recording, unsigned kinds)
{
	return alloc_copy(&(struct folder_cursor){ .recording = recording, kinds }, sizeof(struct folder_cursor));
}

/* Takes over the hold on the segment, which may be NULL. */
static void enter(struct folder_cursor *cursor, struct segment *segment)
{
	if (cursor->segment)
		cursor->segment->file->reader->close_cursor(cursor->inner);
	release(cursor->recording, cursor->segment);
	cursor->segment = segment;
	cursor->inner = segment ? segment->file->reader->open_cursor(segment->file, cursor->kinds) : NULL;
	if (segment)
		cursor->base.intervals_read = segment->intervals_before;
}

static void close_cursor(struct reader_cursor *base)
{
	struct folder_cursor *cursor = (struct folder_cursor *)base;

	enter(cursor, NULL);
	key_map_free(&cursor->notices);
	if (cursor->notice)
		source_free_update(cursor->notice);
	free(cursor);
}

/* False at the end of the folder. */
static bool enter_next(struct folder_cursor *cursor)
{
	const struct segment *last = cursor->segment;
	struct segment *next = last ? hold_next(cursor->recording, last) : hold_from(cursor->recording, 1);

	if (!next)
		return false;
	if (last && next->position > last->position + 1 && cursor->kinds & 1 << UPDATE_NOTICE && !cursor->notice)
		cursor->notice = source_new_message(
			UPDATE_NOTICE,
			"the flight recorder has dropped a part before it was replayed; give it a larger "
			"--keep, or replay a copy of the folder");
	enter(cursor, next);
	return true;
}

static bool peek(struct reader_cursor *base, struct reader_item *item)
{
	struct folder_cursor *cursor = (struct folder_cursor *)base;

	while (!cursor->segment || !cursor->segment->file->reader->peek(cursor->inner, item))
		if (!segment_list_is_sound(list_of(cursor->recording), cursor->segment) || !enter_next(cursor))
			return false;
	/* What comes before a segment's first interval belongs to that one. */
	item->interval = cursor->segment->intervals_before + max_u64(1, item->interval);
	return true;
}

/* Whether the cursor has not delivered such a notice or refusal before. */
static bool is_new(struct folder_cursor *cursor, const struct update *notice)
{
	uint64_t hash = text_hash(notice->message);

	return !key_map_find(&cursor->notices, hash) && key_map_add(&cursor->notices, hash, 1);
}

static struct update *read_item(struct reader_cursor *base)
{
	struct folder_cursor *cursor = (struct folder_cursor *)base;
	struct segment *segment = cursor->segment;
	struct update *update = cursor->notice;

	cursor->notice = NULL;
	if (update)
		return update;
	update = segment->file->reader->read(cursor->inner);
	segment_list_is_sound(list_of(cursor->recording), segment);
	base->intervals_read = segment->intervals_before + cursor->inner->intervals_read;
	base->end_ns = cursor->inner->end_ns ? cursor->inner->end_ns : base->end_ns;
	if (update && update->snapshot) /* Nobody else reads it yet. */
		update->snapshot->number = base->intervals_read;
	if (!update || !update->message || is_new(cursor, update))
		return update;
	source_free_update(update);
	return NULL;
}

static void seek(struct reader_cursor *base, uint64_t interval, struct vector *updates)
{
	struct folder_cursor *cursor = (struct folder_cursor *)base;
	struct segment *segment = hold_from(cursor->recording, interval);

	if (!segment)
		return;
	if (segment == cursor->segment)
		release(cursor->recording, segment);
	else
		enter(cursor, segment);
	segment->file->reader->seek(cursor->inner, own_number(segment, interval), updates);
	VECTOR_EACH (const struct update, update, updates)
		if (update->kind == UPDATE_NOTICE)
			is_new(cursor, update);
	segment_list_is_sound(list_of(cursor->recording), segment);
	base->intervals_read = segment->intervals_before + cursor->inner->intervals_read;
}

const struct reader_ops folder_reader = { open_folder,   close_folder,      refresh,
	                                  interval_at,   interval_begin,    read_events,
	                                  read_sampling, read_call_request, read_annotation,
	                                  add_to_strip,  open_cursor,       close_cursor,
	                                  peek,          read_item,         seek };
