/* Waits of made-up threads: how they divide the wall time, are shared between snapshots, and fold into rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/profile/analysis/profile_builder.h"
#include "src/waits/wait_weights.h"
#include "tests/unit/unit.h"
#include "ui/table/profile/hotspots.h"
#include "ui/table/waits/run_samples.h"
#include "ui/table/waits/wait_list.h"

enum {
	PROCESS = 1,
	FIRST_THREAD = 100,
};

/* Everything that a test has made, for tear_down() to release. */
struct stage {
	struct snapshot *snapshot;
	struct row *process;
	struct vector waits;
};

static int set_up(void **state)
{
	struct stage *stage = *state = alloc_zeroed(1, sizeof *stage);
	struct event_list *events = event_list_create();

	stage->snapshot = snapshot_create(events);
	stage->snapshot->begin_ns = NS_PER_SECOND;
	stage->snapshot->end_ns = 2 * NS_PER_SECOND;
	waits_edit(&stage->snapshot->waits);
	stage->process =
		row_create(&(struct task){ PROCESS, ROW_PROCESS, .pid = 7, .name = "server" }, NULL, SLOT_FIRST_EVENT);
	stage->process->process = row_copy_process_info(&(struct process_info){ 0 });
	vector_push(&stage->snapshot->processes, stage->process);
	event_list_release(events);
	return 0;
}

static int tear_down(void **state)
{
	struct stage *stage = *state;

	snapshot_release(stage->snapshot);
	VECTOR_EACH (struct wait, wait, &stage->waits)
		wait_release(wait);
	vector_free(&stage->waits);
	free(stage);
	return 0;
}

/* The model's texts are plain strings. */
static struct wait *make(struct stage *stage, struct wait model)
{
	model.object = model.object ? shared_text_create(model.object) : NULL;
	model.culprit.name = model.culprit.name ? shared_text_create(model.culprit.name) : NULL;
	struct wait *wait = wait_create(&model);

	shared_text_release(model.object);
	shared_text_release(model.culprit.name);
	vector_push(&stage->waits, wait);
	return wait;
}

static struct wait *lock_held_by(struct stage *stage, const char *object, const char *name, pid_t tid,
                                 struct wait *doing)
{
	return make(stage, (struct wait){ .kind = WAIT_LOCK,
	                                  .object = object,
	                                  .culprit = { CULPRIT_HOLDER, 7, tid, name, .doing = doing } });
}

static struct row *add_thread(struct stage *stage, const char *name, double running_ms, double waiting_ms)
{
	struct process_info *info = stage->process->process;
	struct task task = { FIRST_THREAD + info->threads, ROW_THREAD, .pid = 7, .tid = 7 + (pid_t)info->threads };
	struct figure figures[SLOT_FIRST_EVENT] = { { .interval = count_exact(running_ms * NS_PER_MS, 1) },
		                                    { .interval = count_exact(waiting_ms * NS_PER_MS, 1) } };

	snprintf(task.name, sizeof task.name, "%s", name);
	struct row *thread = row_create(&task, figures, SLOT_FIRST_EVENT);

	for (size_t slot = 0; slot < SLOT_FIRST_EVENT; slot++)
		stage->process->figures[slot].interval =
			count_add(stage->process->figures[slot].interval, figures[slot].interval);
	vector_push(&info->rows, thread);
	info->threads++;
	return thread;
}

static void put(struct waits **waits, uint64_t serial, enum wait_basis basis, const struct wait_share *shares)
{
	size_t count = 0;

	while (shares[count].wait)
		count++;
	struct thread_waits *thread = thread_waits_create(basis, shares, count);

	waits_put(waits, serial, thread);
	thread_waits_release(thread);
}

#define SHARES(...) ((const struct wait_share[]){ __VA_ARGS__, { 0 } })

static void block(struct stage *stage, const struct row *thread, struct wait *wait)
{
	put(&stage->snapshot->waits, thread->task.serial, BASIS_UNMOVED, SHARES({ wait, 1, 0 }));
}

