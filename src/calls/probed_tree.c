#include "src/calls/probed_tree.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/calls/overhead_meter.h"

enum {
	MAX_PERF_EVENTS = 100000 /* Each takes over a kilobyte of the kernel's memory. */
};

/* The process table may never see the thread, so it has a task of its own. */
struct tree_thread {
	struct probed_thread thread;
	struct task task;
};

static struct tree_thread *add_thread(struct probed_tree *tree, pid_t pid, pid_t tid, const char *name)
{
	struct tree_thread *added = alloc_zeroed(1, sizeof *added);
	struct probed_thread *known = id_map_find(tree->known_threads, tid);

	added->task = (struct task){ .kind = ROW_THREAD, .pid = pid, .tid = tid };
	text_copy_clean(added->task.name, sizeof added->task.name, name ? name : known ? known->task->name : "");
	added->thread = (struct probed_thread){ &added->task, &tree->process, .method = PROBE_BREAKPOINT,
		                                .trail.account = tree->process.stats->copies };
	vector_push(&tree->process.threads, added);
	id_map_put(&tree->threads, tid, added);
	tree->process.stats->threads += !known;
	tree->process.stats->threads_probed += !known || !known->was_probed;
	if (known) {
		known->was_probed = true;
		known->process->placement.began_unprobed = false;
	}
	return added;
}

/* A thread that lives on outside the tree goes on with the same statistics. */
static void hand_over(struct probed_tree *tree, struct probed_thread *thread)
{
	struct probed_thread *known = id_map_find(tree->known_threads, thread->task->tid);

	if (!known || known->task->pid != thread->task->pid)
		return;
	overhead_meter_charge(thread, tree->windows->opener->overhead);
	known->meter.time.hits += thread->meter.time.hits;
	known->meter.time.probed_ns += thread->meter.time.probed_ns;
	known->meter.time.cost_ns += thread->meter.time.cost_ns;
	thread->meter.time = (struct probed_time){ 0 };
	probed_process_note_name(thread);
	for (size_t i = 0; i < FUNCTION_LIMIT; i++) {
		if (!known->stats[i]) {
			known->stats[i] = thread->stats[i];
			thread->stats[i] = NULL;
		}
	}
}

static void remove_thread(struct probed_tree *tree, struct probed_thread *thread, bool abandons, bool lives_on)
{
	if (!thread)
		return;
	probed_process_end_calls(thread, abandons);
	if (lives_on)
		hand_over(tree, thread);
	probe_windows_end_thread(tree->windows, thread);
	id_map_remove(&tree->threads, thread->task->tid, thread);
	probed_process_remove_thread(thread);
}

static void set_departed(struct probed_tree *tree, pid_t pid, bool has_departed)
{
	if (has_departed)
		id_map_put(&tree->departed, pid, tree);
	else
		id_map_remove(&tree->departed, pid, tree);
}

static void take_exec(struct probed_tree *tree, pid_t pid)
{
	for (size_t i = tree->process.threads.count; i-- > 0;) {
		struct probed_thread *thread = tree->process.threads.items[i];

		if (thread->task->pid == pid)
			remove_thread(tree, thread, true, thread->task->tid == pid);
	}
	set_departed(tree, pid, true);
	id_list_push(&tree->new_execs, pid);
}

static void take_event(struct probed_tree *tree, struct inherited_event *event)
{
	struct tree_thread *subject = id_map_find(&tree->threads, event->tid);
	const struct tree_thread *parent = NULL;

	switch (event->kind) {
	case INHERITED_USAGE:
		if (subject)
			subject->thread.meter.usage = event->usage;
		if (subject && event->blocked.begin_ns)
			probed_process_take_span(&subject->thread, off_cpu_clock_convert(event->blocked));
		break;
	case INHERITED_HIT:
		if (!subject) /* The record of its fork was lost. */
			subject = add_thread(tree, event->pid, event->tid, NULL);
		subject->thread.meter.usage = event->usage;
		probed_process_take_hit(&subject->thread, &event->hit, event->missed);
		break;
	case INHERITED_FORK:
		remove_thread(tree, (struct probed_thread *)subject, true, false);
		parent = id_map_find(&tree->threads, event->parent_tid);
		if (parent)
			overhead_meter_add_cost(&add_thread(tree, event->pid, event->tid, parent->task.name)->thread,
			                        PROBE_INHERITED_EVENT_NS *
			                                (double)inherited_probes_event_count(tree->probes));
		if (event->tid == event->pid)
			set_departed(tree, event->pid, !parent);
		break;
	case INHERITED_COMM:
		if (subject)
			text_copy_clean(subject->task.name, sizeof subject->task.name, event->name);
		break;
	case INHERITED_EXEC:
		take_exec(tree, event->pid);
		break;
	case INHERITED_EXIT:
		if (subject)
			tree->exited[tree->exit_count++ % REMEMBERED_EXITS] = event->tid;
		remove_thread(tree, (struct probed_thread *)subject, true, false);
		set_departed(tree, event->tid, false);
		break;
	}
}

