/*
 * Loads the BPF programs of kernel/programs.bpf.c, attaches the hooks among them, and runs the others. Nothing is
 * pinned, so the kernel removes it all when pfmtop ends.
 */
#pragma once

#include "src/base/array.h"
#include "src/base/error.h"
#include "src/collect/bpf/kernel/shared.h"

struct hooks;

struct hook_listener {
	void (*on_activity)(struct hook_listener *listener, const struct activity_record *record);
	void (*on_exit)(struct hook_listener *listener, const struct exit_record *record);
};

struct thread_names {
	ARRAY(struct thread_name) all;
};

/* Checks the requirements of the BPF programs that can be checked quickly, without loading them. */
bool hooks_check_requirements(struct error *err);
/* Says why the kernel has refused, with this errno, programs that need at least this release. Returns false. */
bool hooks_explain_refusal(int refusal, const char *least_release, struct error *err);
/* Loads the programs and attaches the hooks; NULL on failure. */
struct hooks *hooks_open(struct hook_listener *listener, struct error *err);
void hooks_close(struct hooks *hooks);
struct hook_memory *hooks_memory(const struct hooks *hooks);

/* Takes the hooks out of the scheduler, and forgets all that they have kept of single threads. */
void hooks_detach(struct hooks *hooks);
bool hooks_attach(struct hooks *hooks, struct error *err);
/* Attaches or detaches the hook that makes up for unreported context switches, if the kernel has a place for it. */
void hooks_watch_arrivals(struct hooks *hooks, bool watches);

/* A descriptor for edge-triggered epoll, which fires when the ring begins to fill. */
int hooks_ring_fd(const struct hooks *hooks);
/* Passes all records in the ring to the listener. */
void hooks_drain(struct hooks *hooks);

/* Adds to `names` all threads of pfmtop's PID namespace, zombies too. */
bool hooks_list_threads(struct hooks *hooks, struct thread_names *names);
/* Has activity records sent for the threads that wait for a CPU. */
void hooks_report_run_queues(struct hooks *hooks);
/* Fills in the first `count` samples of the batch in the shared memory. */
void hooks_read_batch(struct hooks *hooks, size_t count);

/* Whether BPF can read a counter's enabled and running times. If not, the sums assume no multiplexing. */
bool hooks_have_counter_times(const struct hooks *hooks);
/*
 * Puts a perf event into a column: one of the numbered counters that the hook reads on a CPU. An `fd` of -1 clears it.
 */
bool hooks_set_counter(struct hooks *hooks, int cpu, unsigned column, int fd);
/* Has a CPU, or for -1 the present one, book its time slice and go on with this turn and this many columns. */
bool hooks_begin_turn(struct hooks *hooks, int cpu, uint64_t turn, unsigned columns);
/* Makes room for at least this many sums in a turn that has not begun. */
void hooks_reserve_sums(struct hooks *hooks, uint64_t turn, size_t count);
/* Passes on and removes the sums of a turn that has ended on all CPUs. Returns how many there were. */
size_t hooks_take_sums(struct hooks *hooks, uint64_t turn,
                       void (*take)(void *argument, const struct sums_key *key, const struct counter_sums *sums),
                       void *argument);
