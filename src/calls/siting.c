#include "src/calls/siting.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/kernel/diagnosis.h"
#include "src/kernel/procfs.h"

enum {
	MOST_ADVISED = 50, /* Placements that look for near names. */
};

static const uint64_t shortest_check_pause_ns = 2 * NS_PER_MS, longest_check_pause_ns = NS_PER_SECOND;

void siting_tell_of_late_threads(struct prober *prober)
{
	herald_say(&prober->herald, TOLD_OF_LATE_THREADS,
	           "new threads and processes run for a moment before they have probes, so their first %s may be "
	           "missing, and all of a short one's; %s",
	           trigger_noun(&prober->trigger),
	           prober->setup.is_of_command ? "add --follow exact" : "start the program under pfmtop");
}

void siting_tell_of_late_programs(struct prober *prober)
{
	herald_say(&prober->herald, TOLD_OF_LATE_PROGRAMS,
	           "programs and libraries that are loaded later run for a moment before they have probes, so their "
	           "first calls may be missing, and all of a short program's; %s",
	           prober->setup.is_traced       ? "preload the library to see all"
	           : prober->setup.is_of_command ? "add --follow exact, or preload the library"
	                                         : "start the program under pfmtop");
}

void siting_forget(struct prober *prober, struct host *host)
{
	VECTOR_EACH (struct strand, strand, &host->strands) {
		windows_disarm(&prober->windows, strand, true);
		meter_follow_gap(strand, true);
	}
	placement_free_sites(&host->sites);
	host->method = PROBE_AUTO;
	host->lineage = NULL;
}

static void check_after(struct prober *prober, struct host *host, uint64_t pause_ns)
{
	host->check_pause_ns = clock_min(clock_max(pause_ns, shortest_check_pause_ns), longest_check_pause_ns);
	host->check_ns = clock_now() + host->check_pause_ns;
	prober->check_ns = clock_min(prober->check_ns, host->check_ns);
}

