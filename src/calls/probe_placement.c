#include "src/calls/probe_placement.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/calls/overhead_meter.h"
#include "src/perf/diagnosis.h"

enum {
	MAX_ADVISING_SEARCHES = 50, /* Only this many look for similar names, which is slow. */
};

static const uint64_t min_check_pause_ns = 2 * NS_PER_MS, max_check_pause_ns = NS_PER_SECOND;
/* How long to wait for a process's mmap lock: when probes depend on the answer, and for a routine check. */
static const uint64_t urgent_patience_ns = 200 * NS_PER_MS, routine_patience_ns = 10 * NS_PER_MS;

void probe_placement_warn_late(struct prober *prober, bool is_program)
{
	if (is_program)
		call_notices_post_once(&prober->notices, CALL_NOTICE_LATE_PROGRAMS,
		                       "programs and libraries that are loaded later run for a moment before they have "
		                       "probes, so their first calls may be missing, and all of a short program's; %s",
		                       prober->setup.follows_exactly ? "preload the library to see all"
		                       : prober->setup.is_command    ? "add --follow exact, or preload the library"
		                                                     : "start the program under pfmtop");
	else
		call_notices_post_once(&prober->notices, CALL_NOTICE_LATE_THREADS,
		                       "new threads and processes run for a moment before they have probes, so their "
		                       "first %s may be missing, and all of a short one's; %s",
		                       call_request_noun(&prober->request),
		                       prober->setup.is_command ? "add --follow exact"
		                                                : "start the program under pfmtop");
}

/* The thread through which to look at a process in /proc: the main one may have exited. */
static pid_t newest_tid(const struct probed_process *process)
{
	return ((const struct probed_thread *)process->threads.items[process->threads.count - 1])->task->tid;
}

/* NULL with errno set, to EWOULDBLOCK if the process keeps its mmap lock. */
static char *read_maps(struct prober *prober, const struct probed_process *process, bool is_urgent)
{
	char *maps = worker_read_maps(&prober->context.workers, process->pid, newest_tid(process),
	                              is_urgent ? urgent_patience_ns : routine_patience_ns);

	if (!maps && errno == EWOULDBLOCK && is_urgent) {
		call_notices_post_once(&prober->notices, CALL_NOTICE_LOCKED_MAPS,
		                       "process %d keeps its memory map locked, so its calls are missed until it lets "
		                       "go; if that lasts, check the file systems that it has mapped",
		                       process->pid);
		errno = EWOULDBLOCK;
	}
	return maps;
}

static void schedule_check(struct prober *prober, struct probed_process *process, uint64_t pause_ns)
{
	struct placement_state *placement = &process->placement;

	placement->check_pause_ns = min_u64(max_u64(pause_ns, min_check_pause_ns), max_check_pause_ns);
	placement->next_check_ns = clock_now() + placement->check_pause_ns;
	prober->next_check_ns = min_u64(prober->next_check_ns, placement->next_check_ns);
}

void probe_placement_invalidate(struct prober *prober, struct probed_process *process)
{
	process->placement.phase = PLACEMENT_STALE;
	process->placement.search_id = 0;
	process->placement.needs_no_checks = process->placement.is_held = false;
	process->placement.is_late = true;
	schedule_check(prober, process, 0);
}

void probe_placement_clear(struct prober *prober, struct probed_process *process)
{
	VECTOR_EACH (struct probed_thread, thread, &process->threads) {
		probe_windows_close_thread(&prober->windows, thread, true);
		overhead_meter_count_gap(thread, true);
	}
	site_search_free_sites(&process->sites);
	process->method = PROBE_AUTO;
	process->tree = NULL;
}

void probe_placement_finish_initial(struct prober *prober, struct probed_process *process)
{
	bool was_last = process->placement.is_initial && --prober->initial_left == 0;

	process->placement.is_initial = false;
	for (size_t i = prober->request.function_count; was_last && !prober->setup.awaits_programs && i-- > 0;) {
		const struct error *refusal = function_status_refusal(&prober->functions, i);

		if (refusal)
			error_set(&prober->failure, "cannot measure %s: %s", prober->request.functions[i],
			          refusal->message);
	}
}

