#include "ui/table/waits/wait_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/text.h"
#include "src/base/u64.h"

/* A thread is idle if all but its waits for work takes less than this share of its time. */
static const double busy_share = 0.01;
static const double tiny_share = 0.005;
/* A culprit is named only if it, or threads like it, account for this share of a row's time. */
static const double least_blame = 0.3;
/* Fewer glances than this may well miss a wait that a thread is often in. */
static const uint64_t enough_glances = 50;

/* One thread's time in one wait. */
struct wait_item {
	uint64_t row_key;
	uint64_t culprit_key; /* The same for like culprits; 0 for none. */
	const struct thread_sums *thread;
	bool is_glanced; /* The thread is in a `struct glanced_pool`. */
	struct wait_sum sum; /* It borrows from the thread's sums. */
};

/*
 * Like threads that have had only a few glances each. Chance decides which of them were seen in a wait, so each of
 * their rows is a share of the time of them all.
 */
struct glanced_pool {
	unsigned threads;
	double wall_ns;
};

struct wait_items {
	ARRAY(struct wait_item) all;
	ARRAY(struct glanced_pool) pools;
	struct key_map pool_positions; /* By the key of like threads, counted from 1. */
};

enum activity {
	THREAD_BUSY,
	THREAD_IDLE,
	THREAD_UNREAD,
};

void wait_list_plain_name(const char *name, char plain[TASK_NAME_SIZE])
{
	size_t length = 0;

	for (; name && *name && length < TASK_NAME_SIZE - 1; name++)
		if (!isdigit((unsigned char)*name))
			plain[length++] = *name;
		else if (!isdigit((unsigned char)name[1]))
			plain[length++] = '*';
	plain[length] = '\0';
}

static uint64_t hash_plain_name(const char *name)
{
	char plain[TASK_NAME_SIZE];

	wait_list_plain_name(name, plain);
	return text_hash(plain);
}

static enum activity activity_of(const struct wait_sums *sums, const struct thread_sums *thread)
{
	double busy_ns = 0;
	double for_others_ns = 0;
	double unread_ns = 0;
	bool has_run = false;

	for (const struct wait_sum *sum = thread->waits.items; sum < thread->waits.items + thread->waits.count; sum++) {
		enum wait_kind kind = sum->wait->kind;

		has_run |= kind == WAIT_RUNNING;
		if (sum->wait == wait_unread)
			unread_ns += sum->ns;
		else if (!sum->wait->is_idle)
			*(kind == WAIT_NETWORK || kind == WAIT_PIPE || kind == WAIT_CHILD ? &for_others_ns
			                                                                  : &busy_ns) += sum->ns;
	}
	/* Among many processes, one that never runs is idle even in a wait for a peer or a child. */
	if (has_run || sums->most_processes <= FEW_PROCESSES)
		busy_ns += for_others_ns;
	return busy_ns >= busy_share * thread->wall_ns ? THREAD_BUSY
	       : unread_ns > thread->wall_ns / 2       ? THREAD_UNREAD
	                                               : THREAD_IDLE;
}

static uint64_t like_threads_key(const struct thread_sums *thread)
{
	return mix_u64(hash_plain_name(thread->name), hash_plain_name(thread->process_name));
}

static bool is_glanced(const struct thread_sums *thread)
{
	uint64_t readings = 0;
	bool is_estimate = false;

	for (const struct wait_sum *sum = thread->waits.items; sum < thread->waits.items + thread->waits.count; sum++) {
		if (sum->wait->stack)
			return false;
		if (sum->wait->kind > WAIT_THROTTLED && sum->wait != wait_unread) {
			readings += sum->readings;
			is_estimate |= sum->is_estimate;
		}
	}
	return is_estimate && readings < enough_glances;
}

static struct glanced_pool *pool_of(struct wait_items *items, const struct thread_sums *thread)
{
	uint32_t position = key_map_find(&items->pool_positions, like_threads_key(thread));

	if (!position || !items->pools.items) {
		ARRAY_PUSH(&items->pools, (struct glanced_pool){ 0 });
		position = key_map_add(&items->pool_positions, like_threads_key(thread), items->pools.count);
	}
	return &items->pools.items[position - 1];
}

static uint64_t row_key_of(const struct thread_sums *thread, const struct wait_sum *sum, const struct wait_query *query)
{
	const struct wait *wait = sum->wait;
	uint64_t key = query->folds ? like_threads_key(thread) : thread->key.row;

	key = mix_u64(key, wait == wait_unread ? WAIT_KIND_COUNT : wait->kind);
	key = mix_u64(key, sum->object ? text_hash(sum->object) : 0);
	/* A thread runs in a great many stacks, so people get one row for each function. */
	if (wait->kind == WAIT_RUNNING && query->hides_idle)
		return mix_u64(key, wait_own_frame(wait) ? text_hash(wait_own_frame(wait)->function) : 0);
	return mix_u64(key, wait->stack ? wait->stack->names_hash : wait->call ? text_hash(wait->call) : 0);
}

