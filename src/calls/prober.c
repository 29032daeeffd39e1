#include "src/calls/prober.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "src/base/alloc.h"
#include "src/calls/herald.h"
#include "src/kernel/diagnosis.h"
#include "src/kernel/procfs.h"

#define NEVER UINT64_MAX

enum {
	FEWEST_CLAIMANTS = 3,
	MOST_ADVISED = 50, /* Placements that look for near names. */
};

static const uint64_t round_period_ns = 100 * NS_PER_MS;
static const uint64_t shortest_check_pause_ns = 2 * NS_PER_MS, longest_check_pause_ns = NS_PER_SECOND;
static const double unbearable_share = 0.5;
static const uint64_t patience_ns = NS_PER_SECOND;

struct prober {
	struct trigger trigger;
	struct book book;
	struct arming arming;
	struct herald herald;
	struct vector hosts;
	struct id_map hosts_by_id, strands_by_id;
	size_t strand_count, busy_count, initial_left;
	struct prober_setup setup;
	bool has_begun;
	uint64_t questions, begin_ns, round_ns, check_ns;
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
	prober->herald = (struct herald){ &prober->book, .arming = arming };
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

static bool arm(struct prober *prober, struct strand *strand, bool at_exec, struct error *why)
{
	size_t claimants =
		strand->is_busy ? clock_min(prober->strand_count, 2 * prober->busy_count) : prober->strand_count;

	if (strand->probes)
		return true;
	if (!arming_open(&prober->arming, strand, clock_max(claimants, FEWEST_CLAIMANTS), at_exec, why))
		return false;
	if (strand->probes && prober->trigger.period)
		host_begin_slices(strand);
	prober->herald.threads_probed += strand->probes && !strand->was_probed;
	strand->was_probed |= strand->probes != NULL;
	return true;
}

static void tell_of_unarmed(struct prober *prober, const struct error *why)
{
	herald_say(&prober->herald, TOLD_OF_THREADS, "some threads are not measured: %s", why->message);
}

static void tell_of_lateness(struct prober *prober)
{
	herald_say(&prober->herald, TOLD_OF_LATENESS,
	           "new threads, programs and libraries run for a moment before they have probes, so their first %s "
	           "may be missing; %s",
	           trigger_noun(&prober->trigger),
	           prober->setup.is_traced ? "preload the library to see all"
	                                   : "start the program under pfmtop, with --follow exact");
}

/* False if none of its threads can be. Those that run come first, in case memory does not suffice for all. */
static bool arm_all(struct prober *prober, struct host *host, bool at_exec, struct error *why)
{
	bool has_failed = false;
	bool has_any = false;

	for (int busy = 1; busy >= 0; busy--) {
		VECTOR_EACH (struct strand, strand, &host->strands) {
			has_failed |= strand->is_busy == busy && !arm(prober, strand, at_exec, why);
			has_any |= strand->probes != NULL;
		}
	}
	if (has_failed && has_any)
		tell_of_unarmed(prober, why);
	return has_any || !has_failed;
}

static void disarm(struct prober *prober, struct strand *strand, bool abandons)
{
	host_drain(strand, &prober->arming.spare);
	herald_weigh(&prober->herald, strand, true);
	arming_close(&prober->arming, strand, abandons);
}

static void forget_sites(struct prober *prober, struct host *host)
{
	VECTOR_EACH (struct strand, strand, &host->strands)
		disarm(prober, strand, true);
	placement_free_sites(&host->sites);
	host->method = PROBE_AUTO;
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
	placement->advises = prober->questions <= MOST_ADVISED;
	analyser_run(prober->setup.analyser, &placement->job, &prober->failure);
}

void prober_take_answer(struct prober *prober, struct job *job)
{
	struct placement *placement = (struct placement *)job;
	struct host *host =
		placement->trigger.id == prober->trigger.id ? id_map_find(&prober->hosts_by_id, placement->pid) : NULL;
	struct error why;

	if (!host || host->question != placement->serial)
		return;
	uint8_t of_go = placement->sites.of_go;

	if (!placement_has_same_sites(placement, &host->sites)) {
		if (host->is_late && placement->sites.count)
			tell_of_lateness(prober);
		forget_sites(prober, host);
		host->sites = placement->sites;
		placement->sites = (struct sites){ .of_go = of_go };
	}
	bool is_armed = host->sites.count == 0 || arm_all(prober, host, false, &why);

	host->question = 0;
	host->is_late = true;
	host->state = HOST_KNOWN;
	host->is_final = placement->is_final;
	if (!is_armed || host->sites.count == 0 || host->method != PROBE_AUTO) /* Otherwise it has gone. */
		herald_note_placement(&prober->herald, placement, host->method, is_armed ? NULL : &why);
	pass_initial(prober, host);
	check_after(prober, host, 0); /* It may have changed meanwhile. */
}

static void arm_slices(struct prober *prober, struct host *host, bool at_exec)
{
	struct function_calls *summary = &prober->book.chapters[0].summary;
	struct error why;

	if (arm_all(prober, host, at_exec, &why))
		summary->pid = host->pid;
	else if (summary->pid)
		tell_of_unarmed(prober, &why);
	else
		summary->refusal = why;
	pass_initial(prober, host);
}

/* For one that has left its code for other code, or is about to. */
static void doubt(struct prober *prober, struct host *host)
{
	host->state = HOST_UNKNOWN;
	host->question = 0;
	host->is_final = false;
	host->is_late = true;
	check_after(prober, host, 0);
}

static void start_host(struct prober *prober, struct host *host)
{
	if (prober->trigger.period)
		arm_slices(prober, host, host->state == HOST_LOADING);
	else if (host->state != HOST_LOADING)
		check(prober, host);
	else if (!prober->setup.is_traced)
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

void prober_add_thread(struct prober *prober, const struct task *task, bool is_busy, bool at_exec)
{
	struct host *host = id_map_find(&prober->hosts_by_id, task->pid);
	struct strand *strand = alloc_zeroed(1, sizeof *strand);
	struct error why;

	*strand = (struct strand){ task, host ? host : add_host(prober, task->pid, at_exec),
		                   .is_busy = is_busy && !prober->has_begun };
	vector_push(&strand->host->strands, strand);
	id_map_put(&prober->strands_by_id, task->tid, strand);
	prober->strand_count++;
	prober->busy_count += strand->is_busy;
	prober->herald.threads++;
	if (host && prober->has_begun && !prober->setup.is_traced && host->sites.count)
		tell_of_lateness(prober);
	if (prober->has_begun && !host)
		start_host(prober, strand->host);
	else if (host && host->state == HOST_KNOWN && (host->sites.count || prober->trigger.period) &&
	         !arm(prober, strand, false, &why))
		tell_of_unarmed(prober, &why);
}

static void remove_strand(struct prober *prober, struct strand *strand, bool abandons)
{
	struct host *host = strand->host;

	disarm(prober, strand, abandons);
	host_close_tracks(strand);
	id_map_remove(&prober->strands_by_id, strand->task->tid, strand);
	vector_remove(&host->strands, strand);
	prober->strand_count--;
	free(strand);
	if (host->strands.count)
		return;
	pass_initial(prober, host);
	id_map_remove(&prober->hosts_by_id, host->pid, host);
	vector_remove(&prober->hosts, host);
	placement_free_sites(&host->sites);
	vector_free(&host->strands);
	free(host->waiting.items);
	free(host);
}

void prober_remove_thread(struct prober *prober, const struct task *task, bool has_exited)
{
	struct strand *strand = id_map_find(&prober->strands_by_id, task->tid);

	if (strand && strand->task == task)
		remove_strand(prober, strand, has_exited);
}

void prober_hear_of_exec(struct prober *prober, pid_t pid)
{
	struct host *host = id_map_find(&prober->hosts_by_id, pid);

	if (!host)
		return;
	forget_sites(prober, host);
	host->state = HOST_LOADING;
	host->is_late = false;
	host->question = 0;
	host->check_ns = NEVER;
}

void prober_hear_of_loading(struct prober *prober, pid_t pid)
{
	struct host *host = id_map_find(&prober->hosts_by_id, pid);

	if (!host)
		return;
	host->state = HOST_UNKNOWN;
	check(prober, host);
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

void prober_hear(struct prober *prober, pid_t tid, uint32_t epoll_events)
{
	struct strand *strand = id_map_find(&prober->strands_by_id, tid);

	if (!strand || !strand->probes)
		return;
	if (!(epoll_events & (EPOLLHUP | EPOLLERR))) {
		drain(prober, strand);
		return;
	}
	disarm(prober, strand, true);
	if (!(epoll_events & EPOLLHUP)) {
		tell_of_eviction(prober, strand->task);
	} else if (tid == strand->host->pid && !prober->trigger.period && strand->host->state != HOST_LOADING) {
		/* Whichever thread calls exec, the main one's probes end. */
		doubt(prober, strand->host);
	}
}

static void make_round(struct prober *prober)
{
	VECTOR_EACH (struct host, host, &prober->hosts) {
		VECTOR_EACH (struct strand, strand, &host->strands) {
			drain(prober, strand);
			herald_weigh(&prober->herald, strand, false);
		}
	}
	book_send_calls(&prober->book);
	prober->round_ns = clock_now() + round_period_ns;
	if (prober->trigger.gives_way && prober->herald.probe_share.number > unbearable_share)
		error_set(&prober->failure,
		          "%s is called so often that the probes took most of a thread's time, so they are gone; "
		          "measure its caller, or press z to bear that",
		          prober->trigger.functions[0]);
}

uint64_t prober_do_chores(struct prober *prober)
{
	if (clock_now() >= prober->round_ns)
		make_round(prober);
	if (clock_now() >= prober->check_ns) {
		prober->check_ns = NEVER;
		VECTOR_EACH (struct host, host, &prober->hosts) {
			if (clock_now() >= host->check_ns)
				check(prober, host);
			prober->check_ns = clock_min(prober->check_ns, host->check_ns);
		}
	}
	arming_tidy(&prober->arming, false);
	return clock_min(prober->round_ns, prober->check_ns);
}

static void bring_up_to_date(struct prober *prober)
{
	make_round(prober);
	VECTOR_EACH (struct host, host, &prober->hosts) {
		host_note_ages(host);
		VECTOR_EACH (const struct strand, strand, &host->strands) {
			host_name_tracks(strand);
			/* Older kernels do not tell of it. */
			if (strand->probes && strand->hits == 0 && strand->task->state == 'R' &&
			    probes_are_evicted(strand->probes))
				tell_of_eviction(prober, strand->task);
		}
	}
}

void prober_end_interval(struct prober *prober)
{
	bring_up_to_date(prober);
	for (size_t i = 0; clock_now() > prober->begin_ns + patience_ns && i < prober->trigger.function_count; i++)
		if (*prober->book.chapters[i].summary.refusal.message && !prober->book.chapters[i].summary.pid)
			herald_say(&prober->herald, TOLD_OF_WAITING + (unsigned)i,
			           "still looking for %s in what starts or is loaded: %s", prober->trigger.functions[i],
			           prober->book.chapters[i].summary.refusal.message);
	herald_publish(&prober->herald, true);
}

void prober_close(struct prober *prober)
{
	if (!prober)
		return;
	bring_up_to_date(prober);
	while (prober->hosts.count) {
		const struct host *host = prober->hosts.items[prober->hosts.count - 1];

		if (host->question)
			herald_note_haste(&prober->herald);
		remove_strand(prober, host->strands.items[host->strands.count - 1], false);
	}
	herald_publish(&prober->herald, false);
	arming_tidy(&prober->arming, true);
	book_free(&prober->book);
	vector_free(&prober->hosts);
	event_list_release(prober->trigger.events);
	free(prober);
}