/* A hash of the files that are mapped as code, and of where they are. Never 0. */
static uint64_t hash_code_mappings(const char *maps)
{
	uint64_t hash = 1;

	for (const char *end; (end = strchr(maps, '\n')); maps = end + 1)
		if (memmem(maps, (size_t)(end - maps), "xp ", 3) && memchr(maps, '/', (size_t)(end - maps)))
			for (; maps < end; maps++)
				hash = hash_u64(hash, (unsigned char)*maps);
	return hash;
}

static struct probed_tree *find_tree(struct prober *prober, const struct probed_process *process)
{
	VECTOR_EACH (struct probed_tree, tree, &prober->trees)
		if (!process->placement.is_held && probed_tree_covers(tree, process->pid, newest_tid(process)))
			return tree;
	return NULL;
}

/* A process that has inherited the probes of all functions needs no search of its own. Returns whether it has. */
static bool join_complete_tree(struct prober *prober, struct probed_process *process)
{
	struct probed_tree *tree = find_tree(prober, process);

	if (!tree || !tree->process.placement.is_all_in_executable)
		return false;
	if (process->tree != tree) {
		probe_placement_clear(prober, process);
		site_search_copy_sites(&process->sites, &tree->process.sites);
	}
	process->tree = tree;
	process->method = PROBE_BREAKPOINT;
	process->placement.phase = PLACEMENT_CURRENT;
	process->placement.was_searched = true;
	schedule_check(prober, process, 2 * process->placement.check_pause_ns);
	return true;
}

static void start_search(struct prober *prober, struct probed_process *process, char *maps)
{
	struct placement_state *placement = &process->placement;
	struct site_search *search = site_search_create(&prober->request, process->pid, newest_tid(process), maps);

	placement->search_id = search->id = ++prober->search_count;
	search->effort.searched_program = prober->searched_program;
	search->effort.advises = prober->search_count <= MAX_ADVISING_SEARCHES && !prober->searched_program &&
	                         !(placement->is_held && placement->is_launcher);
	search->judges = process->pid == prober->unjudged_command && placement->is_held && !placement->is_launcher;
	search->follows_programs = prober->setup.follows_exactly;
	analyser_run(prober->setup.analyser, &search->job, &prober->failure);
}

void probe_placement_check(struct prober *prober, struct probed_process *process)
{
	struct placement_state *placement = &process->placement;
	struct error why;

	if (placement->is_in_exec) { /* Its maps may show the new program without its libraries. */
		schedule_check(prober, process, 2 * placement->check_pause_ns);
		return;
	}
	if (join_complete_tree(prober, process))
		return;
	char *maps = read_maps(prober, process, placement->phase != PLACEMENT_CURRENT);
	int error_number = maps ? 0 : errno;
	uint64_t code_hash = maps && *maps ? hash_code_mappings(maps) : 0;

	placement->next_check_ns = NEVER;
	if (code_hash && (code_hash != placement->code_hash || placement->phase != PLACEMENT_CURRENT)) {
		placement->code_hash = code_hash;
		start_search(prober, process, maps);
		return;
	}
	free(maps);
	if (error_number == EACCES || error_number == EPERM) {
		diagnosis_no_session(error_number, &why);
		function_status_refuse(&prober->functions, &why, true);
	}
	if (error_number == EWOULDBLOCK) /* No search is under way, so ptrace lets a held process go. */
		placement->is_held = false;
	else if (!code_hash)
		probe_placement_finish_initial(prober, process);
	if (!placement->needs_no_checks || error_number == EWOULDBLOCK)
		schedule_check(prober, process, 2 * placement->check_pause_ns);
}

enum site_check {
	SITES_MAPPED, /* Or the process has gone. */
	SITES_UNMAPPED,
	SITES_UNKNOWN, /* The process keeps its mmap lock. */
};