/* Gives the threads' trails the copies of their stacks up to a time. */
static void follow_copies(struct probed_tree *tree, uint64_t until_ns)
{
	for (struct perf_record *record; (record = stack_copy_dequeue(&tree->copies, until_ns));) {
		struct probed_thread *thread = id_map_find(&tree->threads, record->tid);

		if (thread)
			probed_process_take_copy(thread, record);
		else
			free(record);
	}
}

void probed_tree_drain(struct probed_tree *tree)
{
	const struct probed_process *process = &tree->process;
	uint64_t now_ns = clock_now();
	struct vector copies = { 0 };
	struct inherited_event event;

	inherited_probes_begin_reading(tree->probes);
	inherited_probes_drain_stacks(tree->probes, &copies);
	stack_copy_enqueue(&tree->copies, &copies, process->sites.code, process->stats->request->takes_arguments);
	while (inherited_probes_next_event(tree->probes, &event)) {
		follow_copies(tree, event.hit.amounts[AMOUNT_WALL]);
		take_event(tree, &event);
	}
	follow_copies(tree, now_ns);
}

struct probed_tree *probed_tree_open(struct probe_windows *windows, const struct probed_process *root,
                                     const struct id_map *known_threads)
{
	struct probe_opener *opener = windows->opener;
	struct probed_thread *first = root->threads.items[0];
	struct probe_group_setup setup = {
		opener->context,   opener->request,
		PROBE_BREAKPOINT,  root->sites.sites,
		root->sites.count, root->pid,
		first->task->tid,  .buffer_bytes = locked_memory_left(opener->locked_memory) / 4 * 3
	};

	setup.stack_buffer_bytes = probe_opener_samples(opener, PROBE_BREAKPOINT) ? setup.buffer_bytes / 3 : 0;
	struct inherited_probes *probes =
		probe_opener_may_use_breakpoints(opener) ? inherited_probes_open(&setup) : NULL;

	if (!probes)
		return NULL;
	struct probed_tree *tree = alloc_zeroed(1, sizeof *tree);

	tree->process =
		(struct probed_process){ root->pid,       root->stats,         .method = PROBE_BREAKPOINT,
		                         .is_tree = true, .inherited = probes, .window.last_review_ns = clock_now() };
	site_search_copy_sites(&tree->process.sites, &root->sites);
	inherited_probes_set_sampling(probes, true);
	tree->windows = windows;
	tree->known_threads = known_threads;
	tree->probes = probes;
	tree->exec_id = probe_group_exec_id(first->task->tid);
	opener->locked_memory->for_samples += inherited_probes_locked_bytes(probes);
	/* Edge-triggered, because a ring whose threads have all gone hangs up for ever. */
	for (size_t cpu = 0; inherited_probes_fd(probes, cpu) >= 0; cpu++)
		epoll_ctl(opener->epoll_fd, EPOLL_CTL_ADD, inherited_probes_fd(probes, cpu),
		          &(struct epoll_event){ .events = EPOLLIN | EPOLLET, .data.u64 = opener->epoll_tag });
	/* The thread may have had probes of its own before an exec, and keeps one total. */
	memcpy(add_thread(tree, root->pid, first->task->tid, NULL)->thread.stats, first->stats, sizeof first->stats);
	memset(first->stats, 0, sizeof first->stats);
	return tree;
}

void probed_tree_close(struct probed_tree *tree, bool abandons)
{
	struct probed_process *process = &tree->process;
	uint64_t missed[SITE_LIMIT];

	inherited_probes_stop(tree->probes);
	probed_tree_drain(tree);
	inherited_probes_read_missed(tree->probes, missed);
	abandons |= probed_process_count_unowned_hits(process, missed);
	while (process->threads.count)
		remove_thread(tree, process->threads.items[process->threads.count - 1], abandons, true);
	probe_windows_end_process(tree->windows, process);
	tree->windows->opener->locked_memory->for_samples -= inherited_probes_locked_bytes(tree->probes);
	inherited_probes_close(tree->probes);
	probed_process_free(process);
	stack_copy_clear_queue(&tree->copies);
	id_map_clear(&tree->departed);
	id_list_free(&tree->new_execs);
	free(tree);
}

bool probed_tree_covers(const struct probed_tree *tree, pid_t pid, pid_t tid)
{
	uint64_t exec_id = probe_group_exec_id(tid);

	/* An exec's record can be lost or yet to come, and without address randomization an exec can keep the id. */
	return !id_map_find(&tree->departed, pid) &&
	       (exec_id ? exec_id == tree->exec_id : probed_tree_has_thread(tree, tid));
}

bool probed_tree_has_thread(const struct probed_tree *tree, pid_t tid)
{
	for (size_t i = 0; i < REMEMBERED_EXITS; i++)
		if (tree->exited[i] == tid)
			return true;
	return id_map_find(&tree->threads, tid);
}

bool probed_tree_is_too_large(const struct probed_tree *tree)
{
	return tree->process.threads.count * inherited_probes_event_count(tree->probes) > MAX_PERF_EVENTS;
}