void siting_pass_initial(struct prober *prober, struct host *host)
{
	bool was_last = host->is_initial && --prober->initial_left == 0;

	host->is_initial = false;
	for (size_t i = prober->trigger.function_count; was_last && !prober->setup.awaits_programs && i-- > 0;) {
		const struct function_calls *function = &prober->book.chapters[i].summary;

		if (!function->pid && *function->refusal.message)
			error_set(&prober->failure, "cannot measure %s: %s", prober->trigger.functions[i],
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

static void note_unreadable(struct prober *prober, struct host *host, int failure)
{
	for (size_t i = 0; (failure == EACCES || failure == EPERM) && i < prober->trigger.function_count; i++)
		if (!prober->book.chapters[i].summary.pid)
			diagnosis_no_session(failure, &prober->book.chapters[i].summary.refusal);
	siting_pass_initial(prober, host);
}

static struct lineage *find_lineage(struct prober *prober, const struct host *host)
{
	const struct strand *strand = host->strands.items[host->strands.count - 1];

	VECTOR_EACH (struct lineage, lineage, &prober->lineages)
		if (!host->is_held && lineage_covers(lineage, host->pid, strand->task->tid))
			return lineage;
	return NULL;
}

/* A process that has inherited probes for all the functions needs no search of its own. */
static bool has_inherited_all(struct prober *prober, struct host *host)
{
	struct lineage *lineage = find_lineage(prober, host);

	if (!lineage || !lineage->host.has_all)
		return false;
	if (host->lineage != lineage) {
		siting_forget(prober, host);
		placement_copy_sites(&host->sites, &lineage->host.sites);
	}
	host->lineage = lineage;
	host->method = PROBE_BREAKPOINT;
	host->state = HOST_KNOWN;
	host->was_placed = true;
	check_after(prober, host, 2 * host->check_pause_ns);
	return true;
}

void siting_check(struct prober *prober, struct host *host)
{
	if (has_inherited_all(prober, host))
		return;
	const struct strand *strand = host->strands.items[host->strands.count - 1];
	char *maps = procfs_read_maps(host->pid, strand->task->tid);
	uint64_t signature = maps && *maps ? signature_of(maps) : 0;

	host->check_ns = NEVER;
	if (!signature)
		note_unreadable(prober, host, maps ? 0 : errno);
	if (!signature || (signature == host->signature && host->state == HOST_KNOWN)) {
		if (!host->is_final)
			check_after(prober, host, 2 * host->check_pause_ns);
		free(maps);
		return;
	}
	struct placement *placement = placement_create(&prober->trigger, host->pid, strand->task->tid, maps);

	host->signature = signature;
	host->question = placement->serial = ++prober->questions;
	placement->effort = (struct lookup_effort){ prober->questions <= MOST_ADVISED && !prober->searched_program &&
		                                            !(host->is_held && host->is_launcher),
		                                    prober->searched_program };
	analyser_run(prober->setup.analyser, &placement->job, &prober->failure);
}

void siting_doubt(struct prober *prober, struct host *host)
{
	host->state = HOST_UNKNOWN;
	host->question = 0;
	host->is_final = host->is_held = false;
	host->is_late = true;
	check_after(prober, host, 0);
}

/* A process without probes can call exec or unload a library unnoticed. */
static bool is_still_mapped(const struct host *host, const struct sites *sites)
{
	const struct strand *strand = host->strands.items[host->strands.count - 1];
	char *maps = sites->count ? procfs_read_maps(host->pid, strand->task->tid) : NULL;
	bool is_mapped = !maps || !*maps || placement_identify(sites, maps) == sites->mapping;

	free(maps);
	return is_mapped;
}

bool siting_open_window(struct prober *prober, struct host *host, bool at_exec, struct error *why)
{
	bool works = windows_open(&prober->windows, host, at_exec, why);

	if (prober->windows.is_suspended)
		windows_pause(&prober->windows, host);
	prober->review_ns = clock_min(prober->review_ns, host->window.review_ns);
	return works;
}

void siting_reopen_window(struct prober *prober, struct host *host)
{
	struct error why;

	if (!is_still_mapped(host, &host->sites)) {
		siting_forget(prober, host);
		siting_doubt(prober, host);
	} else if ((host->sites.count || prober->trigger.period) && !siting_open_window(prober, host, false, &why)) {
		herald_say(&prober->herald, TOLD_OF_THREADS, "some threads are not measured: %s", why.message);
	}
}

void siting_drain_lineage(struct prober *prober, struct lineage *lineage, pid_t held_pid)
{
	lineage_drain(lineage);
	for (size_t i = 0; i < lineage->new_programs.count; i++) {
		pid_t pid = lineage->new_programs.ids[i];
		struct host *host = id_map_find(&prober->hosts_by_id, pid);

		/* A traced process's record of exec comes before its stop. */
		if (pid == held_pid || (host && host->is_traced))
			continue;
		siting_tell_of_late_programs(prober);
		if (host && host->lineage == lineage) {
			siting_forget(prober, host);
			siting_doubt(prober, host);
		}
	}
	lineage->new_programs.count = 0;
}

void siting_drain_lineages(struct prober *prober, pid_t held_pid)
{
	VECTOR_EACH (struct lineage, lineage, &prober->lineages)
		siting_drain_lineage(prober, lineage, held_pid);
}

void siting_end_lineage(struct prober *prober, struct lineage *lineage)
{
	struct vector heirs = { 0 };

	siting_drain_lineage(prober, lineage, 0);
	prober->windows.has_gaps |= lineage->host.strands.count && !prober->windows.is_suspended;
	VECTOR_EACH (struct host, host, &prober->hosts)
		if (host->lineage == lineage)
			vector_push(&heirs, host);
	vector_remove(&prober->lineages, lineage);
	lineage_close(lineage, true);
	VECTOR_EACH (struct host, host, &heirs) {
		host->lineage = NULL;
		siting_reopen_window(prober, host);
	}
	vector_free(&heirs);
}

/* Breakpoints that a process has lost by exec keep their slots in it until they are closed. */
static void free_slots(struct prober *prober, const struct host *host)
{
	const struct strand *strand = host->strands.items[host->strands.count - 1];

	for (size_t i = prober->lineages.count; i-- > 0;) {
		struct lineage *lineage = prober->lineages.items[i];

		if (lineage->host.pid == host->pid && !lineage_covers(lineage, host->pid, strand->task->tid))
			siting_end_lineage(prober, lineage);
	}
}

/* Gives a process the probes of a placement, in place of any others. False if it cannot have them. */
static bool place(struct prober *prober, struct host *host, struct placement *placement, struct error *why)
{
	struct lineage *lineage = find_lineage(prober, host);
	/* It can have gained functions from a library. If it seems to have lost some, it is exiting. */
	bool has_inherited = lineage && placement->sites.count <= lineage->host.sites.count;

	if (!placement_has_same_sites(placement, &host->sites)) {
		if (host->is_late && placement->sites.count && !has_inherited)
			(host->was_placed || prober->setup.is_traced ? siting_tell_of_late_programs
			                                             : siting_tell_of_late_threads)(prober);
		siting_forget(prober, host);
		host->sites = placement->sites;
		placement->sites = (struct sites){ .of_go = host->sites.of_go };
	}
	if (lineage && !has_inherited)
		siting_end_lineage(prober, lineage);
	if (host->sites.count)
		free_slots(prober, host);
	host->lineage = has_inherited ? lineage : NULL;
	host->window.is_paused &= host->sites.count > 0; /* Without the functions it misses nothing. */
	if (host->is_held && !prober->setup.is_traced && host->sites.count && host->strands.count == 1 &&
	    !prober->windows.is_suspended &&
	    (host->lineage = lineage_open(&prober->windows, host, &prober->strands_by_id)))
		vector_push(&prober->lineages, host->lineage);
	if (host->lineage) {
		host->method = PROBE_BREAKPOINT;
		host->lineage->host.has_all |= placement->is_final;
	}
	bool works = host->lineage || host->sites.count == 0 || siting_open_window(prober, host, false, why);

	/* While the kernel closes the uprobes of our own trial, it would keep a new thread waiting for its. */
	if (host->is_held && !prober->setup.is_traced)
		arming_finish_closing(&prober->arming);
	return works;
}

void prober_take_answer(struct prober *prober, struct job *job)
{
	struct placement *placement = (struct placement *)job;
	struct host *host =
		placement->trigger.id == prober->trigger.id ? id_map_find(&prober->hosts_by_id, placement->pid) : NULL;
	struct error why;

	siting_drain_lineages(prober, 0);
	if (!host || host->question != placement->serial)
		return;
	if (!is_still_mapped(host, &placement->sites)) {
		siting_doubt(prober, host);
		return;
	}
	bool is_of_launcher = host->is_held && host->is_launcher;
	bool is_armed = place(prober, host, placement, &why);

	if (!is_of_launcher && !prober->searched_program)
		prober->searched_program = placement->complete_program;
	host->question = 0;
	host->is_late = host->was_placed = true;
	host->is_held = false;
	host->state = HOST_KNOWN;
	host->has_all = placement->is_final;
	/* Only probes of its own tell at once when it calls exec. */
	host->is_final = placement->is_final && !host->lineage;
	if (!is_armed || host->sites.count == 0 || host->method != PROBE_AUTO) /* Otherwise it has gone. */
		herald_note_placement(&prober->herald, placement, host->method, is_of_launcher, is_armed ? NULL : &why);
	siting_pass_initial(prober, host);
	check_after(prober, host, 0); /* It may have changed meanwhile. */
}
