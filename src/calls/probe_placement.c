#include "src/calls/probe_placement.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"
#include "src/perf/diagnosis.h"

enum {
	MOST_ADVISED = 50, /* Placements that look for near names. */
};

static const uint64_t shortest_check_pause_ns = 2 * NS_PER_MS, longest_check_pause_ns = NS_PER_SECOND;

void probe_placement_tell_of_late_threads(struct prober *prober)
{
	call_notices_say(&prober->herald, TOLD_OF_LATE_THREADS,
	                 "new threads and processes run for a moment before they have probes, so their first %s may be "
	                 "missing, and all of a short one's; %s",
	                 call_request_noun(&prober->request),
	                 prober->setup.is_command ? "add --follow exact" : "start the program under pfmtop");
}

void probe_placement_tell_of_late_programs(struct prober *prober)
{
	call_notices_say(
		&prober->herald, TOLD_OF_LATE_PROGRAMS,
		"programs and libraries that are loaded later run for a moment before they have probes, so their "
		"first calls may be missing, and all of a short program's; %s",
		prober->setup.follows_exactly ? "preload the library to see all"
		: prober->setup.is_command    ? "add --follow exact, or preload the library"
					      : "start the program under pfmtop");
}

void probe_placement_forget(struct prober *prober, struct probed_process *host)
{
	VECTOR_EACH (struct probed_thread, strand, &host->strands) {
		probe_windows_disarm(&prober->windows, strand, true);
		overhead_meter_follow_gap(strand, true);
	}
	site_search_free_sites(&host->sites);
	host->method = PROBE_AUTO;
	host->lineage = NULL;
}

static void check_after(struct prober *prober, struct probed_process *host, uint64_t pause_ns)
{
	host->check_pause_ns = min_u64(max_u64(pause_ns, shortest_check_pause_ns), longest_check_pause_ns);
	host->check_ns = clock_now() + host->check_pause_ns;
	prober->check_ns = min_u64(prober->check_ns, host->check_ns);
}

void probe_placement_pass_initial(struct prober *prober, struct probed_process *host)
{
	bool was_last = host->is_initial && --prober->initial_left == 0;

	host->is_initial = false;
	for (size_t i = prober->request.function_count; was_last && !prober->setup.awaits_programs && i-- > 0;) {
		const struct function_calls *function = &prober->book.chapters[i].summary;

		if (!function->pid && *function->refusal.message)
			error_set(&prober->failure, "cannot measure %s: %s", prober->request.functions[i],
			          function->refusal.message);
	}
}

/* Of the files that it has mapped as code, and where. */
static uint64_t signature_of(const char *maps)
{
	uint64_t signature = 1;

	for (const char *end; (end = strchr(maps, '\n')); maps = end + 1)
		if (memmem(maps, (size_t)(end - maps), "xp ", 3) && memchr(maps, '/', (size_t)(end - maps)))
			for (; maps < end; maps++)
				signature = signature * 1099511628211 + (unsigned char)*maps;
	return signature;
}

static void note_unreadable(struct prober *prober, struct probed_process *host, int failure)
{
	for (size_t i = 0; (failure == EACCES || failure == EPERM) && i < prober->request.function_count; i++)
		if (!prober->book.chapters[i].summary.pid)
			diagnosis_no_session(failure, &prober->book.chapters[i].summary.refusal);
	probe_placement_pass_initial(prober, host);
}

static struct probed_tree *find_lineage(struct prober *prober, const struct probed_process *host)
{
	const struct probed_thread *strand = host->strands.items[host->strands.count - 1];

	VECTOR_EACH (struct probed_tree, lineage, &prober->lineages)
		if (!host->is_held && probed_tree_covers(lineage, host->pid, strand->task->tid))
			return lineage;
	return NULL;
}

/* A process that has inherited probes for all the functions needs no search of its own. */
static bool has_inherited_all(struct prober *prober, struct probed_process *host)
{
	struct probed_tree *lineage = find_lineage(prober, host);

	if (!lineage || !lineage->host.has_all)
		return false;
	if (host->lineage != lineage) {
		probe_placement_forget(prober, host);
		site_search_copy_sites(&host->sites, &lineage->host.sites);
	}
	host->lineage = lineage;
	host->method = PROBE_BREAKPOINT;
	host->state = PROBED_PROCESS_KNOWN;
	host->was_placed = true;
	check_after(prober, host, 2 * host->check_pause_ns);
	return true;
}