/* The thread's parts, as in "running 100, ~lock 900", in milliseconds. */
static void assert_parts(const struct stage *stage, const struct row *thread, const char *expected)
{
	struct wall_time time;
	char text[256] = "";

	wall_time_of_thread(stage->snapshot, stage->process, thread, &time);
	for (const struct wall_part *part = time.parts; part < time.parts + time.count; part++)
		snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s%s %.0f", *text ? ", " : "",
		         part->is_estimate ? "~" : "",
		         part->wait == wait_unread ? "unread" : wait_kind_names[part->wait->kind],
		         part->ns / NS_PER_MS);
	assert_string_equal(text, expected);
}

static void readings_divide_only_the_blocked_time(void **state)
{
	struct stage *stage = *state;
	struct wait *lock = make(stage, (struct wait){ .kind = WAIT_LOCK });
	struct wait *disk = make(stage, (struct wait){ .kind = WAIT_DISK });
	struct row *thread = add_thread(stage, "worker", 100, 100);

	assert_parts(stage, thread, "running 100, cpu 100, ~unread 800");
	put(&stage->snapshot->waits, thread->task.serial, BASIS_SAMPLED,
	    SHARES({ lock, 0.75F, 3 }, { disk, 0.25F, 1 }));
	assert_parts(stage, thread, "running 100, cpu 100, ~lock 600, ~disk 200");
	put(&stage->snapshot->waits, thread->task.serial, BASIS_TIMED, SHARES({ lock, 0.75F, 0 }, { disk, 0.25F, 0 }));
	assert_parts(stage, thread, "running 100, cpu 100, lock 600, disk 200");
}

static void only_a_thread_that_has_not_run_is_known_to_be_where_it_was(void **state)
{
	struct stage *stage = *state;
	struct wait *lock = make(stage, (struct wait){ .kind = WAIT_LOCK });
	struct row *still = add_thread(stage, "still", 0, 0);
	struct row *woken = add_thread(stage, "woken", 1, 0);

	block(stage, still, lock);
	block(stage, woken, lock);
	assert_parts(stage, still, "lock 1000");
	assert_parts(stage, woken, "running 1, ~lock 999");
}

static void a_quota_and_the_hypervisor_take_their_parts(void **state)
{
	struct stage *stage = *state;
	const char *path = stage->process->process->cgroup = shared_text_create("/batch");
	struct row *thread = add_thread(stage, "hasher", 300, 600);

	stage->snapshot->cgroups.is_known = true;
	cgroup_limits_put(&stage->snapshot->cgroups, &(struct cgroup_limit){ path, path, 0.3, .throttled_share = 0.5 });
	assert_parts(stage, thread, "running 300, ~throttled 500, ~cpu 100, ~unread 100");
	stage->snapshot->machine.busy_share = 0.5;
	stage->snapshot->machine.cpu_shares[CPU_STEAL] = 0.1;
	assert_parts(stage, thread, "running 300, ~throttled 500, ~cpu 60, ~cpu 100, ~unread 40");
}

static void idle_threads_do_not_outweigh_a_process_s_other_waits(void **state)
{
	struct stage *stage = *state;
	struct wait *idle = make(stage, (struct wait){ .kind = WAIT_CONDITION, .is_idle = true });

	for (int i = 0; i < 70; i++)
		block(stage, add_thread(stage, "worker", 0, 0), idle);
	struct main_wait main_wait = wall_time_main_wait(stage->snapshot, stage->process, stage->process);

	assert_true(main_wait.is_known && main_wait.is_idle && main_wait.kind == WAIT_CONDITION);
	block(stage, add_thread(stage, "hasher", 200, 0), idle);
	assert_int_equal(wall_time_main_wait(stage->snapshot, stage->process, stage->process).kind, WAIT_RUNNING);
	block(stage, add_thread(stage, "poster", 0, 0), make(stage, (struct wait){ .kind = WAIT_LOCK }));
	assert_int_equal(wall_time_main_wait(stage->snapshot, stage->process, stage->process).kind, WAIT_LOCK);
	assert_false(wall_time_main_wait(stage->snapshot, stage->process, add_thread(stage, "unread", 0, 0)).is_known);
}