/* A process without probes can call exec or unload a library unnoticed. */
static enum site_check check_sites(struct prober *prober, const struct probed_process *process,
                                   const struct site_set *set)
{
	if (set->count == 0)
		return SITES_MAPPED;
	char *maps = read_maps(prober, process, true);

	if (!maps)
		return errno == EWOULDBLOCK ? SITES_UNKNOWN : SITES_MAPPED;
	bool is_mapped = !*maps || site_search_is_still_mapped(set, maps);

	free(maps);
	return is_mapped ? SITES_MAPPED : SITES_UNMAPPED;
}

bool probe_placement_open_window(struct prober *prober, struct probed_process *process, bool at_exec, struct error *why)
{
	bool ok = probe_windows_open(&prober->windows, process, at_exec, why);

	if (prober->windows.is_suspended)
		probe_windows_begin_gap(&prober->windows, process);
	prober->next_review_ns = min_u64(prober->next_review_ns, process->window.next_review_ns);
	return ok;
}

void probe_placement_reopen_window(struct prober *prober, struct probed_process *process)
{
	enum site_check check = check_sites(prober, process, &process->sites);
	struct error why;

	if (check == SITES_UNKNOWN && process->window.is_in_gap) /* The next review tries again. */
		return;
	if (check != SITES_MAPPED) {
		probe_placement_clear(prober, process);
		probe_placement_invalidate(prober, process);
	} else if ((process->sites.count || prober->request.slice_period) &&
	           !probe_placement_open_window(prober, process, false, &why)) {
		call_notices_unprobed_threads(&prober->notices, &why);
	}
}

static void drain_tree(struct prober *prober, struct probed_tree *tree, pid_t stopped_pid)
{
	probed_tree_drain(tree);
	for (size_t i = 0; i < tree->new_execs.count; i++) {
		pid_t pid = tree->new_execs.ids[i];
		struct probed_process *process = id_map_find(&prober->processes, pid);

		/* A process under ptrace misses no calls: its stop comes after the record of its exec. */
		if (pid == stopped_pid || (process && process->placement.is_traced))
			continue;
		probe_placement_warn_late(prober, true);
		if (process && process->tree == tree) {
			probe_placement_clear(prober, process);
			probe_placement_invalidate(prober, process);
		}
	}
	tree->new_execs.count = 0;
}

void probe_placement_drain_trees(struct prober *prober, pid_t stopped_pid)
{
	VECTOR_EACH (struct probed_tree, tree, &prober->trees)
		drain_tree(prober, tree, stopped_pid);
}

void probe_placement_end_tree(struct prober *prober, struct probed_tree *tree)
{
	struct vector members = { 0 };

	drain_tree(prober, tree, 0);
	prober->windows.has_had_gaps |= tree->process.threads.count && !prober->windows.is_suspended;
	ID_MAP_EACH (struct probed_process, process, &prober->processes)
		if (process->tree == tree)
			vector_push(&members, process);
	vector_remove(&prober->trees, tree);
	probed_tree_close(tree, true);
	VECTOR_EACH (struct probed_process, process, &members) {
		process->tree = NULL;
		probe_placement_reopen_window(prober, process);
	}
	vector_free(&members);
}

/* Breakpoints that a tree's root has lost by exec keep their debug registers in it until they are closed. */
static void free_debug_registers(struct prober *prober, const struct probed_process *process)
{
	for (size_t i = prober->trees.count; i-- > 0;) {
		struct probed_tree *tree = prober->trees.items[i];

		if (tree->process.pid == process->pid && !probed_tree_covers(tree, process->pid, newest_tid(process)))
			probe_placement_end_tree(prober, tree);
	}
}

/* Gives a process the probes that a search has found, in place of any others. False if it cannot have them. */
static bool place_probes(struct prober *prober, struct probed_process *process, struct site_search *search,
                         struct error *why)
{
	const struct placement_state *placement = &process->placement;
	struct probed_tree *tree = find_tree(prober, process);
	/* It can have gained functions from a library. If it seems to have lost some, it is exiting. */
	bool has_inherited = tree && search->sites.count <= tree->process.sites.count;
	bool is_at_start = placement->is_held && !prober->setup.follows_exactly;

