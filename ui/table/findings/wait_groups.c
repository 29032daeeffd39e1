#include "ui/table/findings/wait_groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "ui/table/waits/wait_list.h"

/* A member has at least this part of the share that the worst thread has. */
static const double least_of_worst = 0.2;
/* A culprit is named only if it, or threads like it, account for this share of the time. */
static const double least_blame = 0.3;

/* One thread's time in one wait. */
struct group_item {
	struct group_place place;
	const struct thread_evidence *thread;
	const struct wait_sum *sum;
	const struct wait_sum *told; /* `sum`, or one that says more of the same wait. */
	double ns; /* With its part of the blocked time that was not read. */
};

/* Some items that lie side by side, with their time. */
struct item_run {
	struct group_item *items;
	size_t count;
	double ns;
	unsigned keys; /* How many others it was chosen from, and itself. */
};

uint64_t wait_groups_name_key(const char *name)
{
	char plain[TASK_NAME_SIZE];

	wait_list_plain_name(name, plain);
	return text_hash(plain) | 1;
}

static bool is_told(const struct wait_sum *sum)
{
	return sum->object || sum->wait->stack;
}

/* A glance has no object or stack, so it is taken for the thread's longest wait of its kind that was read closely. */
static const struct wait_sum *told_like(const struct thread_sums *thread, const struct wait_sum *sum)
{
	const struct wait_sum *best = sum;
	bool may_be_glance = !is_told(sum) && sum->wait->kind != WAIT_RUNNING && !sum->wait->is_idle &&
	                     !sum->wait->culprit.is_deadlock;

	for (size_t i = 0; may_be_glance && i < thread->waits.count; i++) {
		const struct wait_sum *other = &thread->waits.items[i];

		if (other->wait->kind == sum->wait->kind && other->wait != wait_for_cpu && is_told(other) &&
		    (best == sum || other->ns > best->ns))
			best = other;
	}
	return best;
}

/* Blocked time without a reading is taken to divide as the rest does, if most of it was read. */
static double unread_scale(const struct thread_sums *thread)
{
	double read_ns = 0;
	double unread_ns = 0;

	for (const struct wait_sum *sum = thread->waits.items; sum < thread->waits.items + thread->waits.count; sum++)
		if (sum->wait->kind > WAIT_THROTTLED)
			*(sum->wait == wait_unread ? &unread_ns : &read_ns) += sum->ns;
	return read_ns > unread_ns ? 1 + unread_ns / read_ns : 1;
}

static int by_key_and_thread(const void *first, const void *second)
{
	const struct group_item *a = first;
	const struct group_item *b = second;

	return a->place.key != b->place.key ? ORDER(a->place.key, b->place.key)
	       : a->thread != b->thread     ? ORDER(a->thread, b->thread)
	                                    : ORDER(a->sum, b->sum);
}

/* Moves the items that have the heaviest key to the front, and returns those. A key of 0 is never the heaviest. */
static struct item_run narrow(struct item_run run, uint64_t (*key_of)(const struct group_item *item))
{
	struct key_map positions = { 0 };
	double *sums = alloc_zeroed(run.count + 1, sizeof *sums);
	struct item_run best = { .items = run.items };
	uint64_t best_key = 0;

	for (size_t i = 0; i < run.count; i++) {
		uint64_t key = key_of(&run.items[i]);

		if (!key)
			continue;
		uint32_t position = key_map_find(&positions, key);

		position = position ? position : key_map_add(&positions, key, ++best.keys);
		sums[position] += run.items[i].ns;
		best_key = sums[position] > best.ns ? key : best_key;
		best.ns = fmax(best.ns, sums[position]);
	}
	for (size_t i = 0; best_key && i < run.count; i++) {
		struct group_item item = run.items[i];

		if (key_of(&item) == best_key) {
			run.items[i] = run.items[best.count];
			run.items[best.count++] = item;
		}
	}
	free(sums);
	key_map_free(&positions);
	return best;
}

/* Like narrow(), but keeps all the items if none has a key. */
static struct item_run prefer(struct item_run run, uint64_t (*key_of)(const struct group_item *item))
{
	struct item_run narrowed = narrow(run, key_of);

	return narrowed.count ? narrowed : run;
}

static uint64_t unqueued_key(const struct group_item *item)
{
	return !item->place.is_queued;
}

static uint64_t thread_key(const struct group_item *item)
{
	return item->thread->sums->key.row;
}

static uint64_t stack_key(const struct group_item *item)
{
	return item->told->wait->stack ? item->told->wait->stack->hash : 0;
}

static uint64_t object_key(const struct group_item *item)
{
	return item->told->object ? text_hash(item->told->object) : 0;
}

static uint64_t wait_key(const struct group_item *item)
{
	return item->told->wait->hash;
}

/* A wait for a CPU whose rival is not known is not put down to any. */
static const struct culprit *culprit_of(const struct group_item *item)
{
	return &(item->sum->wait->kind == WAIT_CPU ? item->sum : item->told)->wait->culprit;
}

static uint64_t like_culprits_key(const struct group_item *item)
{
	return culprit_of(item)->role ? wait_groups_name_key(culprit_of(item)->name) : 0;
}

static uint64_t culprit_key(const struct group_item *item)
{
	return key_map_pair((uint32_t)culprit_of(item)->pid, (uint32_t)culprit_of(item)->tid);
}