/* The main wait of a group that has all the stage's processes. */
static struct main_wait main_wait_of_group(struct stage *stage)
{
	struct row group = { .task.kind = ROW_GROUP,
		             .process = &(struct process_info){ .rows = stage->snapshot->processes } };

	group.figures = stage->process->figures;
	return wall_time_main_wait(stage->snapshot, &group, &group);
}

static void add_blocked_process(struct stage *stage, struct wait *wait, float share)
{
	uint64_t serial = 1000 + 2 * stage->snapshot->processes.count;
	struct figure figures[SLOT_FIRST_EVENT] = { { .interval = count_exact(0, 1) },
		                                    { .interval = count_exact(0, 1) } };
	struct row *process = row_create(&(struct task){ serial, .kind = ROW_PROCESS }, figures, SLOT_FIRST_EVENT);

	process->process = row_copy_process_info(&(struct process_info){ .threads = 1 });
	vector_push(&process->process->rows,
	            row_create(&(struct task){ serial + 1, .kind = ROW_THREAD }, figures, SLOT_FIRST_EVENT));
	vector_push(&stage->snapshot->processes, process);
	put(&stage->snapshot->waits, serial + 1, BASIS_SAMPLED, SHARES({ wait, share, 50 }));
}

static void idle_shells_do_not_speak_for_their_group(void **state)
{
	struct stage *stage = *state;

	for (int i = 0; i < 5; i++)
		add_blocked_process(stage, make(stage, (struct wait){ .kind = i < 2 ? WAIT_CHILD : WAIT_POLL, i >= 2 }),
		                    1);
	assert_int_equal(main_wait_of_group(stage).kind, WAIT_POLL);
	add_blocked_process(stage, make(stage, (struct wait){ .kind = WAIT_LOCK }), 0.7F);
	assert_int_equal(main_wait_of_group(stage).kind, WAIT_LOCK);
}

static void a_wait_that_wins_by_a_glance_is_an_estimate(void **state)
{
	struct stage *stage = *state;
	struct wait *idle = make(stage, (struct wait){ .kind = WAIT_SLEEP, .is_idle = true });
	uint64_t serial = add_thread(stage, "worker", 20, 150)->task.serial;

	block(stage, add_thread(stage, "main", 0, 0), idle);
	assert_false(wall_time_main_wait(stage->snapshot, stage->process, stage->process).is_known);
	for (uint32_t readings = 1; readings <= 100; readings *= 100) {
		put(&stage->snapshot->waits, serial, BASIS_SAMPLED, SHARES({ idle, 1, readings }));
		struct main_wait wait = wall_time_main_wait(stage->snapshot, stage->process, stage->process);

		assert_int_equal(wait.kind, WAIT_CPU);
		assert_int_equal(wait.is_estimate, readings == 1);
	}
}

static void glanced_threads_share_their_rows_and_a_wait_for_a_child_comes_after_them(void **state)
{
	struct stage *stage = *state;
	struct wait *lock = make(stage, (struct wait){ .kind = WAIT_LOCK });
	struct wait *idle = make(stage, (struct wait){ .kind = WAIT_SLEEP, .is_idle = true });
	struct wait_sums sums = { 0 };
	struct wait_list list;

	for (int i = 0; i < 4; i++)
		block(stage, add_thread(stage, "bash", 0, 0), make(stage, (struct wait){ .kind = WAIT_CHILD }));
	for (int i = 0; i < 3; i++)
		put(&stage->snapshot->waits, add_thread(stage, "worker", 0, 0)->task.serial, BASIS_SAMPLED,
		    SHARES({ lock, i ? 0.25F : 1, 1 }, { idle, i ? 0.75F : 0, 3 }));
	wait_sums_add(&sums, stage->snapshot, &(struct task){ 0 });
	wait_list_build(&list, &sums, &(struct wait_query){ .folds = true, .hides_idle = true });
	assert_int_equal(list.rows.items[1].wait->kind, WAIT_CHILD);
	for (size_t i = 0; i < 3; i += 2) {
		assert_int_equal(list.rows.items[i].threads, 3);
		assert_count(wait_list_percent(&list.rows.items[i]), VALUE_ESTIMATED, 50);
	}
	wait_list_free(&list);
	wait_sums_free(&sums);
}

