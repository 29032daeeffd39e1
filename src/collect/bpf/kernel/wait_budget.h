/*
 * Keeps the timing of waits to the budget from inside the hooks, so that it holds even if pfmtop is stopped. Timing may
 * take the budget's share of a process's CPU time, and of any one thread's wall time.
 */
#pragma once

#include "src/collect/bpf/kernel/wait_state.h"

enum {
	FIRST_CREDIT_NS = 10000,
	KEPT_CREDIT_NS = 50000, /* A thread hands the rest to its process, once that is as much again. */
	MOST_POOLED_NS = 4000000,
	/* A process that uses less than one part in this many of a CPU is judged as if it used that much. */
	LEAST_JUDGED_PARTS = 100,
	SLACK_SAVED_NS = 1000000000,
	WALL_SAVED_NS = 50000000,
};

/* Spends on an allowance that is a share of wall time, and that can be saved up for a while. False if it is used up. */
static __always_inline bool spend(__u64 *used_until_ns, __u64 most_saved_ns, __u64 wall_ns, __u64 now_ns)
{
	__u64 saved_ns = lead(*used_until_ns, now_ns);

	if (saved_ns)
		*used_until_ns = now_ns - (saved_ns < most_saved_ns ? saved_ns : most_saved_ns) + wall_ns;
	return saved_ns;
}

/*
 * Books a cost, and the CPU time that the thread has used since the last one. Most threads pay from their own credit,
 * so CPUs seldom write to the same memory. All costs count against the slack, which is thus only for idle processes.
 */
static __noinline bool can_afford(struct timed_state *state, __u64 cost_ns, __u64 ran_ns, __u64 now_ns)
{
	__u64 budget = memory.budget;
	__u32 place = (__u32)state->pid % ACCOUNT_COUNT;
	struct process_account *account = bpf_map_lookup_elem(&accounts, &place);

	state->cost_ns += cost_ns;
	if (!budget || !account)
		return true;
	__u64 wall_ns = cost_ns * WHOLE_SHARE / budget;
	bool has_slack = spend(&account->slack_used_until_ns, SLACK_SAVED_NS, wall_ns * LEAST_JUDGED_PARTS, now_ns);
	__s64 credit_ns = state->credit_ns + (__s64)(ran_ns * budget / WHOLE_SHARE) - (__s64)cost_ns;
	bool is_paid = credit_ns >= 0 || has_slack;

	state->credit_ns = credit_ns < 0 ? 0 : credit_ns < 2 * KEPT_CREDIT_NS ? credit_ns : KEPT_CREDIT_NS;
	if (credit_ns >= 2 * KEPT_CREDIT_NS) {
		__s64 pooled_ns = (account->pid == state->pid ? account->pooled_ns : 0) + credit_ns - KEPT_CREDIT_NS;

		account->pid = state->pid;
		account->pooled_ns = pooled_ns < MOST_POOLED_NS ? pooled_ns : MOST_POOLED_NS;
	} else if (!is_paid && account->pid == state->pid && account->pooled_ns >= -credit_ns) {
		__sync_fetch_and_add(&account->pooled_ns, credit_ns);
		is_paid = spend(&state->wall_used_until_ns, WALL_SAVED_NS, wall_ns, now_ns);
	}
	return is_paid;
}