static uint64_t doing_key(const struct group_item *item)
{
	return culprit_of(item)->doing ? 1 + (uint64_t)culprit_of(item)->doing->kind : 0;
}

static void find_culprit(struct wait_group *group, struct item_run run)
{
	struct item_run blamed = narrow(run, like_culprits_key);

	if (!blamed.count || blamed.ns < least_blame * run.ns)
		return;
	struct item_run doing = prefer(blamed, doing_key);
	struct item_run one = prefer(doing, culprit_key);

	group->culprit = culprit_of(prefer(one, wait_key).items);
	group->culprit_share = blamed.ns / run.ns;
	group->doing_share = doing.ns / blamed.ns;
	group->culprit_threads = narrow(blamed, culprit_key).keys;
}

/* The items of the thread that `begin` belongs to, among items in the order of their threads. */
static struct item_run thread_run(struct group_item *begin, const struct group_item *end)
{
	struct item_run run = { .items = begin };

	for (; begin + run.count < end && begin[run.count].thread == begin->thread; run.count++)
		run.ns += begin[run.count].ns;
	return run;
}

static double share_of_run(const struct evidence *evidence, struct item_run run)
{
	return run.ns / fmax(evidence_thread_ns(evidence, run.items->thread), evidence_ns(evidence));
}

static void add_member(struct wait_group *group, const struct evidence *evidence, struct item_run run)
{
	const struct thread_evidence *thread = run.items->thread;
	bool is_queued = true;

	vector_push(&group->members, (void *)thread);
	group->ns += run.ns;
	group->variance += thread->variance;
	group->wall_ns += evidence_thread_ns(evidence, thread);
	group->cpu_wait_ns += evidence_kind_ns(thread, WAIT_CPU) + evidence_kind_ns(thread, WAIT_THROTTLED);
	for (size_t i = 0; i < run.count; i++) {
		is_queued &= run.items[i].place.is_queued;
		group->readings += run.items[i].sum->readings;
		group->exact_ns += run.items[i].sum->is_estimate ? 0 : run.items[i].sum->ns;
	}
	group->queued += is_queued;
}

/* Keeps only the members' items, and returns how many those are. */
static size_t choose_members(struct wait_group *group, const struct evidence *evidence, struct group_item *items,
                             size_t count, double decisive_share)
{
	double worst_ns = 0;
	size_t kept = 0;

	for (struct item_run run = { .items = items }; run.items + run.count < items + count;) {
		run = thread_run(run.items + run.count, items + count);
		worst_ns = fmax(worst_ns, fmin(run.ns, evidence_ns(evidence)));
		group->worst_share = fmax(group->worst_share, share_of_run(evidence, run));
	}
	for (struct item_run run = { .items = items }; run.items + run.count < items + count;) {
		run = thread_run(run.items + run.count, items + count);
		if (group->worst_share >= decisive_share ? share_of_run(evidence, run) < decisive_share
		                                         : run.ns < least_of_worst * worst_ns)
			continue;
		add_member(group, evidence, run);
		memmove(items + kept, run.items, run.count * sizeof *items);
		kept += run.count;
	}
	return kept;
}

static struct wait_group make_group(const struct evidence *evidence, struct group_item *items, size_t count,
                                    double decisive_share)
{
	struct wait_group group = { .key = items->place.key };
	size_t kept = choose_members(&group, evidence, items, count, decisive_share);
	struct item_run direct = prefer((struct item_run){ items, kept, .ns = group.ns }, unqueued_key);
	const struct wait_sum *told = prefer(prefer(prefer(direct, stack_key), object_key), wait_key).items->told;
	struct item_run of_lead = prefer(direct, thread_key);

	group.wait = told->wait;
	group.object = told->object;
	group.lead = of_lead.items->thread;
	group.queued = group.queued < group.members.count ? group.queued : 0;
	/* Threads that wait for a CPU are each other's rivals, so only one of them is asked for its rival. */
	find_culprit(&group, told->wait->kind == WAIT_CPU ? of_lead : direct);
	return group;
}

struct wait_groups wait_groups_make(const struct evidence *evidence, wait_groups_placer *place, double decisive_share)
{
	ARRAY(struct group_item) all = { 0 };
	struct wait_groups groups = { 0 };

	for (size_t i = 0; i < evidence->threads.count; i++) {
		const struct thread_evidence *thread = &evidence->threads.items[i];
		double scale = unread_scale(thread->sums);

		for (size_t j = 0; j < thread->sums->waits.count; j++) {
			const struct wait_sum *sum = &thread->sums->waits.items[j];
			const struct wait_sum *told = told_like(thread->sums, sum);
			struct group_item item = { place(thread->sums, told->wait, told->object), thread, sum, told,
				                   sum->ns * (sum->wait->kind > WAIT_THROTTLED ? scale : 1) };

			if (item.place.key)
				ARRAY_PUSH(&all, item);
		}
	}
	ARRAY_SORT(&all, by_key_and_thread);
	for (size_t begin = 0, end = 0; begin < all.count; begin = end) {
		while (end < all.count && all.items[end].place.key == all.items[begin].place.key)
			end++;
		ARRAY_PUSH(&groups.all, make_group(evidence, all.items + begin, end - begin, decisive_share));
	}
	free(all.items);
	return groups;
}

bool wait_groups_has(const struct wait_group *group, pid_t tid)
{
	VECTOR_EACH (const struct thread_evidence, member, &group->members)
		if (member->sums->tid == tid)
			return true;
	return false;
}