static void the_two_sides_of_a_deadlock_are_different_waits(void **state)
{
	struct stage *stage = *state;
	struct wait *left =
		lock_held_by(stage, "right_lock", "right", 9, lock_held_by(stage, "left_lock", "left", 8, NULL));
	struct wait *right =
		lock_held_by(stage, "left_lock", "left", 8, lock_held_by(stage, "right_lock", "right", 9, NULL));

	assert_true(left->hash != right->hash);
}

static void note_change(void *context, uint64_t serial, const struct thread_waits *thread)
{
	snprintf((char *)context + strlen(context), 16, "%c%d", thread ? '+' : '-', (int)serial);
}

static void a_change_leaves_earlier_snapshots_alone(void **state)
{
	struct stage *stage = *state;
	struct wait *lock = make(stage, (struct wait){ .kind = WAIT_LOCK });
	struct wait *idle = make(stage, (struct wait){ .kind = WAIT_POLL, .is_idle = true });
	struct waits **waits = &stage->snapshot->waits;
	char changes[128] = "";

	put(waits, 500, BASIS_UNMOVED, SHARES({ lock, 1, 0 }));
	put(waits, 5, BASIS_UNMOVED, SHARES({ idle, 1, 0 }));
	put(waits, 70, BASIS_UNMOVED, SHARES({ lock, 1, 0 }));
	struct waits *earlier = waits_retain(*waits);

	put(waits, 5, BASIS_UNMOVED, SHARES({ idle, 1, 0 }));
	assert_ptr_equal(*waits, earlier);
	put(waits, 5, BASIS_UNMOVED, SHARES({ lock, 1, 0 }));
	waits_put(waits, 70, NULL);
	waits_each_change(earlier, *waits, note_change, changes);
	assert_string_equal(changes, "+5-70");
	assert_ptr_equal(waits_find(earlier, 5)->shares->wait, idle);
	assert_int_equal(waits_next_busy(earlier, 0), 70);
	assert_int_equal(waits_next_busy(*waits, 5), 500);
	assert_int_equal(waits_next_busy(*waits, 500), 0);
	waits_join(waits, earlier, 0.25);
	assert_int_equal(waits_find(*waits, 5)->basis, BASIS_SAMPLED);
	assert_float_equal(waits_find(*waits, 5)->shares[0].share, 0.25F, 0.001F);
	assert_int_equal(waits_find(*waits, 500)->basis, BASIS_UNMOVED);
	waits_release(earlier);
}

static void weights_keep_the_kinds_of_more_waits_than_they_have_room_for(void **state)
{
	struct stage *stage = *state;
	struct wait_weights weights = { 0 };
	double network = 0;
	char address[32];

	for (int port = 0; port < 300; port++) {
		snprintf(address, sizeof address, "10.0.0.1:%d", port);
		wait_weights_add(
			&weights,
			make(stage, (struct wait){ .kind = port % 3 ? WAIT_NETWORK : WAIT_DISK, .object = address }),
			1);
	}
	struct thread_waits *waits = wait_weights_finish(&weights, BASIS_SAMPLED, NULL);

	assert_in_range(waits->count, 2, MAX_THREAD_WAITS);
	for (size_t i = 0; i < waits->count; i++)
		network += waits->shares[i].wait->kind == WAIT_NETWORK ? waits->shares[i].share : 0;
	assert_float_equal((float)network, 2.0F / 3, 0.001F);
	thread_waits_release(waits);
	wait_weights_free(&weights);
}