static void add_item(struct wait_items *items, const struct thread_sums *thread, struct wait_sum sum,
                     const struct wait_query *query)
{
	const struct culprit *culprit = &sum.wait->culprit;

	ARRAY_PUSH(&items->all,
	           (struct wait_item){ row_key_of(thread, &sum, query),
	                               culprit->role ? mix_u64(hash_plain_name(culprit->name), culprit->role) | 1 : 0,
	                               thread, .sum = sum });
}

static void add_items(struct wait_items *items, const struct thread_sums *thread, const struct wait_query *query)
{
	const struct run_samples *samples = &thread->samples;
	size_t first = items->all.count;

	for (const struct wait_sum *sum = thread->waits.items; sum < thread->waits.items + thread->waits.count; sum++) {
		bool is_split = sum->wait == wait_running && run_samples_suffice(samples);

		for (size_t i = 0; is_split && i < samples->stacks.count; i++) {
			const struct run_sample *sample = &samples->stacks.items[i];

			add_item(items, thread,
			         (struct wait_sum){ sample->wait, NULL, sum->ns * sample->weight / samples->weight,
			                            (uint64_t)sample->samples, true },
			         query);
		}
		if (!is_split)
			add_item(items, thread, *sum, query);
	}
	if (!query->folds || !is_glanced(thread))
		return;
	struct glanced_pool *pool = pool_of(items, thread);

	pool->threads++;
	pool->wall_ns += thread->wall_ns;
	while (first < items->all.count)
		items->all.items[first++].is_glanced = true;
}

static int by_row_and_thread(const void *first, const void *second)
{
	const struct wait_item *a = first;
	const struct wait_item *b = second;

	return a->row_key != b->row_key ? ORDER(a->row_key, b->row_key) : ORDER(a->thread->key.row, b->thread->key.row);
}

static uint64_t culprit_id(const struct wait_item *item)
{
	return key_map_pair((uint32_t)item->sum.wait->culprit.pid, (uint32_t)item->sum.wait->culprit.tid);
}

static int by_culprit(const void *first, const void *second)
{
	const struct wait_item *a = first;
	const struct wait_item *b = second;

	return a->culprit_key != b->culprit_key ? ORDER(a->culprit_key, b->culprit_key)
	       : culprit_id(a) != culprit_id(b) ? ORDER(culprit_id(a), culprit_id(b))
	                                        : ORDER(a->sum.wait->hash, b->sum.wait->hash);
}

/* A stretch of items that are in order, with their time. */
struct stretch {
	const struct wait_item *begin, *end;
	double ns;
};

/* The heaviest stretch of items that have the same key, other than 0. Counts the stretches if `count` is not NULL. */
static struct stretch heaviest(struct stretch all, uint64_t (*key_of)(const struct wait_item *item), unsigned *count)
{
	struct stretch best = { all.begin, all.begin, 0 };

	for (struct stretch next = best; next.end < all.end;) {
		next = (struct stretch){ next.end, next.end, 0 };
		for (; next.end < all.end && key_of(next.end) == key_of(next.begin); next.end++)
			next.ns += next.end->sum.ns;
		best = key_of(next.begin) && next.ns > best.ns ? next : best;
		if (count)
			++*count;
	}
	return best;
}

static uint64_t like_culprits(const struct wait_item *item)
{
	return item->culprit_key;
}

static uint64_t wait_hash(const struct wait_item *item)
{
	return item->sum.wait->hash;
}

static uint64_t thread_serial(const struct wait_item *item)
{
	return item->thread->key.row;
}

/* Sums up the items of one row, which are in the order of their threads, and puts them in another order. */
static struct wait_row make_row(struct wait_item *items, size_t count)
{
	struct stretch all = { items, items + count, 0 };
	struct wait_row row = { items->row_key, .object = items->sum.object };

	row.thread = heaviest(all, thread_serial, &row.threads).begin->thread;
	for (size_t i = 0; i < count; i++) {
		row.ns += items[i].sum.ns;
		row.readings += items[i].sum.readings;
		row.is_estimate |= items[i].sum.is_estimate;
		row.wall_ns += i == 0 || items[i].thread != items[i - 1].thread ? items[i].thread->wall_ns : 0;
		row.has_many_processes |= items[i].thread->pid != row.thread->pid;
		row.has_many_names |= strcmp(items[i].thread->name, row.thread->name) != 0;
	}
	array_sort(items, count, sizeof *items, by_culprit);
	struct stretch blamed = heaviest(all, like_culprits, NULL);
	bool has_culprit = blamed.ns >= least_blame * row.ns;

