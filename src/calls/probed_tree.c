#include "src/calls/probed_tree.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"

enum {
	MOST_EVENTS = 100000 /* Each takes over a kilobyte. */
};

/* A strand with a task of its own. */
struct tree_thread {
	struct probed_thread strand;
	struct task task;
};

static struct tree_thread *add_thread(struct probed_tree *lineage, pid_t pid, pid_t tid, const char *name)
{
	struct tree_thread *thread = alloc_zeroed(1, sizeof *thread);
	struct probed_thread *known = id_map_find(lineage->known_strands, tid);
	struct call_notices *herald = lineage->windows->herald;

	thread->task = (struct task){ .kind = ROW_THREAD, .pid = pid, .tid = tid };
	text_copy_clean(thread->task.name, sizeof thread->task.name, name ? name : known ? known->task->name : "");
	thread->strand = (struct probed_thread){ &thread->task, &lineage->host, .method = PROBE_BREAKPOINT };
	vector_push(&lineage->host.strands, thread);
	id_map_put(&lineage->strands_by_id, tid, thread);
	herald->threads += !known;
	herald->threads_probed += !known || !known->was_probed;
	if (known) {
		known->was_probed = true;
		known->host->was_born_unseen = false;
	}
	return thread;
}

/* A thread that lives on with probes of its own goes on counting where it was. */
static void hand_over(struct probed_tree *lineage, struct probed_thread *strand)
{
	struct probed_thread *known = id_map_find(lineage->known_strands, strand->task->tid);

	if (!known || known->task->pid != strand->task->pid)
		return;
	struct probed_time *exposure = &known->meter.exposure;

	overhead_meter_charge(strand, &lineage->windows->prices);
	exposure->hits += strand->meter.exposure.hits;
	exposure->probed_ns += strand->meter.exposure.probed_ns;
	exposure->cost_ns += strand->meter.exposure.cost_ns;
	strand->meter.exposure = (struct probed_time){ 0 };
	for (size_t i = 0; i < FUNCTION_LIMIT; i++) {
		if (!known->tracks[i]) {
			known->tracks[i] = strand->tracks[i];
			strand->tracks[i] = NULL;
		}
	}
}

static void remove_thread(struct probed_tree *lineage, struct probed_thread *strand, bool abandons, bool lives_on)
{
	if (!strand)
		return;
	probed_process_end_calls(strand, abandons);
	probed_process_name_tracks(strand);
	if (lives_on)
		hand_over(lineage, strand);
	probe_windows_forget_thread(lineage->windows, strand);
	probed_process_close_tracks(strand);
	id_map_remove(&lineage->strands_by_id, strand->task->tid, strand);
	vector_remove(&lineage->host.strands, strand);
	free(strand);
}

static void set_stranger(struct probed_tree *lineage, pid_t pid, bool is_stranger)
{
	pid_t *entry = id_map_find(&lineage->stranger_by_id, pid);

	if (is_stranger && !entry) {
		entry = alloc_copy(&pid, sizeof pid);
		id_map_put(&lineage->stranger_by_id, pid, entry);
		vector_push(&lineage->strangers, entry);
	} else if (!is_stranger && entry) {
		id_map_remove(&lineage->stranger_by_id, pid, entry);
		vector_remove(&lineage->strangers, entry);
		free(entry);
	}
}

static void take_exec(struct probed_tree *lineage, pid_t pid)
{
	for (size_t i = lineage->host.strands.count; i-- > 0;) {
		struct probed_thread *strand = lineage->host.strands.items[i];

		if (strand->task->pid == pid)
			remove_thread(lineage, strand, true, strand->task->tid == pid);
	}
	set_stranger(lineage, pid, true);
	id_list_push(&lineage->new_programs, pid);
}

/* A thread that has had probes of its own before an exec keeps one total. */
static void take_over(struct probed_thread *strand, struct probed_thread *known)
{
	memcpy(strand->tracks, known->tracks, sizeof strand->tracks);
	memset(known->tracks, 0, sizeof known->tracks);
}