	if (!site_search_same_sites(&search->sites, &process->sites)) {
		if (placement->is_late && search->sites.count && !has_inherited)
			probe_placement_warn_late(prober, placement->was_searched || prober->setup.follows_exactly);
		probe_placement_clear(prober, process);
		process->sites = search->sites;
		search->sites = (struct site_set){ 0 };
	} else { /* The process may have loaded other code. */
		probed_code_release(process->sites.code);
		process->sites.code = probed_code_retain(search->sites.code);
	}
	if (tree && !has_inherited)
		probe_placement_end_tree(prober, tree);
	if (process->sites.count)
		free_debug_registers(prober, process);
	process->tree = has_inherited ? tree : NULL;
	process->window.is_in_gap &= process->sites.count > 0; /* Without the functions it misses nothing. */
	if (is_at_start && process->sites.count && process->threads.count == 1 && !prober->windows.is_suspended &&
	    (process->tree = probed_tree_open(&prober->windows, process, &prober->threads)))
		vector_push(&prober->trees, process->tree);
	if (process->tree) {
		process->method = PROBE_BREAKPOINT;
		process->tree->process.placement.is_all_in_executable |= search->is_all_in_executable;
	}
	bool ok =
		process->tree || process->sites.count == 0 || probe_placement_open_window(prober, process, false, why);

	/* While the kernel closes the uprobes of pfmtop's trial on itself, a new thread's would be slow to open. */
	if (is_at_start)
		uprobe_finish_closing(&prober->context.closer);
	return ok;
}

/* Fails the request if the held command is sure to be of no use. `refusal` is why it has no probes, or NULL. */
static void judge_command(struct prober *prober, const struct site_search *search, const struct error *refusal)
{
	bool is_still_held = prober->unjudged_command && clock_now() < prober->begin_ns + PROBER_LONGEST_HOLD_NS;

	prober->unjudged_command = 0;
	for (size_t i = prober->request.function_count; is_still_held && i-- > 0;) {
		const struct function_result *result = &search->functions[i];
		const struct error *why = result->is_found ? refusal : &result->refusal;

		if (why && result->is_refusal_final) {
			error_set(&prober->failure, "cannot measure %s: %s", prober->request.functions[i],
			          why->message);
			prober->refused_command = search->pid;
		}
	}
}

bool probe_placement_take_result(struct prober *prober, struct site_search *search)
{
	struct probed_process *process = id_map_find(&prober->processes, search->pid);
	struct error why;

	probe_placement_drain_trees(prober, 0);
	if (search->request.id != prober->request.id || !process || process->placement.search_id != search->id)
		return false;
	if (check_sites(prober, process, &search->sites) != SITES_MAPPED) {
		probe_placement_invalidate(prober, process);
		return false;
	}
	struct placement_state *placement = &process->placement;

	if (search->is_pending && placement->is_held) {
		placement->phase = PLACEMENT_LOADING;
		placement->search_id = 0;
		placement->is_held = false;
		return false;
	}
	bool is_launcher = placement->is_held && placement->is_launcher;
	bool is_placed = place_probes(prober, process, search, &why);
	bool has_gone = is_placed && process->sites.count && process->method == PROBE_AUTO;
	bool is_newly_probed = !has_gone && function_status_take_search(&prober->functions, search, process->method,
	                                                                is_launcher, is_placed ? NULL : &why);

	if (search->judges)
		judge_command(prober, search, is_placed ? NULL : &why);
	if (!is_launcher && !prober->searched_program)
		prober->searched_program = search->complete_program;
	placement->phase = PLACEMENT_CURRENT;
	placement->search_id = 0;
	placement->is_late = placement->was_searched = true;
	placement->is_held = false;
	placement->is_all_in_executable = search->is_all_in_executable;
	placement->needs_no_checks = search->is_all_in_executable && !process->tree;
	probe_placement_finish_initial(prober, process);
	placement->code_hash = search->is_pending ? 0 : placement->code_hash;
	/* Its code may have changed during the search. */
	schedule_check(prober, process, search->is_pending ? 2 * placement->check_pause_ns : 0);
	return is_newly_probed && !prober->refused_command;
}
