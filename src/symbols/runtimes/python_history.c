#include "src/symbols/runtimes/python_history.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"

enum {
	/* Of each thread: how many older readings are kept at most, and how many however old they are. */
	MOST_READINGS = 4096,
	FEWEST_READINGS = 16,
	WINDOW = 256, /* How many readings on each side of a sample are weighed. */
	MAX_TABLE_ENTRIES = 1 << 17, /* A table with more is begun anew. */
	FEWEST_TO_AGREE = 4, /* So many readings must agree on a caller for it to be beyond doubt. */
	CALLEE_VOTES = 20, /* So many samples tell whether an instruction always calls the same native function. */
};

static const uint64_t kept_ns = 5 * NS_PER_SECOND;
static const uint64_t forgotten_ns = 60 * NS_PER_SECOND;
/* Transient code is taken to have been at its address for so long before and after it was seen. */
static const uint64_t slack_ns = 2 * NS_PER_MS;
static const uint64_t farthest_stand_in_ns = 500 * NS_PER_MS;

struct thread_readings {
	pid_t tid;
	struct vector readings;
	bool was_unknown; /* Its last sample did not tell its function. */
};

struct code_sighting {
	struct python_code code;
	uint64_t first_ns, last_ns;
};

/* The readings around a sample that fit it, in the order of time. */
struct fitting_readings {
	size_t count;
	size_t before; /* How many are older than the sample. */
	struct python_reading *readings[2 * WINDOW];
};

static void forget_codes(struct python_history *history)
{
	range_map_clear(&history->codes);
	vector_free_items(&history->sightings);
	history->sightings = (struct vector){ 0 };
}

static void forget_thread(struct python_history *history, struct thread_readings *thread)
{
	id_map_remove(&history->threads, thread->tid, thread);
	vector_free_items(&thread->readings);
	free(thread);
}

void python_history_free(struct python_history *history)
{
	ID_MAP_EACH (struct thread_readings, thread, &history->threads)
		forget_thread(history, thread);
	forget_codes(history);
	key_map_free(&history->anchors);
	key_map_free(&history->callees_by_place);
	free(history->callees.items);
}

static void note_frame(struct python_history *history, const struct python_frame *frame, uint64_t time_ns)
{
	struct python_code code = frame->code;
	const struct range *range = range_map_find(&history->codes, code.start);
	struct code_sighting *sighting = range ? range->value : NULL;

	if (!sighting || sighting->code.function != code.function || sighting->code.start != code.start) {
		sighting = alloc_copy(&(struct code_sighting){ code, .first_ns = time_ns }, sizeof *sighting);
		vector_push(&history->sightings, sighting);
		range_map_put(&history->codes,
		              (struct range){ code.start, code.start + code.function->bytes + 1, sighting });
	}
	sighting->last_ns = time_ns;
	if (frame->anchor && !key_map_find(&history->anchors, frame->anchor))
		key_map_add(&history->anchors, frame->anchor, 1);
}

void python_history_add(struct python_history *history, struct python_reading *reading)
{
	struct thread_readings *thread = id_map_find(&history->threads, reading->tid);

	if (!thread) {
		thread = alloc_copy(&(struct thread_readings){ .tid = reading->tid }, sizeof *thread);
		id_map_put(&history->threads, reading->tid, thread);
	}
	vector_push(&thread->readings, reading);
	if (history->sightings.count > MAX_TABLE_ENTRIES)
		forget_codes(history);
	if (history->anchors.count > MAX_TABLE_ENTRIES)
		key_map_free(&history->anchors);
	for (size_t i = 0; i < reading->depth; i++)
		note_frame(history, &reading->frames[i], reading->time_ns);
}

static struct python_reading *reading_at(const struct vector *readings, size_t index)
{
	return readings->items[index];
}

