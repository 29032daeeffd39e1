/* Reading Python's frames from a made-up memory, and choosing the reading that goes with a sample. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/symbols/runtimes/python_history.h"
#include "tests/unit/python_image.h"
#include "tests/unit/unit.h"

enum {
	ANCHOR = 0x7000,
	SAMPLES = 20000,
};

static bool read_image(struct python_image *image, struct python_reader *reader, struct python_stack *stack)
{
	*reader = (struct python_reader){ image->layout, .namespace_depth = 1 };
	return python_reader_read(reader, &(struct runtime_memory){ image_read, image }, IMAGE_TID, stack);
}

static void frames_have_names_lines_and_anchors(void **state)
{
	for (unsigned minor = 11; minor <= 14; minor++) {
		struct python_image image = { 0 };
		struct python_reader reader;
		struct python_stack stack;

		image_build(&image, minor);
		assert_true(read_image(&image, &reader, &stack));
		assert_int_equal(stack.depth, 3);
		assert_string_equal(stack.frames[0].code.function->name, "größe");
		assert_string_equal(stack.frames[2].code.function->file, "/app/main.py");
		assert_int_equal(stack.frames[0].line, 108);
		assert_int_equal(stack.frames[1].line, 111);
		assert_int_equal(stack.frames[2].line, 11);
		assert_int_equal(stack.frames[0].anchor, 0);
		assert_int_equal(stack.frames[1].anchor, image.anchors[0]);
		assert_int_equal(stack.frames[2].anchor, image.anchors[1]);
		python_reader_free(&reader);
	}
}

static void torn_readings_are_dropped(void **state)
{
	for (unsigned minor = 11; minor <= 14; minor++) {
		for (int tear = 0; tear < 4; tear++) {
			struct python_image image = { 0 };
			struct python_reader reader;
			struct python_stack stack;

			image_build(&image, minor);
			if (tear == 0 && minor < 14) /* The innermost function has returned. */
				memset(image_at(&image, image.frames[1] + PYTHON_FRAME_STACK_TOP), 0xff, 4);
			else if (tear == 0)
				image_put(&image, image.frames[0] + image.layout.frame_code, 1);
			else if (tear == 1) /* A frame is half overwritten. */
				image_put(&image, image.frames[1] + PYTHON_FRAME_INSTRUCTION, IMAGE_BASE);
			else if (tear == 2) /* A generator has yielded. */
				image_put(&image, image.frames[0] + image.layout.frame_previous, 0);
			else /* The thread has ended. */
				image_put(&image, image.thread + image.layout.thread_id, IMAGE_TID + 1);
			assert_false(read_image(&image, &reader, &stack));
			python_reader_free(&reader);
		}
	}
}

/* A thread in which each of three callers calls one function, with a reading and a sample in each millisecond. */
struct scene {
	struct python_function functions[5]; /* The callers, the callee, and the caller of all. */
	struct python_history history;
	size_t (*caller_at)(uint64_t time_ns);
	size_t counts[3], wrong, unknown;
};

static size_t planted(uint64_t part)
{
	return (size_t)(part % 10 >= 6) + (part % 10 >= 9);
}

static size_t in_short_calls(uint64_t time_ns)
{
	return planted(mix_u64(1, time_ns));
}

static size_t in_long_calls(uint64_t time_ns)
{
	return planted(time_ns / (20 * NS_PER_MS));
}

static struct python_frame frame_of(struct scene *scene, size_t id, uint64_t anchor)
{
	scene->functions[id] = (struct python_function){ (uint32_t)id, .bytes = 100 };
	return (struct python_frame){ { &scene->functions[id], 1000 * (id + 1) }, 1, anchor };
}

/* With `has_own_callees`, each caller has the callee call another native function. */
static void play(struct scene *scene, bool has_own_callees)
{
	struct python_stack stack = { 3, .frames = { frame_of(scene, 3, 0), [2] = frame_of(scene, 4, ANCHOR) } };
	struct python_sample sample = { 1, .is_whole = true, .level_count = 1 };

	sample.levels[0] = (struct python_level){ 0, ANCHOR - 8, ANCHOR + 8, stack.frames[0].code, .line = 1 };
	for (uint64_t i = 1; i <= SAMPLES; i++) {
		stack.frames[1] = frame_of(scene, scene->caller_at(i * NS_PER_MS), 0);
		python_history_add(&scene->history, python_poller_make_reading(&stack, 1, i * NS_PER_MS));
	}
	for (uint64_t i = 1; i <= SAMPLES; i++) {
		sample.time_ns = i * NS_PER_MS + 300 * NS_PER_US;
		sample.callee = has_own_callees ? 1 + scene->caller_at(sample.time_ns) : 0;
		struct python_match match = python_history_match(&scene->history, &sample);
		size_t caller = match.reading->frames[1].code.function->id;

		assert_true(match.inner == 3 || (match.inner == 1 && match.outer == 1));
		scene->unknown += match.inner == 1;
		scene->counts[caller] += match.inner > 1;
		scene->wrong += match.inner > 1 && caller != scene->caller_at(sample.time_ns);
	}
	sample.levels[0].end = ANCHOR;
	assert_null(python_history_match(&scene->history, &sample).reading);
	python_history_free(&scene->history);
}

static void short_calls_get_their_shares(void **state)
{
	struct scene scene = { .history.watch.measures_time = true, .caller_at = in_short_calls };

	play(&scene, false);
	assert_in_range(scene.counts[0], SAMPLES * 59 / 100, SAMPLES * 61 / 100);
	assert_in_range(scene.counts[2], SAMPLES * 9 / 100, SAMPLES * 11 / 100);
	assert_int_equal(scene.unknown, 0);
}

static void callers_of_short_calls_are_not_guessed_for_other_events(void **state)
{
	struct scene scene = { .caller_at = in_short_calls };

	play(&scene, false);
	assert_int_equal(scene.unknown, SAMPLES);
}

static void native_callees_are_not_paired_with_other_callers(void **state)
{
	struct scene scene = { .history.watch.measures_time = true, .caller_at = in_short_calls };

	play(&scene, true);
	assert_int_equal(scene.wrong, 0);
}

static void callers_of_long_calls_are_known_for_any_event(void **state)
{
	struct scene scene = { .caller_at = in_long_calls };

	play(&scene, true);
	assert_int_equal(scene.wrong, 0);
	assert_in_range(scene.unknown, 0, SAMPLES / 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_have_names_lines_and_anchors),
		cmocka_unit_test(torn_readings_are_dropped),
		cmocka_unit_test(short_calls_get_their_shares),
		cmocka_unit_test(callers_of_short_calls_are_not_guessed_for_other_events),
		cmocka_unit_test(native_callees_are_not_paired_with_other_callers),
		cmocka_unit_test(callers_of_long_calls_are_known_for_any_event),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