	row.wait = heaviest(has_culprit ? heaviest(blamed, culprit_id, &row.culprit_threads) : all, wait_hash, NULL)
	                   .begin->sum.wait;
	row.culprit = has_culprit ? &row.wait->culprit : NULL;
	row.culprit_share = has_culprit ? blamed.ns / row.ns : 0;
	return row;
}

/* The threads of a row's pool that have no item in it. Its items must be in the order of their threads. */
static struct glanced_pool unseen_in_row(struct wait_items *items, size_t begin, size_t end)
{
	struct glanced_pool seen = { 0 };

	for (const struct wait_item *item = items->all.items + begin; item < items->all.items + end; item++) {
		if (item->is_glanced && (item == items->all.items + begin || item->thread != item[-1].thread)) {
			seen.threads++;
			seen.wall_ns += item->thread->wall_ns;
		}
	}
	const struct glanced_pool *pool = seen.threads ? pool_of(items, items->all.items[begin].thread) : &seen;

	return (struct glanced_pool){ pool->threads - seen.threads, pool->wall_ns - seen.wall_ns };
}

static bool has_text(const char *text, const char *filter)
{
	return text && strcasestr(text, filter);
}

static bool passes_filter(const struct wait_row *row, const char *filter)
{
	const struct wait_stack *stack = row->wait->stack;
	bool passes = !*filter || has_text(row->thread->name, filter) || has_text(row->thread->process_name, filter) ||
	              has_text(wait_kind_names[row->wait->kind], filter) || has_text(row->object, filter) ||
	              (row->culprit && has_text(row->culprit->name, filter));

	for (size_t i = 0; !passes && stack && i < stack->depth; i++)
		passes = has_text(stack->frames[i].function, filter);
	return passes;
}

/* A shell or a supervisor waits for its child all the time, and it is the child's waits that matter. */
static int tier_of(const struct wait_row *row)
{
	return row->wait->is_idle || row->wait == wait_unread ? 2 : row->wait->kind == WAIT_CHILD;
}

static int by_importance(const void *first, const void *second)
{
	const struct wait_row *a = first;
	const struct wait_row *b = second;

	return tier_of(a) != tier_of(b) ? ORDER(tier_of(a), tier_of(b))
	       : a->ns != b->ns         ? ORDER(b->ns, a->ns)
	       : a->thread != b->thread ? ORDER(a->thread->key.row, b->thread->key.row)
	                                : ORDER(a->key, b->key);
}

static void collect_items(struct wait_list *list, const struct wait_query *query, struct wait_items *items)
{
	VECTOR_EACH (const struct thread_sums, thread, &list->sums->threads) {
		enum activity activity = query->hides_idle ? activity_of(list->sums, thread) : THREAD_BUSY;

		list->idle_threads += activity == THREAD_IDLE;
		list->unread_threads += activity == THREAD_UNREAD;
		if (activity == THREAD_BUSY)
			add_items(items, thread, query);
	}
	if (items->all.count > 0)
		return;
	list->idle_threads = list->unread_threads = 0;
	VECTOR_EACH (const struct thread_sums, thread, &list->sums->threads)
		add_items(items, thread, query);
}

void wait_list_build(struct wait_list *list, const struct wait_sums *sums, const struct wait_query *query)
{
	struct wait_items items = { 0 };

	*list = (struct wait_list){ sums, .is_folded = query->folds, .threads = (unsigned)sums->threads.count };
	collect_items(list, query, &items);
	ARRAY_SORT(&items.all, by_row_and_thread);
	for (size_t begin = 0, end = 0; begin < items.all.count; begin = end) {
		while (end < items.all.count && items.all.items[end].row_key == items.all.items[begin].row_key)
			end++;
		struct glanced_pool unseen = unseen_in_row(&items, begin, end);
		struct wait_row row = make_row(items.all.items + begin, end - begin);

		row.threads += unseen.threads;
		row.wall_ns += unseen.wall_ns;
		if ((!query->hides_idle || row.ns >= tiny_share * row.wall_ns) && passes_filter(&row, query->filter))
			ARRAY_PUSH(&list->rows, row);
	}
	free(items.all.items);
	free(items.pools.items);
	key_map_free(&items.pool_positions);
	ARRAY_SORT(&list->rows, by_importance);
}

void wait_list_free(struct wait_list *list)
{
	free(list->rows.items);
	*list = (struct wait_list){ 0 };
}

struct count wait_list_percent(const struct wait_row *row)
{
	double percent = 100 * row->ns / row->wall_ns;

	return row->is_estimate ? (struct count){ percent, 1, 1, .state = VALUE_ESTIMATED, .may_be_high = true }
	                        : count_exact(percent, 0);
}
