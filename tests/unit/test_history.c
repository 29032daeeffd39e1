#include <stdlib.h>

#include "src/model/history.h"
#include "tests/unit/unit.h"

static struct snapshot *push_second(struct history *history, uint64_t second, size_t bytes)
{
	struct event_list *events = event_list_create();
	struct snapshot *snapshot = snapshot_create(events);

	snapshot->begin_ns = (second - 1) * NS_PER_SECOND;
	snapshot->end_ns = second * NS_PER_SECOND;
	snapshot->fresh_bytes = bytes;
	history_push(history, snapshot);
	snapshot_release(snapshot);
	event_list_release(events);
	return snapshot;
}

/* As the analyser does it: a little after the interval's end. */
static struct profile *publish(struct history *history, struct profile *profile, uint64_t second)
{
	profile->status.end_ns = second * NS_PER_SECOND + NS_PER_MS;
	profile_decay(profile);
	struct profile *copy = profile_copy(profile);

	history_push_profile(history, copy);
	return copy;
}

static void credit(struct profile *profile, size_t stack, double samples)
{
	while (profile->stacks.count <= stack)
		ARRAY_PUSH(&profile->stacks, (struct stack){ 0 });
	profile_add_weights(&profile->stacks.items[stack].weights, &(struct weights){ samples, .total = samples });
	profile->samples += (uint64_t)samples;
}

static void a_past_profile_is_the_one_that_was_published_then(void **state)
{
	enum {
		SECONDS = 30
	};
	struct profile *profile = profile_create(&(struct sampling){ .id = 1 });
	struct profile *published[SECONDS + 1];
	struct history history = { 0 };
	unsigned seed = 1;

	for (uint64_t second = 1; second <= SECONDS; second++) {
		for (int i = rand_r(&seed) % 4; i > 0; i--)
			credit(profile, 1 + (size_t)rand_r(&seed) % second, 1 + rand_r(&seed) % 50);
		push_second(&history, second, 0);
		published[second] = publish(&history, profile, second);
	}
	for (size_t second = 1; second <= SECONDS; second++) {
		struct profile *past = history_profile(&history, history_at(&history, SECONDS - second));

		assert_int_equal(past->samples, published[second]->samples);
		for (size_t i = 0; i < past->stacks.count; i++) {
			struct weights expected = i < published[second]->stacks.count
			                                  ? published[second]->stacks.items[i].weights
			                                  : (struct weights){ 0 };

			assert_int_equal(past->stacks.items[i].weights.total, expected.total);
			assert_float_equal((float)past->stacks.items[i].weights.recent, (float)expected.recent, 0.001F);
		}
		profile_release(past);
		profile_release(published[second]);
	}
	history_clear(&history);
	profile_release(profile);
}

static void an_interval_has_its_own_samples_and_its_own_request(void **state)
{
	struct profile *profiles[] = { profile_create(&(struct sampling){ .id = 1 }),
		                       profile_create(&(struct sampling){ .id = 2 }) };
	struct history history = { 0 };

	push_second(&history, 1, 0);
	for (uint64_t second = 2; second <= 5; second++) {
		push_second(&history, second, 0);
		credit(profiles[second > 3], 1, (double)second);
		profile_release(publish(&history, profiles[second > 3], second));
	}
	struct profile_range stretch = history_samples(&history, history_at(&history, 2));

	assert_null(history_profile(&history, history_at(&history, 4)));
	assert_int_equal(stretch.sampling_id, 1);
	assert_int_equal(stretch.length_ns, NS_PER_SECOND);
	assert_int_equal(stretch.delta.stacks.count, 1);
	assert_int_equal(stretch.delta.stacks.items->weights.samples, 3);
	free(stretch.delta.stacks.items);
	for (uint64_t second = 6; second <= HISTORY_LENGTH + 10; second++)
		push_second(&history, second, 0);
	assert_int_equal(history.snapshots.count, HISTORY_LENGTH);
	assert_int_equal(history.profiles.steps.count, 1);
	assert_int_equal(history.profiles.profiles.count, 1);
	history_clear(&history);
	assert_int_equal(history.bytes + history.profiles.bytes, 0);
	profile_release(profiles[0]);
	profile_release(profiles[1]);
}

static void a_short_interval_lends_no_samples_to_the_one_before(void **state)
{
	struct profile *profile = profile_create(&(struct sampling){ .id = 1 });
	struct history history = { 0 };

	push_second(&history, 10, 0)->begin_ns = 0;
	credit(profile, 1, 100);
	profile_release(publish(&history, profile, 10));
	push_second(&history, 11, 0);
	credit(profile, 1, 7);
	profile_release(publish(&history, profile, 11));
	profile_release(profile);
	profile = history_profile(&history, history_at(&history, 1));
	struct profile_range stretch = history_samples(&history, history_at(&history, 0));

	assert_int_equal(profile->samples, 100);
	assert_int_equal(stretch.delta.stacks.count, 1);
	assert_int_equal(stretch.delta.stacks.items->weights.samples, 7);
	free(stretch.delta.stacks.items);
	profile_release(profile);
	history_clear(&history);
}

static void memory_bounds_the_history(void **state)
{
	struct history history = { 0 };

	for (uint64_t second = 1; second <= 100; second++)
		push_second(&history, second, HISTORY_BYTES / 10);
	assert_int_equal(history.snapshots.count, 9);
	assert_int_equal(history_age(&history, 97 * NS_PER_SECOND), 3);
	assert_int_equal(history_age(&history, 0), 9);
	history_clear(&history);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_past_profile_is_the_one_that_was_published_then),
		cmocka_unit_test(an_interval_has_its_own_samples_and_its_own_request),
		cmocka_unit_test(a_short_interval_lends_no_samples_to_the_one_before),
		cmocka_unit_test(memory_bounds_the_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
