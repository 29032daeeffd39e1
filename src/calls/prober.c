#include "src/calls/prober.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"
#include "src/calls/lineage.h"
#include "src/kernel/diagnosis.h"
#include "src/kernel/procfs.h"

#define NEVER UINT64_MAX

enum {
	MOST_ADVISED = 50, /* Placements that look for near names. */
};

static const uint64_t round_period_ns = 100 * NS_PER_MS;
static const uint64_t shortest_check_pause_ns = 2 * NS_PER_MS, longest_check_pause_ns = NS_PER_SECOND;
static const uint64_t shortest_review_pause_ns = NS_PER_MS;
static const uint64_t patience_ns = NS_PER_SECOND;

struct prober {
	struct trigger trigger;
	struct book book;
	struct arming arming;
	struct herald herald;
	struct windows windows;
	struct vector hosts, lineages;
	struct id_map hosts_by_id, strands_by_id;
	size_t initial_left;
	struct prober_setup setup;
	bool has_begun;
	ino_t searched_program; /* The first one, but for launchers, in which all the functions were found; or 0. */
	uint64_t questions, begin_ns, round_ns, check_ns, review_ns;
	struct error failure;
};

struct prober *prober_open(const struct trigger *trigger, const struct prober_setup *setup, struct error *err)
{
	struct prober *prober = alloc_zeroed(1, sizeof *prober);
	struct arming *arming = &prober->arming;

	prober->trigger = *trigger;
	prober->setup = *setup;
	prober->begin_ns = clock_now();
	prober->book.trigger = arming->trigger = &prober->trigger;
	prober->book.updates = setup->updates;
	prober->book.unix_offset = clock_unix_seconds() - (double)clock_now() / NS_PER_SECOND;
	prober->herald = (struct herald){ &prober->book, arming, .coverage = 1 };
	prober->windows = (struct windows){ arming,
		                            &prober->herald,
		                            { &prober->trigger, .floors = arming->floors },
		                            setup->is_partial,
		                            setup->allowance,
		                            .pool_ns = CREDIT_LIMIT_NS };
	arming->lockable = setup->lockable;
	arming->epoll_fd = setup->epoll_fd;
	arming->wake = setup->wake;
	bool works = arming_try(arming, err);

	arming_tidy(arming, !works);
	if (works) {
		event_list_retain(trigger->events);
		return prober;
	}
	free(prober);
	return NULL;
}

const struct trigger *prober_trigger(const struct prober *prober)
{
	return &prober->trigger;
}

const struct error *prober_failure(const struct prober *prober)
{
	return *prober->failure.message ? &prober->failure : NULL;
}

static void tell_of_late_threads(struct prober *prober)
{
	herald_say(&prober->herald, TOLD_OF_LATE_THREADS,
	           "new threads and processes run for a moment before they have probes, so their first %s may be "
	           "missing, and all of a short one's; %s",
	           trigger_noun(&prober->trigger),
	           prober->setup.is_of_command ? "add --follow exact" : "start the program under pfmtop");
}

static void tell_of_late_programs(struct prober *prober)
{
	herald_say(&prober->herald, TOLD_OF_LATE_PROGRAMS,
	           "programs and libraries that are loaded later run for a moment before they have probes, so their "
	           "first calls may be missing, and all of a short program's; %s",
	           prober->setup.is_traced       ? "preload the library to see all"
	           : prober->setup.is_of_command ? "add --follow exact, or preload the library"
	                                         : "start the program under pfmtop");
}

static void forget_sites(struct prober *prober, struct host *host)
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

/* Once all the processes that it began with are known, each function must be in one of them. */
static void pass_initial(struct prober *prober, struct host *host)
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
	pass_initial(prober, host);
}

