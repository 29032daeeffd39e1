#include "src/waits/culprits.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/shared_text.h"
#include "src/os/procfs.h"

enum {
	MAX_KEPT_OPEN = 32 /* The suspects whose files stay open. */
};

static const uint64_t lifetime_ns = NS_PER_SECOND;
/* All the waiters of one lock are read in a row, and one reading of its holder serves them. */
static const uint64_t fresh_ns = 300 * NS_PER_US;

/* The first members of glibc's pthread_mutex_t, on every 64-bit architecture. */
struct mutex {
	uint32_t lock, count;
	pid_t owner;
	uint32_t users;
};

/* A thread that has been named as a culprit. */
struct suspect {
	struct thread_poll poll;
	const char *name; /* A retained shared text. */
	enum poll_result result;
	uint64_t read_ns;
};

/* How a process numbers its threads and children, if it is in a PID namespace below ours. */
struct inner_ids {
	pid_t pid;
	size_t depth; /* 0 if it is in ours. */
	struct id_map suspects; /* By their ids in that namespace. */
};

/* The threads that the chain has passed so far. */
struct chain {
	struct thread_poll *members[MAX_CULPRIT_CHAIN];
	size_t length;
	size_t cycle_start; /* The first member that is in a deadlock; MAX_CULPRIT_CHAIN if none is. */
};

void culprits_close(struct culprits *culprits)
{
	ID_MAP_EACH (struct suspect, suspect, &culprits->threads) {
		id_map_remove(&culprits->threads, suspect->poll.tid, suspect);
		thread_poll_reset(&suspect->poll);
		shared_text_release(suspect->name);
		free(suspect);
	}
	ID_MAP_EACH (struct inner_ids, ids, &culprits->namespaces) {
		id_map_remove(&culprits->namespaces, ids->pid, ids);
		id_map_clear(&ids->suspects);
		free(ids);
	}
}

void culprits_trim(struct culprits *culprits)
{
	if (clock_now() - culprits->cleared_ns < lifetime_ns)
		return;
	culprits_close(culprits);
	culprits->cleared_ns = clock_now();
}

/* The thread with this id in our PID namespace; NULL if there is none. */
static struct suspect *find_suspect(struct culprits *culprits, pid_t tid)
{
	struct suspect *suspect = id_map_find(&culprits->threads, tid);
	char name[TASK_NAME_SIZE];
	pid_t pid = 0;
	pid_t parent = 0;

	if (suspect || tid <= 0 || !procfs_lineage(tid, &pid, &parent) || !procfs_read_name(tid, name, sizeof name))
		return suspect;
	suspect = alloc_zeroed(1, sizeof *suspect);
	suspect->poll =
		(struct thread_poll){ pid, tid, .keeps_files = id_map_count(&culprits->threads) < MAX_KEPT_OPEN };
	suspect->name = shared_text_create(name);
	id_map_put(&culprits->threads, tid, suspect);
	return suspect;
}

static struct inner_ids *ids_of(struct culprits *culprits, const struct thread_poll *waiter)
{
	struct inner_ids *ids = id_map_find(&culprits->namespaces, waiter->pid);

	if (!ids) {
		ids = alloc_copy(&(struct inner_ids){ waiter->pid, .depth = procfs_namespace_depth(waiter->tid) },
		                 sizeof *ids);
		id_map_put(&culprits->namespaces, waiter->pid, ids);
	}
	return ids;
}

