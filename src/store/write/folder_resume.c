#include "src/store/write/folder_resume.h"

#include <stdlib.h>

#include "src/base/u64.h"
#include "src/store/read/recording.h"
#include "src/store/schema.h"

uint64_t folder_resume_last_serial(struct database *segment)
{
	double serial = database_number(
		segment, "SELECT max(tasks_before, ifnull((SELECT max(task) FROM tasks), 0)) FROM run", 0);

	return serial > 0 && serial < 0x1p53 ? (uint64_t)serial : 0;
}

/* Takes the numbers to go on from, as far as the segment is sound. */
static void read_end(struct recording *recording, struct folder_end *end)
{
	const struct reader_ops *reader = recording->reader;
	struct reader_cursor *cursor = reader->open_cursor(recording, 0);
	double boot_time = clock_unix_seconds() - (double)clock_read(CLOCK_BOOTTIME) / NS_PER_SECOND;
	struct vector none = { 0 };
	struct reader_item item = { 0 };

	end->renumbering.serial_shift = end->last_serial = folder_resume_last_serial(&recording->database);
	reader->seek(cursor, recording->extent.intervals, &none);
	struct update *update = reader->peek(cursor, &item) ? reader->read(cursor) : NULL;

	end->end_ns = item.ns;
	end->renumbering.clock_shift_ns = item.ns ? item.ns - clock_now() : 0;
	if (update && update->snapshot->time > boot_time)
		end->last = snapshot_retain(update->snapshot);
	if (update)
		source_free_update(update);
	reader->close_cursor(cursor);
}

enum segment_state {
	SEGMENT_SOUND,
	SEGMENT_EMPTY,
	SEGMENT_DAMAGED,
	SEGMENT_UNFIT, /* The run must not go on from it. */
};

static enum segment_state judge(const struct recording *recording, const struct folder_space *space,
                                const struct recorded_settings *run, struct error *err)
{
	bool is_of_cpus = recording->run.target_kind == TARGET_CPUS;

	if (recording->database.format > SCHEMA_FORMAT) {
		error_set(err, "a newer pfmtop has recorded in %s; use that one, or name another folder", space->path);
		return SEGMENT_UNFIT;
	}
	if (recording->is_empty)
		return SEGMENT_EMPTY;
	if (!database_ok(&recording->database))
		return SEGMENT_DAMAGED;
	if (is_of_cpus == (run->target_kind == TARGET_CPUS))
		return SEGMENT_SOUND;
	error_set(err, "%s has a recording of %s, which one of %s cannot follow; name another folder", space->path,
	          is_of_cpus ? "CPUs" : "tasks", is_of_cpus ? "tasks" : "CPUs");
	return SEGMENT_UNFIT;
}

static enum segment_state examine(const struct folder_space *space, const struct segment_name *name,
                                  const struct recorded_settings *run, struct folder_end *end, struct error *err)
{
	char *path = folder_segment_path(space->path, name);
	struct recording recording;

	recording_open_segment(&recording, path, NULL);
	enum segment_state state = judge(&recording, space, run, err);

	if (state == SEGMENT_SOUND) {
		read_end(&recording, end);
		end->next = (struct segment_name){ name->number + 1, .intervals_before = name->intervals_before +
			                                                                 recording.extent.intervals };
	}
	recording_close(&recording);
	free(path);
	return state;
}

bool folder_resume(struct folder_space *space, const struct recorded_settings *run, struct folder_end *end,
                   struct error *err)
{
	*end = (struct folder_end){ .next.number = 1 };
	for (size_t left = space->segments.count; left > 0; left--) {
		enum segment_state state = examine(space, &space->segments.items[left - 1].name, run, end, err);

		if (state == SEGMENT_UNFIT ||
		    (state == SEGMENT_EMPTY && left == space->segments.count && !folder_space_delete_last(space, err)))
			return false;
		if (state == SEGMENT_SOUND)
			break;
		left = min_u64(left, space->segments.count + 1);
	}
	/* A number is left out after a file whose intervals cannot be counted, so that a replay does not rely on it. */
	if (space->last_name.number >= end->next.number)
		end->next.number = space->last_name.number + 2;
	return folder_space_claim(space, err);
}