static void take_news(struct probed_tree *lineage, const struct inherited_event *news)
{
	struct tree_thread *thread = id_map_find(&lineage->strands_by_id, news->tid);
	const struct tree_thread *creator = NULL;

	switch (news->kind) {
	case INHERITED_RUN:
	case INHERITED_HIT:
		/* The record of its birth may have been lost. */
		if (!thread && news->kind == INHERITED_HIT)
			thread = add_thread(lineage, news->pid, news->tid, NULL);
		if (thread)
			thread->strand.meter.usage = news->usage;
		if (thread && news->kind == INHERITED_HIT)
			probed_process_take_hit(&thread->strand, &news->hit, news->missed);
		break;
	case INHERITED_BIRTH:
		remove_thread(lineage, (struct probed_thread *)thread, true, false);
		creator = id_map_find(&lineage->strands_by_id, news->creator);
		if (creator)
			overhead_meter_add_cost(&add_thread(lineage, news->pid, news->tid, creator->task.name)->strand,
			                        prices_of_inheriting(inherited_probes_event_count(lineage->probes)));
		if (news->tid == news->pid)
			set_stranger(lineage, news->pid, !creator);
		break;
	case INHERITED_NAME:
		if (thread)
			text_copy_clean(thread->task.name, sizeof thread->task.name, news->name);
		break;
	case INHERITED_EXEC:
		take_exec(lineage, news->pid);
		break;
	case INHERITED_EXIT:
		if (thread)
			lineage->exited[lineage->exit_count++ % REMEMBERED_EXITS] = news->tid;
		remove_thread(lineage, (struct probed_thread *)thread, true, false);
		set_stranger(lineage, news->tid, false);
		break;
	}
}

void probed_tree_drain(struct probed_tree *lineage)
{
	struct inherited_event news;

	inherited_probes_begin_reading(lineage->probes);
	while (inherited_probes_next_event(lineage->probes, &lineage->windows->arming->spare, &news))
		take_news(lineage, &news);
}

struct probed_tree *probed_tree_open(struct probe_windows *windows, const struct probed_process *founder,
                                     const struct id_map *known_strands)
{
	struct probe_opener *arming = windows->arming;
	struct probed_thread *first = founder->strands.items[0];

	if (arming->request->method == PROBE_UPROBE || arming->refusals[PROBE_BREAKPOINT])
		return NULL;
	struct inherited_probes *probes = inherited_probes_open(&(struct probe_group_setup){
		arming->request, PROBE_BREAKPOINT, founder->sites.places, founder->sites.count, first->task->tid,
		.buffer_bytes = locked_memory_left(arming->lockable) / 4 * 3 });

	if (!probes)
		return NULL;
	struct probed_tree *lineage = alloc_zeroed(1, sizeof *lineage);

	lineage->host = (struct probed_process){ founder->pid, founder->book, .method = PROBE_BREAKPOINT,
		                                 .is_inherited = true, .window.reviewed_ns = clock_now() };
	site_search_copy_sites(&lineage->host.sites, &founder->sites);
	lineage->windows = windows;
	lineage->known_strands = known_strands;
	lineage->probes = probes;
	lineage->image = probe_group_exec_id(first->task->tid);
	arming->lockable->for_samples += inherited_probes_locked_bytes(probes);
	/* Edge-triggered, because a ring whose threads have all gone hangs up for ever. */
	for (size_t cpu = 0; inherited_probes_fd(probes, cpu) >= 0; cpu++)
		epoll_ctl(arming->epoll_fd, EPOLL_CTL_ADD, inherited_probes_fd(probes, cpu),
		          &(struct epoll_event){ .events = EPOLLIN | EPOLLET, .data.u64 = arming->wake });
	take_over(&add_thread(lineage, founder->pid, first->task->tid, NULL)->strand, first);
	return lineage;
}

void probed_tree_close(struct probed_tree *lineage, bool abandons)
{
	struct probed_process *host = &lineage->host;
	uint64_t missed[SITE_LIMIT];

	inherited_probes_stop(lineage->probes);
	probed_tree_drain(lineage);
	inherited_probes_read_missed(lineage->probes, missed);
	abandons |= probed_process_count_unowned(host, missed);
	while (host->strands.count)
		remove_thread(lineage, host->strands.items[host->strands.count - 1], abandons, true);
	probe_windows_forget_process(lineage->windows, host);
	while (lineage->strangers.count)
		set_stranger(lineage, *(pid_t *)lineage->strangers.items[0], false);
	lineage->windows->arming->lockable->for_samples -= inherited_probes_locked_bytes(lineage->probes);
	inherited_probes_close(lineage->probes);
	probed_process_free(host);
	vector_free(&lineage->strangers);
	id_list_free(&lineage->new_programs);
	free(lineage);
}

bool probed_tree_covers(const struct probed_tree *lineage, pid_t pid, pid_t tid)
{
	uint64_t image = probe_group_exec_id(tid);

	/* Records can be lost, or be yet to come; but only without address randomization does exec leave the image. */
	return !id_map_find(&lineage->stranger_by_id, pid) &&
	       (image ? image == lineage->image : probed_tree_has_thread(lineage, tid));
}

bool probed_tree_has_thread(const struct probed_tree *lineage, pid_t tid)
{
	for (size_t i = 0; i < REMEMBERED_EXITS; i++)
		if (lineage->exited[i] == tid)
			return true;
	return id_map_find(&lineage->strands_by_id, tid);
}

bool probed_tree_is_too_large(const struct probed_tree *lineage)
{
	return lineage->host.strands.count * inherited_probes_event_count(lineage->probes) > MOST_EVENTS;
}