/* Asks where the probes go, unless the process has the same code as at the last time. */
static void check(struct prober *prober, struct host *host)
{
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

/* For one that has left its code for other code, or is about to. */
static void doubt(struct prober *prober, struct host *host)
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

static bool open_window(struct prober *prober, struct host *host, bool at_exec, struct error *why)
{
	bool works = windows_open(&prober->windows, host, at_exec, why);

	if (prober->windows.is_suspended)
		windows_pause(&prober->windows, host);
	prober->review_ns = clock_min(prober->review_ns, host->window.review_ns);
	return works;
}

static void reopen_window(struct prober *prober, struct host *host)
{
	struct error why;

	if (!is_still_mapped(host, &host->sites)) {
		forget_sites(prober, host);
		doubt(prober, host);
	} else if (host->sites.count || prober->trigger.period) {
		open_window(prober, host, false, &why);
	}
}

static void drain_lineage(struct prober *prober, struct lineage *lineage, pid_t held_pid)
{
	lineage_drain(lineage);
	for (size_t i = 0; i < lineage->new_programs.count; i++) {
		pid_t pid = lineage->new_programs.ids[i];
		struct host *host = id_map_find(&prober->hosts_by_id, pid);

		if (pid == held_pid)
			continue;
		tell_of_late_programs(prober);
		if (host && host->lineage == lineage) {
			forget_sites(prober, host);
			doubt(prober, host);
		}
	}
	lineage->new_programs.count = 0;
}

/* `held_pid` is a process whose exec has not gone unnoticed; or 0. */
static void drain_lineages(struct prober *prober, pid_t held_pid)
{
	VECTOR_EACH (struct lineage, lineage, &prober->lineages)
		drain_lineage(prober, lineage, held_pid);
}

/* Its processes get probes of their own, after a short gap. */
static void end_lineage(struct prober *prober, struct lineage *lineage)
{
	struct vector heirs = { 0 };

	drain_lineage(prober, lineage, 0);
	prober->windows.has_gaps |= lineage->host.strands.count && !prober->windows.is_suspended;
	VECTOR_EACH (struct host, host, &prober->hosts)
		if (host->lineage == lineage)
			vector_push(&heirs, host);
	vector_remove(&prober->lineages, lineage);
	lineage_close(lineage, true);
	VECTOR_EACH (struct host, host, &heirs) {
		host->lineage = NULL;
		reopen_window(prober, host);
	}
	vector_free(&heirs);
}

static struct lineage *find_lineage(struct prober *prober, const struct host *host)
{
	const struct strand *strand = host->strands.items[host->strands.count - 1];

	VECTOR_EACH (struct lineage, lineage, &prober->lineages)
		if (!host->is_held && lineage_covers(lineage, host->pid, strand->task->tid))
			return lineage;
	return NULL;
}

/* Gives a process the probes of a placement, in place of any others. False if it cannot have them. */
static bool place(struct prober *prober, struct host *host, struct placement *placement, struct error *why)
{
	struct lineage *lineage = find_lineage(prober, host);
	bool has_inherited = lineage && placement_has_same_sites(placement, &lineage->host.sites);

	if (!placement_has_same_sites(placement, &host->sites)) {
		if (host->is_late && placement->sites.count && !has_inherited)
			(host->was_placed || prober->setup.is_traced ? tell_of_late_programs
			                                             : tell_of_late_threads)(prober);
		forget_sites(prober, host);
		host->sites = placement->sites;
		placement->sites = (struct sites){ .of_go = host->sites.of_go };
	}
	if (lineage && !has_inherited)
		end_lineage(prober, lineage);
	host->lineage = has_inherited ? lineage : NULL;
	if (host->is_held && !prober->setup.is_traced && host->sites.count && host->strands.count == 1 &&
	    !prober->windows.is_suspended &&
	    (host->lineage = lineage_open(&prober->windows, host, &prober->strands_by_id)))
		vector_push(&prober->lineages, host->lineage);
	if (host->lineage)
		host->method = PROBE_BREAKPOINT;
	bool works = host->lineage || host->sites.count == 0 || open_window(prober, host, false, why);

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

	drain_lineages(prober, 0);
	if (!host || host->question != placement->serial)
		return;
	if (!is_still_mapped(host, &placement->sites)) {
		doubt(prober, host);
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
	pass_initial(prober, host);
	check_after(prober, host, 0); /* It may have changed meanwhile. */
}

static void arm_slices(struct prober *prober, struct host *host, bool at_exec)
{
	struct function_calls *summary = &prober->book.chapters[0].summary;
	struct error why;

	if (open_window(prober, host, at_exec, &why))
		summary->pid = host->pid;
	else if (summary->pid)
		herald_say(&prober->herald, TOLD_OF_THREADS, "some threads are not measured: %s", why.message);
	else
		summary->refusal = why;
	pass_initial(prober, host);
}

static void start_host(struct prober *prober, struct host *host)
{
	if (prober->trigger.period)
		arm_slices(prober, host, host->state == HOST_LOADING);
	else if (host->state != HOST_LOADING)
		check(prober, host);
	else if (!prober->setup.is_traced && !prober->setup.is_held_at_start)
		doubt(prober, host);
	if (prober->trigger.period)
		host->state = HOST_KNOWN;
}

void prober_begin(struct prober *prober)
{
	prober->has_begun = true;
	VECTOR_EACH (struct host, host, &prober->hosts)
		start_host(prober, host);
	if (prober->trigger.period && !prober_failure(prober))
		herald_publish(&prober->herald, true);
}

static struct host *add_host(struct prober *prober, pid_t pid, bool at_exec)
{
	struct host *host = alloc_zeroed(1, sizeof *host);

	*host = (struct host){ pid,
		               &prober->book,
		               .state = at_exec ? HOST_LOADING : HOST_UNKNOWN,
		               .check_ns = NEVER,
		               .is_initial = !prober->has_begun,
		               .is_late = prober->has_begun && !prober->setup.is_traced };
	prober->initial_left += host->is_initial;
	vector_push(&prober->hosts, host);
	id_map_put(&prober->hosts_by_id, pid, host);
	return host;
}

static bool has_inherited(const struct prober *prober, pid_t tid)
{
	VECTOR_EACH (const struct lineage, lineage, &prober->lineages)
		if (lineage_has_thread(lineage, tid))
			return true;
	return false;
}

void prober_add_thread(struct prober *prober, const struct task *task, bool is_busy, bool at_exec)
{
	drain_lineages(prober, 0);
	struct host *host = id_map_find(&prober->hosts_by_id, task->pid);
	struct strand *strand = alloc_zeroed(1, sizeof *strand);

	*strand = (struct strand){ task, host ? host : add_host(prober, task->pid, at_exec),
		                   .is_busy = is_busy && !prober->has_begun,
		                   .was_probed = has_inherited(prober, task->tid) };
	vector_push(&strand->host->strands, strand);
	id_map_put(&prober->strands_by_id, task->tid, strand);
	prober->windows.strand_count++;
	prober->windows.busy_count += strand->is_busy;
	prober->herald.threads += !strand->was_probed;
	if (host && prober->has_begun && !prober->setup.is_traced && host->sites.count && !host->lineage)
		tell_of_late_threads(prober);
	if (prober->has_begun && !host) {
		strand->host->was_born_unseen = strand->host->is_late && !strand->was_probed && !prober->trigger.period;
		start_host(prober, strand->host);
	} else if (host && host->state == HOST_KNOWN && (host->sites.count || prober->trigger.period) &&
	           !host->lineage) {
		windows_add_thread(&prober->windows, strand);
	}
}

static void remove_strand(struct prober *prober, struct strand *strand, bool has_exited)
{
	struct host *host = strand->host;

	/* The last slice of a thread is only unfinished. */
	windows_disarm(&prober->windows, strand, has_exited && !prober->trigger.period);
	windows_forget_thread(&prober->windows, strand);
	host_close_tracks(strand);
	id_map_remove(&prober->strands_by_id, strand->task->tid, strand);
	vector_remove(&host->strands, strand);
	prober->windows.strand_count--;
	free(strand);
	if (host->strands.count)
		return;
	pass_initial(prober, host);
	if (host->was_born_unseen) /* It may have ended before its last program could be searched. */
		tell_of_late_threads(prober);
	windows_forget_process(&prober->windows, host);
	id_map_remove(&prober->hosts_by_id, host->pid, host);
	vector_remove(&prober->hosts, host);
	host_free(host);
	free(host);
}

void prober_remove_thread(struct prober *prober, const struct task *task, bool has_exited)
{
	struct strand *strand = id_map_find(&prober->strands_by_id, task->tid);

	drain_lineages(prober, 0);
	if (strand && strand->task == task)
		remove_strand(prober, strand, has_exited);
}

void prober_hear_of_missed_task(struct prober *prober, bool is_process)
{
	/* Inherited probes have seen it, and tell of any exec. */
	if (prober->lineages.count || prober->setup.is_traced || prober->trigger.period)
		return;
	(is_process ? tell_of_late_programs : tell_of_late_threads)(prober);
}

void prober_hear_of_fork(struct prober *prober, pid_t pid)
{
	struct host *host = id_map_find(&prober->hosts_by_id, pid);

	if (host)
		host->was_born_unseen = false;
}

void prober_hear_of_exec(struct prober *prober, pid_t pid)
{
	struct host *host = id_map_find(&prober->hosts_by_id, pid);

	drain_lineages(prober, pid);
	if (!host)
		return;
	forget_sites(prober, host);
	host->state = HOST_LOADING;
	host->is_late = host->has_all = false;
	host->question = 0;
	host->check_ns = NEVER;
}

void prober_hear_of_loading(struct prober *prober, pid_t pid, bool is_launcher)
{
	struct host *host = id_map_find(&prober->hosts_by_id, pid);

	if (!host)
		return;
	host->state = HOST_UNKNOWN;
	host->is_held = true;
	host->is_launcher = is_launcher;
	check(prober, host);
}

void prober_hear_of_release(struct prober *prober, pid_t pid)
{
	struct host *host = id_map_find(&prober->hosts_by_id, pid);

	tell_of_late_programs(prober);
	if (host)
		doubt(prober, host);
}

bool prober_has_found_in(const struct prober *prober, pid_t pid)
{
	const struct host *host = id_map_find(&prober->hosts_by_id, pid);

	return host && host->has_all;
}

bool prober_is_busy_with(const struct prober *prober, pid_t pid)
{
	const struct host *host = id_map_find(&prober->hosts_by_id, pid);

	return host && host->question && host->state == HOST_UNKNOWN;
}

static void tell_of_eviction(struct prober *prober, const struct task *task)
{
	herald_say(&prober->herald, TOLD_OF_EVICTION,
	           "other programs hold the CPU's counters, so %s (%d) is no longer measured; name fewer hardware "
	           "events with -e",
	           task->name, task->tid);
}

static void drain(struct prober *prober, struct strand *strand)
{
	host_drain(strand, &prober->arming.spare);
	if (!strand->probes || !probes_are_outdated(strand->probes))
		return;
	forget_sites(prober, strand->host);
	doubt(prober, strand->host);
}

static void review(struct prober *prober, struct host *host)
{
	VECTOR_EACH (struct strand, strand, &host->strands)
		drain(prober, strand);
	if (windows_review(&prober->windows, host) == WINDOW_MAY_OPEN && host->state == HOST_KNOWN && !host->lineage)
		reopen_window(prober, host);
	if (host->window.review_ns)
		prober->review_ns = clock_min(prober->review_ns, host->window.review_ns);
}

static void review_lineages(struct prober *prober)
{
	for (size_t i = prober->lineages.count; i-- > 0;) {
		struct lineage *lineage = prober->lineages.items[i];

		drain_lineage(prober, lineage, 0);
		if (windows_review(&prober->windows, &lineage->host) == WINDOW_MUST_CLOSE ||
		    lineage->host.strands.count == 0 || lineage_is_too_large(lineage))
			end_lineage(prober, lineage);
	}
}

void prober_hear(struct prober *prober, pid_t tid, uint32_t epoll_events)
{
	struct strand *strand = id_map_find(&prober->strands_by_id, tid);

	if (!tid)
		review_lineages(prober);
	if (!strand || !strand->probes)
		return;
	struct probe_window *window = &strand->host->window;

	if (!(epoll_events & (EPOLLHUP | EPOLLERR))) {
		drain(prober, strand);
		/* Hits are coming fast, so the budget or the limit may be reached before the next round. */
		window->review_ns = clock_min(window->review_ns, window->reviewed_ns + shortest_review_pause_ns);
		prober->review_ns = clock_min(prober->review_ns, window->review_ns);
		return;
	}
	windows_disarm(&prober->windows, strand, !prober->trigger.period);
	if (!(epoll_events & EPOLLHUP)) {
		tell_of_eviction(prober, strand->task);
	} else if (tid == strand->host->pid && !prober->trigger.period && strand->host->state != HOST_LOADING) {
		/* Whichever thread calls exec, the main one's probes end. */
		doubt(prober, strand->host);
	}
}

static void make_round(struct prober *prober)
{
	review_lineages(prober);
	prober->review_ns = NEVER;
	VECTOR_EACH (struct host, host, &prober->hosts)
		review(prober, host);
	herald_confirm_places(&prober->herald);
	book_send_calls(&prober->book);
	prober->round_ns = clock_now() + round_period_ns;
}

uint64_t prober_do_chores(struct prober *prober)
{
	if (clock_now() >= prober->round_ns)
		make_round(prober);
	if (clock_now() >= prober->review_ns) {
		prober->review_ns = NEVER;
		VECTOR_EACH (struct host, host, &prober->hosts) {
			if (host->window.review_ns && clock_now() >= host->window.review_ns)
				review(prober, host);
			else if (host->window.review_ns)
				prober->review_ns = clock_min(prober->review_ns, host->window.review_ns);
		}
	}
	if (clock_now() >= prober->check_ns) {
		prober->check_ns = NEVER;
		VECTOR_EACH (struct host, host, &prober->hosts) {
			if (clock_now() >= host->check_ns)
				check(prober, host);
			prober->check_ns = clock_min(prober->check_ns, host->check_ns);
		}
	}
	arming_tidy(&prober->arming, false);
	return clock_min(clock_min(prober->round_ns, prober->review_ns), prober->check_ns);
}

/* Returns what the probes have cost since the last time. */
static struct probe_cost bring_up_to_date(struct prober *prober)
{
	struct vector hosts = { 0 };

	make_round(prober);
	VECTOR_EACH (struct lineage, lineage, &prober->lineages)
		vector_push(&hosts, &lineage->host);
	VECTOR_EACH (struct host, host, &prober->hosts)
		vector_push(&hosts, host);
	VECTOR_EACH (struct host, host, &hosts) {
		host_note_ages(host);
		VECTOR_EACH (const struct strand, strand, &host->strands) {
			host_name_tracks(strand);
			/* Older kernels do not tell of it. */
			if (strand->probes && !strand->meter.was_running && strand->task->state == 'R' &&
			    probes_are_evicted(strand->probes))
				tell_of_eviction(prober, strand->task);
		}
	}
	struct probe_cost cost = windows_sum_up(&prober->windows, &hosts);

	vector_free(&hosts);
	return cost;
}

struct probe_cost prober_end_interval(struct prober *prober, double allowance)
{
	struct probe_cost cost = bring_up_to_date(prober);

	prober->windows.allowance = allowance;
	for (size_t i = 0; clock_now() > prober->begin_ns + patience_ns && i < prober->trigger.function_count; i++)
		if (*prober->book.chapters[i].summary.refusal.message && !prober->book.chapters[i].summary.pid)
			herald_say(&prober->herald, TOLD_OF_WAITING + (unsigned)i,
			           "still looking for %s in what starts or is loaded: %s", prober->trigger.functions[i],
			           prober->book.chapters[i].summary.refusal.message);
	herald_publish(&prober->herald, true);
	return cost;
}

void prober_suspend(struct prober *prober)
{
	prober->windows.is_suspended = true;
	while (prober->lineages.count)
		end_lineage(prober, prober->lineages.items[0]);
	VECTOR_EACH (struct host, host, &prober->hosts) {
		review(prober, host);
		if (host->window.reviewed_ns && (host->sites.count || prober->trigger.period))
			windows_pause(&prober->windows, host);
	}
	arming_finish_closing(&prober->arming);
}

void prober_resume(struct prober *prober)
{
	prober->windows.is_suspended = false;
	VECTOR_EACH (struct host, host, &prober->hosts)
		host->window.earliest_opening_ns = host->window.uprobes_linger = 0;
	make_round(prober);
}

void prober_close(struct prober *prober)
{
	if (!prober)
		return;
	prober->windows.is_suspended = true; /* So that no window opens any more. */
	bring_up_to_date(prober);
	VECTOR_EACH (struct lineage, lineage, &prober->lineages)
		lineage_close(lineage, false);
	vector_free(&prober->lineages);
	while (prober->hosts.count) {
		const struct host *host = prober->hosts.items[prober->hosts.count - 1];

		if (host->question)
			herald_note_haste(&prober->herald);
		remove_strand(prober, host->strands.items[host->strands.count - 1], false);
	}
	windows_sum_up(&prober->windows, &prober->hosts);
	herald_publish(&prober->herald, false);
	arming_tidy(&prober->arming, true);
	prices_free(&prober->windows.prices);
	book_free(&prober->book);
	vector_free(&prober->hosts);
	event_list_release(prober->trigger.events);
	free(prober);
}