void probe_placement_check(struct prober *prober, struct probed_process *host)
{
	if (has_inherited_all(prober, host))
		return;
	const struct probed_thread *strand = host->strands.items[host->strands.count - 1];
	char *maps = procfs_read_maps(host->pid, strand->task->tid);
	uint64_t signature = maps && *maps ? signature_of(maps) : 0;

	host->check_ns = NEVER;
	if (!signature)
		note_unreadable(prober, host, maps ? 0 : errno);
	if (!signature || (signature == host->signature && host->state == PROBED_PROCESS_KNOWN)) {
		if (!host->is_final)
			check_after(prober, host, 2 * host->check_pause_ns);
		free(maps);
		return;
	}
	struct site_search *placement = site_search_create(&prober->request, host->pid, strand->task->tid, maps);

	host->signature = signature;
	host->question = placement->serial = ++prober->questions;
	placement->effort =
		(struct function_lookup_effort){ prober->questions <= MOST_ADVISED && !prober->searched_program &&
		                                         !(host->is_held && host->is_launcher),
		                                 prober->searched_program };
	analyser_run(prober->setup.analyser, &placement->job, &prober->failure);
}

void probe_placement_doubt(struct prober *prober, struct probed_process *host)
{
	host->state = PROBED_PROCESS_UNKNOWN;
	host->question = 0;
	host->is_final = host->is_held = false;
	host->is_late = true;
	check_after(prober, host, 0);
}

/* A process without probes can call exec or unload a library unnoticed. */
static bool is_still_mapped(const struct probed_process *host, const struct site_set *sites)
{
	const struct probed_thread *strand = host->strands.items[host->strands.count - 1];
	char *maps = sites->count ? procfs_read_maps(host->pid, strand->task->tid) : NULL;
	bool is_mapped = !maps || !*maps || site_search_identify(sites, maps) == sites->mapping;

	free(maps);
	return is_mapped;
}

bool probe_placement_open_window(struct prober *prober, struct probed_process *host, bool at_exec, struct error *why)
{
	bool works = probe_windows_open(&prober->windows, host, at_exec, why);

	if (prober->windows.is_suspended)
		probe_windows_pause(&prober->windows, host);
	prober->review_ns = min_u64(prober->review_ns, host->window.review_ns);
	return works;
}

void probe_placement_reopen_window(struct prober *prober, struct probed_process *host)
{
	struct error why;

	if (!is_still_mapped(host, &host->sites)) {
		probe_placement_forget(prober, host);
		probe_placement_doubt(prober, host);
	} else if ((host->sites.count || prober->request.slice_period) &&
	           !probe_placement_open_window(prober, host, false, &why)) {
		call_notices_say(&prober->herald, TOLD_OF_THREADS, "some threads are not measured: %s", why.message);
	}
}

void probe_placement_drain_lineage(struct prober *prober, struct probed_tree *lineage, pid_t held_pid)
{
	probed_tree_drain(lineage);
	for (size_t i = 0; i < lineage->new_programs.count; i++) {
		pid_t pid = lineage->new_programs.ids[i];
		struct probed_process *host = id_map_find(&prober->hosts_by_id, pid);

		/* A traced process's record of exec comes before its stop. */
		if (pid == held_pid || (host && host->is_traced))
			continue;
		probe_placement_tell_of_late_programs(prober);
		if (host && host->lineage == lineage) {
			probe_placement_forget(prober, host);
			probe_placement_doubt(prober, host);
		}
	}
	lineage->new_programs.count = 0;
}

void probe_placement_drain_lineages(struct prober *prober, pid_t held_pid)
{
	VECTOR_EACH (struct probed_tree, lineage, &prober->lineages)
		probe_placement_drain_lineage(prober, lineage, held_pid);
}