/* How many of the readings are older than a time. */
static size_t count_before(const struct vector *readings, uint64_t time_ns)
{
	size_t low = 0;

	for (size_t high = readings->count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (reading_at(readings, middle)->time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void python_history_sweep(struct python_history *history, uint64_t time_ns)
{
	ID_MAP_EACH (struct thread_readings, thread, &history->threads) {
		struct vector *readings = &thread->readings;
		size_t past = count_before(readings, time_ns);
		size_t old = max_u64(
			min_u64(count_before(readings, delta_u64(kept_ns, time_ns)), delta_u64(FEWEST_READINGS, past)),
			delta_u64(MOST_READINGS, past));

		for (size_t i = 0; i < old; i++)
			free(readings->items[i]);
		readings->count -= old;
		memmove(readings->items, readings->items + old, readings->count * sizeof *readings->items);
		if (reading_at(readings, readings->count - 1)->time_ns + forgotten_ns < time_ns)
			forget_thread(history, thread);
	}
}

static uint64_t distance_ns(const struct python_reading *reading, uint64_t time_ns)
{
	return delta_u64(reading->time_ns, time_ns) + delta_u64(time_ns, reading->time_ns);
}

/* Either may be NULL. */
static struct python_reading *nearer(struct python_reading *a, struct python_reading *b, uint64_t time_ns)
{
	return !a || (b && distance_ns(b, time_ns) < distance_ns(a, time_ns)) ? b : a;
}

struct python_reading *python_history_nearest(const struct python_history *history, pid_t tid, uint64_t time_ns)
{
	const struct thread_readings *thread = id_map_find(&history->threads, tid);
	size_t before = thread ? count_before(&thread->readings, time_ns) : 0;
	struct python_reading *next =
		thread && before < thread->readings.count ? reading_at(&thread->readings, before) : NULL;

	/* A wait begins with its sample, so what was read before is of another wait. */
	return !before || (next && history->watch.of_blocked_threads)
	               ? next
	               : nearer(reading_at(&thread->readings, before - 1), next, time_ns);
}

bool python_history_has_anchor(const struct python_history *history, uint64_t address)
{
	return key_map_find(&history->anchors, address);
}

struct python_code python_history_find_code(const struct python_history *history, const struct python_reading *nearest,
                                            uint64_t time_ns, uint64_t pointer)
{
	for (size_t i = 0; nearest && distance_ns(nearest, time_ns) < slack_ns && i < nearest->depth; i++)
		if (python_code_holds(nearest->frames[i].code, pointer))
			return nearest->frames[i].code;
	const struct range *range = range_map_find(&history->codes, pointer);
	const struct code_sighting *sighting = range ? range->value : NULL;

	return sighting && (!sighting->code.function->is_transient ||
	                    (time_ns + slack_ns > sighting->first_ns && time_ns < sighting->last_ns + slack_ns))
	               ? sighting->code
	               : (struct python_code){ 0 };
}

bool python_history_fits(const struct python_frame *frames, size_t depth, const struct python_sample *sample)
{
	const struct python_level *level = sample->levels;
	size_t i = 0;

	for (; i < depth && level < sample->levels + sample->level_count; i++) {
		bool begins_level = i == 0 || frames[i - 1].anchor;

		if ((begins_level && level->code.function && level->code.function != frames[i].code.function) ||
		    (frames[i].anchor && (frames[i].anchor < level->start || frames[i].anchor >= level->end)))
			return false;
		level += frames[i].anchor != 0;
	}
	return i == depth || !sample->is_whole;
}

static bool fits(const struct python_reading *reading, const struct python_sample *sample, bool by_line)
{
	return (!by_line || reading->frames[0].line == sample->levels[0].line) &&
	       python_history_fits(reading->frames, reading->depth, sample);
}

/* Looks at `reach` readings on each side of the sample, until it has a window's worth on that side. */
static void gather(const struct vector *readings, const struct python_sample *sample, bool by_line, size_t reach,
                   struct fitting_readings *found)
{
	size_t middle = count_before(readings, sample->time_ns);
	size_t first = WINDOW;

	for (size_t i = middle; i-- > delta_u64(reach, middle) && first;)
		if (fits(reading_at(readings, i), sample, by_line))
			found->readings[--first] = reading_at(readings, i);
	found->count = found->before = WINDOW - first;
	memmove(found->readings, found->readings + first, found->count * sizeof(void *));
	for (size_t i = middle; i < min_u64(middle + reach, readings->count) && found->count < found->before + WINDOW;
	     i++)
		if (fits(reading_at(readings, i), sample, by_line))
			found->readings[found->count++] = reading_at(readings, i);
}

/* Whether the callers change so seldom between one reading and the next that this cannot be chance. */
static bool has_long_calls(const struct fitting_readings *found, const struct python_reading *chosen)
{
	size_t changes = 0;
	size_t alike = 0;

	for (size_t i = 0; i < found->count; i++) {
		bool is_alike = found->readings[i]->functions_hash == chosen->functions_hash;

		alike += is_alike;
		changes += i && is_alike != (found->readings[i - 1]->functions_hash == chosen->functions_hash);
	}
	return 2 * changes < min_u64(alike, found->count - alike);
}

static struct python_reading *nearest_with_credit(const struct fitting_readings *found, uint64_t time_ns)
{
	struct python_reading *best = NULL;

	for (size_t i = 0; i < found->count; i++)
		best = found->readings[i]->credit > 0 ? nearer(best, found->readings[i], time_ns) : best;
	return best;
}

/* Keeps of a match only the frames at both ends on which all candidates agree, if there are enough of them. */
static void keep_agreed(const struct fitting_readings *found, size_t fewest, struct python_match *match)
{
	const struct python_reading *own = match->reading;

	match->inner = found->count < fewest ? 1 : own->depth;
	match->outer = found->count < fewest ? 0 : own->depth;
	for (size_t i = 0; i < found->count; i++) {
		const struct python_reading *other = found->readings[i];
		size_t inner = 0;
		size_t outer = 0;

		if (other->functions_hash == own->functions_hash)
			continue;
		while (inner < min_u64(match->inner, other->depth) &&
		       own->frames[inner].code.function == other->frames[inner].code.function)
			inner++;
		while (outer < min_u64(match->outer, other->depth) &&
		       own->frames[own->depth - 1 - outer].code.function ==
		               other->frames[other->depth - 1 - outer].code.function)
			outer++;
		match->inner = inner;
		match->outer = outer;
	}
}

/* `place` is a line, or an offset in the bytecode with its top bit set. */
static const struct callee_votes *count_callee(struct python_history *history, const struct python_sample *sample,
                                               uint32_t place)
{
	uint64_t key = key_map_pair(sample->levels[0].code.function->id, place);
	uint32_t number = key_map_find(&history->callees_by_place, key);

	if (!number && history->callees.count == MAX_TABLE_ENTRIES) {
		key_map_free(&history->callees_by_place);
		history->callees.count = 0;
	}
	if (!number) {
		ARRAY_PUSH(&history->callees, (struct callee_votes){ 0 });
		number = key_map_add(&history->callees_by_place, key, history->callees.count);
	}
	struct callee_votes *callees = &history->callees.items[number - 1];

	/* Boyer and Moore's vote: `votes` is the favourite's lead, which each other callee lowers by one. */
	callees->favourite = callees->votes ? callees->favourite : sample->callee;
	callees->votes += callees->favourite == sample->callee ? 1 : -1U;
	if (++callees->total == 50 * CALLEE_VOTES) {
		callees->total /= 2;
		callees->votes /= 2;
	}
	return callees;
}

/* Counts the sample's native callee for its line and for its instruction, and returns the votes of the latter. */
static const struct callee_votes *count_callees(struct python_history *history, const struct python_sample *sample)
{
	count_callee(history, sample, sample->levels[0].line);
	return count_callee(history, sample, sample->levels[0].offset | 1U << 31);
}

/*
 * While a function's variables are freed, the interpreter has no instruction pointer. If that takes long, sample after
 * sample tells no function, and the readings on both sides have one and the same line.
 */
static struct python_match match_standstill(const struct python_history *history, const struct thread_readings *thread,
                                            const struct python_sample *sample)
{
	size_t middle = count_before(&thread->readings, sample->time_ns);

	if (!middle || middle == thread->readings.count)
		return (struct python_match){ 0 };
	const struct python_reading *before = reading_at(&thread->readings, middle - 1);
	const struct python_reading *after = reading_at(&thread->readings, middle);
	bool stands_still = before->functions_hash == after->functions_hash &&
	                    before->frames[0].line == after->frames[0].line &&
	                    after->time_ns - before->time_ns < 4 * (slack_ns + history->watch.period_ns) &&
	                    fits(after, sample, false);

	return stands_still ? (struct python_match){ after, .inner = after->depth } : (struct python_match){ 0 };
}

struct python_match python_history_match(struct python_history *history, const struct python_sample *sample)
{
	struct python_reading *nearest = python_history_nearest(history, sample->tid, sample->time_ns);
	struct thread_readings *thread = id_map_find(&history->threads, sample->tid);
	struct fitting_readings found;

	if (!nearest)
		return (struct python_match){ 0 };
	/* A wait that is long enough to matter is still going on at the next reading. */
	if (history->watch.of_blocked_threads && nearest->time_ns > sample->time_ns && fits(nearest, sample, false))
		return (struct python_match){ nearest, .inner = nearest->depth };
	bool was_unknown = thread->was_unknown;

	thread->was_unknown = !sample->levels[0].code.function;
	if (was_unknown && thread->was_unknown && match_standstill(history, thread, sample).reading)
		return match_standstill(history, thread, sample);
	nearest->credit += distance_ns(nearest, sample->time_ns) < slack_ns + 2 * history->watch.period_ns;
	if (thread->was_unknown)
		return (struct python_match){ 0 };
	const struct callee_votes *callees = count_callees(history, sample);
	/* A tenth of an instruction's samples may be elsewhere, as in freeing the arguments of its call. */
	bool may_differ = callees->total - callees->votes > max_u64(callees->total, CALLEE_VOTES) / 5 ||
	                  !history->watch.measures_time;
	bool needs_proof = may_differ || (sample->callee && callees->total < CALLEE_VOTES);

	gather(&thread->readings, sample, true, WINDOW, &found);
	if (!found.count)
		gather(&thread->readings, sample, false, MOST_READINGS, &found);
	if (!found.count)
		return (struct python_match){ 0 };
	struct python_reading *before = found.before ? found.readings[found.before - 1] : NULL;
	struct python_reading *after = found.before < found.count ? found.readings[found.before] : NULL;
	struct python_reading *chosen = nearer(before, after, sample->time_ns);
	bool is_same_call = has_long_calls(&found, chosen) &&
	                    (!needs_proof || !before || !after || before->functions_hash == after->functions_hash);

	if (!is_same_call && chosen->credit <= 0 && nearest_with_credit(&found, sample->time_ns))
		chosen = nearest_with_credit(&found, sample->time_ns);
	chosen->credit -= chosen->credit > 0;
	struct python_match match = { chosen, .inner = chosen->depth };

	if (needs_proof && !is_same_call)
		keep_agreed(&found, may_differ ? FEWEST_TO_AGREE : 1, &match);
	for (size_t i = 0; i < found.count && !needs_proof && !is_same_call; i++)
		match.is_inferred |= found.readings[i]->functions_hash != chosen->functions_hash;
	return match;
}

/* How many samples a reading's innermost line has had; UINT32_MAX if it spends its time in native code. */
static uint32_t samples_of_line(const struct python_history *history, const struct python_reading *reading)
{
	uint32_t number = key_map_find(&history->callees_by_place,
	                               key_map_pair(reading->frames[0].code.function->id, reading->frames[0].line));
	const struct callee_votes *line = number ? &history->callees.items[number - 1] : NULL;

	return !line ? 0 : line->favourite ? UINT32_MAX : line->total;
}

struct python_match python_history_stand_in(struct python_history *history, struct python_sample *sample)
{
	const struct thread_readings *thread = id_map_find(&history->threads, sample->tid);
	struct python_sample blank = *sample;
	struct python_reading *best = NULL;
	uint32_t fewest = UINT32_MAX;

	if (!thread || !history->watch.measures_time)
		return (struct python_match){ 0 };
	size_t end = count_before(&thread->readings, sample->time_ns + farthest_stand_in_ns);

	for (size_t i = 0; i < blank.level_count; i++)
		blank.levels[i].code.function = NULL;
	for (size_t i = count_before(&thread->readings, delta_u64(farthest_stand_in_ns, sample->time_ns)); i < end;
	     i++) {
		struct python_reading *reading = reading_at(&thread->readings, i);
		uint32_t samples = reading->credit > 0 && fits(reading, &blank, false)
		                           ? samples_of_line(history, reading)
		                           : UINT32_MAX;

		if (samples < UINT32_MAX && samples <= fewest)
			best = samples < fewest ? reading : nearer(best, reading, sample->time_ns);
		fewest = (uint32_t)min_u64(fewest, samples);
	}
	if (!best)
		return (struct python_match){ 0 };
	best->credit--;
	*sample = blank;
	return (struct python_match){ best, .inner = best->depth, .is_inferred = true };
}