/* Finds a task by the id that the waiter knows it by, among those that `list` gives. */
static struct suspect *find_by_inner_id(struct culprits *culprits, const struct thread_poll *waiter, pid_t id,
                                        bool (*list)(pid_t pid, struct id_list *ids))
{
	struct inner_ids *ids = ids_of(culprits, waiter);
	struct suspect *suspect = ids->depth ? id_map_find(&ids->suspects, id) : find_suspect(culprits, id);
	struct id_list candidates = { 0 };
	uint64_t mark = 0;

	if (suspect || !ids->depth || !allowance_begin(&culprits->maker->endpoints.allowance, &mark))
		return suspect;
	list(waiter->pid, &candidates);
	for (size_t i = 0; !suspect && i < candidates.count; i++)
		if (procfs_inner_id(candidates.ids[i], ids->depth) == id)
			suspect = find_suspect(culprits, candidates.ids[i]);
	if (suspect)
		id_map_put(&ids->suspects, id, suspect);
	id_list_free(&candidates);
	allowance_end(&culprits->maker->endpoints.allowance, mark);
	return suspect;
}

/* The id of the lock's owner as the waiter knows it; 0 if the lock is free, or is no mutex after all. */
static pid_t read_owner(struct culprits *culprits, const struct thread_poll *waiter)
{
	const struct lead *lead = &waiter->lead;
	struct mutex mutex = { 0 };

	if (lead->kind == LEAD_INTERPRETER_LOCK)
		return stack_reader_find_lock_holder(&culprits->maker->stacks, waiter->pid);
	if (!stack_reader_read(&culprits->maker->stacks, waiter->pid, waiter->tid, lead->address, &mutex,
	                       lead->kind == LEAD_MUTEX ? sizeof mutex : sizeof mutex.lock))
		return 0;
	if (lead->kind == LEAD_FUTEX_OWNER)
		return (pid_t)(mutex.lock & FUTEX_TID_MASK);
	return mutex.lock && (!lead->is_inferred || (mutex.users > 0 && mutex.users <= FUTEX_TID_MASK >> 14))
	               ? mutex.owner
	               : 0;
}

static struct suspect *find_thread(struct culprits *culprits, const struct thread_poll *waiter, pid_t id)
{
	struct suspect *suspect = id > 0 ? find_by_inner_id(culprits, waiter, id, procfs_list_threads) : NULL;
	bool may_be_outside = waiter->lead.is_shared && waiter->lead.kind != LEAD_THREAD && !waiter->lead.is_inferred;

	return suspect && (suspect->poll.pid == waiter->pid || may_be_outside) ? suspect : NULL;
}

static struct suspect *find_child(struct culprits *culprits, const struct thread_poll *waiter)
{
	struct id_list children = { 0 };

	if (waiter->lead.id)
		return find_by_inner_id(culprits, waiter, waiter->lead.id, procfs_list_children);
	procfs_list_children(waiter->pid, &children);
	struct suspect *only = children.count == 1 ? find_suspect(culprits, children.ids[0]) : NULL;

	id_list_free(&children);
	return only;
}

/* Fills in all of the culprit but what it is doing. Returns the suspect if the culprit is one thread. */
static struct suspect *identify(struct culprits *culprits, struct thread_poll *waiter, pid_t *owner,
                                struct culprit *culprit)
{
	const struct lead *lead = &waiter->lead;
	struct endpoints *endpoints = &culprits->maker->endpoints;
	struct other_party party = { .is_inferred = lead->is_inferred };
	struct suspect *suspect = NULL;
	enum culprit_role role = CULPRIT_HOLDER;

	if (lead->kind == LEAD_MUTEX || lead->kind == LEAD_FUTEX_OWNER || lead->kind == LEAD_INTERPRETER_LOCK) {
		suspect = find_thread(culprits, waiter, *owner = read_owner(culprits, waiter));
	} else if (lead->kind == LEAD_FILE_LOCK) {
		party = endpoints_find_holder(endpoints, waiter->pid, &lead->file);
	} else if (lead->kind == LEAD_PEER) {
		party = endpoints_find_peer(endpoints, waiter->pid, &lead->file);
		role = CULPRIT_PEER;
	} else if (waiter->is_close && lead->kind != LEAD_NONE) {
		suspect = lead->kind == LEAD_THREAD ? find_thread(culprits, waiter, lead->id)
		                                    : find_child(culprits, waiter);
		role = CULPRIT_CHILD;
	}
	suspect = party.pid ? find_suspect(culprits, party.pid) : suspect;
	if (!suspect)
		return NULL;
	/* Descriptors and children belong to a whole process, which is a thread only if it has no other. */
	bool is_thread = (!party.pid && lead->kind != LEAD_CHILD) || procfs_count_threads(suspect->poll.pid) == 1;