void probe_placement_end_lineage(struct prober *prober, struct probed_tree *lineage)
{
	struct vector heirs = { 0 };

	probe_placement_drain_lineage(prober, lineage, 0);
	prober->windows.has_gaps |= lineage->host.strands.count && !prober->windows.is_suspended;
	VECTOR_EACH (struct probed_process, host, &prober->hosts)
		if (host->lineage == lineage)
			vector_push(&heirs, host);
	vector_remove(&prober->lineages, lineage);
	probed_tree_close(lineage, true);
	VECTOR_EACH (struct probed_process, host, &heirs) {
		host->lineage = NULL;
		probe_placement_reopen_window(prober, host);
	}
	vector_free(&heirs);
}

/* Breakpoints that a process has lost by exec keep their slots in it until they are closed. */
static void free_slots(struct prober *prober, const struct probed_process *host)
{
	const struct probed_thread *strand = host->strands.items[host->strands.count - 1];

	for (size_t i = prober->lineages.count; i-- > 0;) {
		struct probed_tree *lineage = prober->lineages.items[i];

		if (lineage->host.pid == host->pid && !probed_tree_covers(lineage, host->pid, strand->task->tid))
			probe_placement_end_lineage(prober, lineage);
	}
}

/* Gives a process the probes of a placement, in place of any others. False if it cannot have them. */
static bool place(struct prober *prober, struct probed_process *host, struct site_search *placement, struct error *why)
{
	struct probed_tree *lineage = find_lineage(prober, host);
	/* It can have gained functions from a library. If it seems to have lost some, it is exiting. */
	bool has_inherited = lineage && placement->sites.count <= lineage->host.sites.count;

	if (!site_search_has_same_sites(placement, &host->sites)) {
		if (host->is_late && placement->sites.count && !has_inherited)
			(host->was_placed || prober->setup.follows_exactly
			         ? probe_placement_tell_of_late_programs
			         : probe_placement_tell_of_late_threads)(prober);
		probe_placement_forget(prober, host);
		host->sites = placement->sites;
		placement->sites = (struct site_set){ .of_go = host->sites.of_go };
	}
	if (lineage && !has_inherited)
		probe_placement_end_lineage(prober, lineage);
	if (host->sites.count)
		free_slots(prober, host);
	host->lineage = has_inherited ? lineage : NULL;
	host->window.is_paused &= host->sites.count > 0; /* Without the functions it misses nothing. */
	if (host->is_held && !prober->setup.follows_exactly && host->sites.count && host->strands.count == 1 &&
	    !prober->windows.is_suspended &&
	    (host->lineage = probed_tree_open(&prober->windows, host, &prober->strands_by_id)))
		vector_push(&prober->lineages, host->lineage);
	if (host->lineage) {
		host->method = PROBE_BREAKPOINT;
		host->lineage->host.has_all |= placement->is_final;
	}
	bool works = host->lineage || host->sites.count == 0 || probe_placement_open_window(prober, host, false, why);

	/* While the kernel closes the uprobes of our own trial, it would keep a new thread waiting for its. */
	if (host->is_held && !prober->setup.follows_exactly)
		probe_opener_finish_closing(&prober->arming);
	return works;
}

void prober_take_search_result(struct prober *prober, struct analyser_job *job)
{
	struct site_search *placement = (struct site_search *)job;
	struct probed_process *host =
		placement->request.id == prober->request.id ? id_map_find(&prober->hosts_by_id, placement->pid) : NULL;
	struct error why;

	probe_placement_drain_lineages(prober, 0);
	if (!host || host->question != placement->serial)
		return;
	if (!is_still_mapped(host, &placement->sites)) {
		probe_placement_doubt(prober, host);
		return;
	}
	bool is_of_launcher = host->is_held && host->is_launcher;
	bool is_armed = place(prober, host, placement, &why);

	if (!is_of_launcher && !prober->searched_program)
		prober->searched_program = placement->complete_program;
	host->question = 0;
	host->is_late = host->was_placed = true;
	host->is_held = false;
	host->state = PROBED_PROCESS_KNOWN;
	host->has_all = placement->is_final;
	/* Only probes of its own tell at once when it calls exec. */
	host->is_final = placement->is_final && !host->lineage;
	if (!is_armed || host->sites.count == 0 || host->method != PROBE_AUTO) /* Otherwise it has gone. */
		call_notices_note_placement(&prober->herald, placement, host->method, is_of_launcher,
		                            is_armed ? NULL : &why);
	probe_placement_pass_initial(prober, host);
	check_after(prober, host, 0); /* It may have changed meanwhile. */
}