static void like_threads_fold_and_only_a_weighty_culprit_is_named(void **state)
{
	struct stage *stage = *state;
	struct wait *by_exporter = lock_held_by(stage, "ledger", "exporter", 50, NULL);
	struct wait *by_nobody = make(stage, (struct wait){ .kind = WAIT_LOCK, .object = "ledger" });
	struct waits **waits = &stage->snapshot->waits;
	struct wait_sums sums = { 0 };
	struct wait_list list;

	block(stage, add_thread(stage, "poster-1", 0, 0), by_exporter);
	put(waits, add_thread(stage, "poster-22", 0, 0)->task.serial, BASIS_SAMPLED,
	    SHARES({ by_exporter, 0.6F, 6 }, { lock_held_by(stage, "ledger", "poster-1", 7, NULL), 0.4F, 4 }));
	put(waits, add_thread(stage, "auditor", 0, 0)->task.serial, BASIS_SAMPLED,
	    SHARES({ by_exporter, 0.1F, 1 }, { by_nobody, 0.9F, 9 }));
	block(stage, add_thread(stage, "idler", 0, 0),
	      make(stage, (struct wait){ .kind = WAIT_POLL, .is_idle = true }));
	add_thread(stage, "unread", 0, 0);
	wait_sums_add(&sums, stage->snapshot, &(struct task){ 0 });
	wait_list_build(&list, &sums, &(struct wait_query){ .folds = true, .hides_idle = true });
	assert_int_equal(list.rows.count, 2);
	assert_true(list.idle_threads == 1 && list.unread_threads == 1);
	assert_true(list.rows.items[0].threads == 2 && list.rows.items[0].has_many_names);
	assert_count(wait_list_percent(&list.rows.items[0]), VALUE_ESTIMATED, 100);
	assert_int_equal(list.rows.items[0].culprit->tid, 50);
	assert_float_equal((float)list.rows.items[0].culprit_share, 0.8F, 0.001F);
	assert_null(list.rows.items[1].culprit);
	wait_list_free(&list);
	wait_list_build(&list, &sums, &(struct wait_query){ .folds = false });
	assert_int_equal(list.rows.count, 5);
	wait_list_free(&list);
	wait_sums_free(&sums);
}

/* The stage's interval as a profile of wall time, in which the first thread has this many samples of 1 ms. */
static struct profile *wall_profile(struct stage *stage, size_t samples, struct wall_bounds bounds)
{
	struct dso_cache dso_cache = dso_cache_create();
	struct profile_builder *builder = profile_builder_open(
		&(struct sampling){ 1, .event.is_clock = true, .frequency = 1000, .wall = true, .polls_waits = true },
		&dso_cache, &(struct kallsyms){ 0 });
	struct call_tree *tree = &builder->tree;
	uint32_t frame = symbolizer_named_frame(&builder->symbolizer, "compute", "server");
	uint32_t thread = call_tree_add_symbol(tree, SYMBOL_THREAD, "poster", 0);
	uint32_t stack = call_tree_stack(tree, &frame, 1, 0, (struct stack){ .thread = thread });

	tree->profile->symbols.items[thread].pid = tree->profile->symbols.items[thread].tid = 7;
	for (size_t i = 0; i < samples; i++)
		wall_weights_hold_sample(&builder->wall, &(struct thread_entry){ .pid = 7, .tid = 7 }, stack,
		                         NS_PER_MS);
	wall_weights_add_interval(&builder->wall, snapshot_retain(stage->snapshot), bounds);
	struct profile *profile = profile_builder_publish(builder, &(struct sampling_status){ .end_ns = 1 });

	profile_builder_close(builder);
	dso_cache_free(&dso_cache);
	return profile;
}

/* Releases the profile, after checking its own weights in milliseconds, and that it has no others. */
static void check_own_ms(struct profile *profile, double compute, double unsampled, double for_cpu, double post_entry)
{
	static const char *const names[] = { "compute", "[running, not sampled]", "[waiting for a CPU]", "post_entry" };
	const double expected[] = { compute, unsampled, for_cpu, post_entry };
	struct hotspots list = { 0 };

	hotspots_build(&list, profile, &(struct profile_query){ 0 });
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		double ns = 0;

		for (size_t k = 0; k < list.rows.count; k++)
			ns += strcmp(list.rows.items[k].symbol->name, names[i]) == 0 ? list.rows.items[k].own.total : 0;
		assert_float_equal((float)(ns / NS_PER_MS), (float)expected[i], 0.01F);
	}
	assert_float_equal((float)(list.sum.total / NS_PER_MS), (float)(compute + unsampled + for_cpu + post_entry),
	                   0.01F);
	hotspots_free(&list);
	profile_release(profile);
}