	*culprit = (struct culprit){ role, suspect->poll.pid, is_thread ? suspect->poll.tid : 0, suspect->name,
		                     .is_inferred = party.is_inferred };
	return is_thread ? suspect : NULL;
}

/* Whether the members from `start` on wait for each other's locks for good. */
static bool is_deadlocked(const struct chain *chain, size_t start)
{
	for (size_t i = start; i < chain->length; i++) {
		struct thread_poll *member = chain->members[i];

		if (member->wait->kind != WAIT_LOCK || member->lead.may_time_out || !thread_poll_is_unmoved(member))
			return false;
	}
	return true;
}

static struct wait *follow(struct culprits *culprits, struct thread_poll *waiter, struct chain *chain);

/* What the suspect is doing, for the caller to release; NULL if it is gone, or is in the chain already. */
static struct wait *read_suspect(struct culprits *culprits, struct suspect *suspect, struct chain *chain)
{
	bool is_close = chain->members[0]->is_close;

	for (size_t i = 0; i < chain->length; i++) {
		if (chain->members[i]->tid != suspect->poll.tid)
			continue;
		chain->cycle_start = is_deadlocked(chain, i) ? i : MAX_CULPRIT_CHAIN;
		return NULL;
	}
	if (is_close && !suspect->poll.is_close) {
		thread_poll_reset(&suspect->poll);
		suspect->poll.is_close = true;
		suspect->read_ns = 0;
	}
	if (clock_now() - suspect->read_ns > fresh_ns) {
		suspect->result = thread_poll_read(&suspect->poll, culprits->maker);
		suspect->read_ns = clock_now();
	}
	return suspect->result == POLL_BLOCKED   ? follow(culprits, &suspect->poll, chain)
	       : suspect->result == POLL_RUNNING ? wait_running
	                                         : NULL;
}

static struct wait *follow(struct culprits *culprits, struct thread_poll *waiter, struct chain *chain)
{
	struct wait model = wait_model(waiter->wait);
	size_t position = chain->length;
	pid_t owner = 0;

	if (position == MAX_CULPRIT_CHAIN)
		return wait_retain(waiter->wait);
	struct suspect *suspect = identify(culprits, waiter, &owner, &model.culprit);

	chain->members[chain->length++] = waiter;
	model.culprit.doing = suspect ? read_suspect(culprits, suspect, chain) : NULL;
	/* If the lock has changed hands meanwhile, what was read is not what the holder did while it held it. */
	if (owner && suspect && read_owner(culprits, waiter) != owner) {
		wait_release(model.culprit.doing);
		model.culprit.doing = NULL;
		chain->cycle_start = chain->cycle_start <= position ? MAX_CULPRIT_CHAIN : chain->cycle_start;
	}
	model.culprit.is_deadlock = chain->cycle_start <= position;
	/* The waiter may have woken and taken the lock itself. */
	if (!model.culprit.role || (model.culprit.tid == waiter->tid && !model.culprit.is_deadlock))
		return wait_retain(waiter->wait);
	struct wait *wait = wait_create(&model);

	wait_release(model.culprit.doing);
	return wait;
}

struct wait *culprits_follow(struct culprits *culprits, struct thread_poll *poll)
{
	return poll->lead.kind == LEAD_NONE
	               ? wait_retain(poll->wait)
	               : follow(culprits, poll, &(struct chain){ .cycle_start = MAX_CULPRIT_CHAIN });
}
