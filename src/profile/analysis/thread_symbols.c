#include "src/profile/analysis/thread_symbols.h"

#include <string.h>

enum {
	MAX_RENAMES = 100000,
	MAX_THREADS = 1000, /* So many threads get a symbol of their own at their first sample. */
	MAX_BUSY_THREADS = 5000, /* The limit with the busy and the long-lived threads, which get one later. */
	BUSY_SAMPLES = 100,
	MAX_POOLS = 1000,
};

static const uint64_t long_life_ns = 10 * NS_PER_SECOND;

static const char *process_name(const struct task_table *tasks, const struct thread_entry *thread)
{
	const struct thread_entry *main_thread = id_map_find(&tasks->threads_by_id, thread->pid);

	return main_thread && main_thread->pid == thread->pid ? main_thread->name : thread->name;
}

static void name_thread(struct call_tree *tree, struct task_table *tasks, const struct thread_entry *thread)
{
	uint32_t process = call_tree_label(tree, task_table_thread(tasks, thread->pid, thread->pid)->name);

	tree->profile->symbols.items[thread->symbol] =
		(struct symbol){ SYMBOL_THREAD, string_pool_intern(tree->profile->names, thread->name), process,
		                 thread->pid, thread->tid };
}

void thread_symbols_rename(struct call_tree *tree, struct task_table *tasks, const struct thread_entry *thread)
{
	if (thread->symbol && strcmp(tree->profile->symbols.items[thread->symbol].name, thread->name) != 0 &&
	    tree->renames++ < MAX_RENAMES)
		name_thread(tree, tasks, thread);
}

static uint64_t hash(uint64_t sum, const char *text)
{
	do
		sum = (sum ^ (unsigned char)*text) * UINT64_C(1099511628211);
	while (*text++);
	return sum;
}

/*
 * The symbol that is shared by the short-lived threads of one name in a process, or by the short-lived processes of one
 * name. Its tid is 0.
 */
static uint32_t pool_of(struct call_tree *tree, const struct task_table *tasks, const struct thread_entry *thread)
{
	pid_t pid = thread->tid == thread->pid ? 0 : thread->pid;
	uint64_t key = hash(hash((uint64_t)pid << 8, thread->name), process_name(tasks, thread));
	uint32_t symbol = key_map_find(&tree->thread_pools, key);

	if (symbol)
		return symbol;
	if (tree->thread_pools.count >= MAX_POOLS || !call_tree_has_room(tree))
		return call_tree_named_symbol(tree, SYMBOL_THREAD, "(other threads)", 0);
	symbol = call_tree_add_symbol(tree, SYMBOL_THREAD, thread->name,
	                              call_tree_label(tree, process_name(tasks, thread)));
	tree->profile->symbols.items[symbol].pid = pid;
	return key_map_add(&tree->thread_pools, key, symbol);
}

uint32_t thread_symbols_find(struct call_tree *tree, struct task_table *tasks, struct thread_entry *thread,
                             uint64_t now_ns)
{
	if (thread->symbol)
		return thread->symbol;
	bool is_notable = ++thread->pooled_samples > BUSY_SAMPLES || now_ns > thread->start_ns + long_life_ns;

	if (tree->threads >= (is_notable ? MAX_BUSY_THREADS : MAX_THREADS) || !call_tree_has_room(tree))
		return pool_of(tree, tasks, thread);
	tree->threads++;
	thread->symbol = call_tree_add_symbol(tree, SYMBOL_THREAD, "", 0);
	name_thread(tree, tasks, thread);
	return thread->symbol;
}