/* A thread that has run for 300 ms, waited for a CPU for 100 ms, and for a lock in post_entry() for the rest. */
static void stage_poster(struct stage *stage)
{
	const char *texts[] = { shared_text_create("pthread_mutex_lock"), shared_text_create("libc.so.6"),
		                shared_text_create("post_entry"), shared_text_create("server") };
	struct wait_stack *stack = wait_stack_create(
		(struct wait_frame[]){ { texts[0], .module = texts[1] }, { texts[2], .module = texts[3] } }, 2, 1);
	struct wait *lock = make(stage, (struct wait){ .kind = WAIT_LOCK, .object = "ledger_lock", .stack = stack });
	struct thread_waits *waits = thread_waits_create(BASIS_SAMPLED, &(struct wait_share){ lock, 1, 50 }, 1);

	waits_put(&stage->snapshot->waits, add_thread(stage, "poster", 300, 100)->task.serial, waits);
	thread_waits_release(waits);
	wait_stack_release(stack);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		shared_text_release(texts[i]);
}

static void a_profile_has_a_thread_s_wall_time_however_many_samples_came(void **state)
{
	stage_poster(*state);
	check_own_ms(wall_profile(*state, 200, (struct wall_bounds){ 0 }), 200, 100, 100, 600);
	check_own_ms(wall_profile(*state, 450, (struct wall_bounds){ 0 }), 300, 0, 100, 600);
	check_own_ms(wall_profile(*state, 0, (struct wall_bounds){ 0 }), 0, 300, 100, 600);
}

static void a_profile_leaves_out_the_time_before_its_start_and_pfmtop_itself(void **state)
{
	struct wall_bounds midway = { .start_ns = 1500 * NS_PER_MS };

	stage_poster(*state);
	check_own_ms(wall_profile(*state, 150, midway), 150, 0, 50, 300);
	midway.is_of_command = true;
	check_own_ms(wall_profile(*state, 300, midway), 300, 0, 100, 100);
	check_own_ms(wall_profile(*state, 0, (struct wall_bounds){ .own_pid = 7 }), 0, 0, 0, 0);
}

static void add_run_sample(void *sum, pid_t tid, const struct run_sample *sample)
{
	*(double *)sum += sample->weight;
}

static void only_the_samples_of_a_wall_profile_say_where_a_thread_runs(void **state)
{
	struct profile_history history = { 0 };
	double ns = 0;

	stage_poster(*state);
	struct profile *profile = wall_profile(*state, 200, (struct wall_bounds){ 0 });

	profile_history_add(&history, profile);
	run_samples_visit(&history, profile_history_range(&history, 0, UINT64_MAX), add_run_sample, &ns);
	assert_float_equal((float)(ns / NS_PER_MS), 200, 0.01F);
	profile_history_clear(&history);
	profile_release(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(readings_divide_only_the_blocked_time, set_up, tear_down),
		cmocka_unit_test_setup_teardown(only_a_thread_that_has_not_run_is_known_to_be_where_it_was, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(a_quota_and_the_hypervisor_take_their_parts, set_up, tear_down),
		cmocka_unit_test_setup_teardown(idle_threads_do_not_outweigh_a_process_s_other_waits, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(idle_shells_do_not_speak_for_their_group, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_wait_that_wins_by_a_glance_is_an_estimate, set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			glanced_threads_share_their_rows_and_a_wait_for_a_child_comes_after_them, set_up, tear_down),
		cmocka_unit_test_setup_teardown(the_two_sides_of_a_deadlock_are_different_waits, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_change_leaves_earlier_snapshots_alone, set_up, tear_down),
		cmocka_unit_test_setup_teardown(weights_keep_the_kinds_of_more_waits_than_they_have_room_for, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(like_threads_fold_and_only_a_weighty_culprit_is_named, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(a_profile_has_a_thread_s_wall_time_however_many_samples_came, set_up,
		                                tear_down),
		cmocka_unit_test_setup_teardown(a_profile_leaves_out_the_time_before_its_start_and_pfmtop_itself,
		                                set_up, tear_down),
		cmocka_unit_test_setup_teardown(only_the_samples_of_a_wall_profile_say_where_a_thread_runs, set_up,
		                                tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
