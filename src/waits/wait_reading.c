#include "src/waits/wait_reading.h"

#include <math.h>

#include "src/base/clock.h"
#include "src/base/u64.h"

/* A thread's rivals are sought this often, if it has waited for a CPU for at least this share of the time. */
static const uint64_t rivals_period_ns = 100 * NS_PER_MS;
static const double least_cpu_wait = 0.05;

static void seek_rivals(struct cpu_rivals *rivals, struct watched_thread *thread, struct wait_reading *reading)
{
	uint64_t passed_ns = clock_now() - thread->counts_read_ns;
	struct schedstat now;

	if (passed_ns < rivals_period_ns || !thread_poll_read_schedstat(&thread->poll, &now))
		return;
	if (thread->counts_read_ns) {
		reading->cpu_wait_ns = (double)delta_u64(thread->counts.wait_ns, now.wait_ns);
		reading->timeslices = delta_u64(thread->counts.timeslices, now.timeslices);
	}
	thread->counts = now;
	thread->counts_read_ns += passed_ns;
	if (reading->cpu_wait_ns >= least_cpu_wait * (double)passed_ns)
		reading->rival_count =
			cpu_rivals_find(rivals, thread->poll.pid, thread->poll.tid,
		                        fmin(reading->cpu_wait_ns / (double)passed_ns, 1), reading->rivals);
}

void wait_reading_take(struct wait_reading *reading, struct watched_thread *thread, struct culprits *culprits,
                       struct cpu_rivals *rivals)
{
	struct thread_poll *poll = &thread->poll;
	struct schedstat before = poll->seen;
	bool was_read = poll->wait;

	reading->result = thread_poll_read(poll, culprits->maker);
	if (reading->result == POLL_BLOCKED)
		reading->wait = culprits_follow(culprits, poll);
	if (reading->result == POLL_RUNNING || (was_read && before.timeslices != poll->seen.timeslices))
		thread->moved_ns = clock_now();
	/* The kernel tells how long a thread runs, and who holds a lock is not worth so many readings. */
	if (reading->wait && thread->last_hash && thread->last_hash != poll->wait->hash)
		thread->varied_ns = clock_now();
	thread->last_hash = reading->wait ? poll->wait->hash : thread->last_hash;
	if (reading->timed)
		thread->counts_read_ns = 0;
	else if (poll->is_close && thread->moved_ns > thread->counts_read_ns)
		seek_rivals(rivals, thread, reading);
}

/* Of a thread whose waits are timed, a reading tells the culprit, and the wait that began before the timing did. */
static void add_to_timeline(const struct thread_poll *poll, const struct wait_reading *reading, double weight)
{
	struct wait_place place = { reading->wait ? poll->wait : NULL, poll->lead.kind != LEAD_NONE,
		                    .is_partial = poll->retry_ns || poll->hidden_errno };

	wait_timeline_take_poll(&reading->timed->timeline, place, poll->seen.timeslices);
	if (place.wait && place.has_lead)
		wait_weights_add(&reading->timed->timeline.readings, reading->wait, weight);
}

/* A reading stands for the time since the one before, which was chosen without regard to what it would find. */
void wait_reading_add(struct wait_reading *reading, struct watched_thread *thread, struct watch_list *list)
{
	uint64_t now_ns = reading->time_ns;
	double weight = (double)(1 + delta_u64(max_u64(thread->read_ns, list->interval_begin_ns), now_ns));

	if (reading->timed)
		add_to_timeline(&thread->poll, reading, weight);
	else if (reading->wait)
		wait_weights_add(&thread->weights, reading->wait, weight);
	thread->blocked_ns = reading->wait ? now_ns : thread->blocked_ns;
	list->unread -= thread->is_close && !thread->read_ns;
	thread->is_for_lock = reading->wait && reading->wait->kind == WAIT_LOCK;
	thread->read_ns = now_ns;
	if (reading->wait && !reading->wait->is_idle && reading->wait->kind != WAIT_STOPPED)
		thread->stalled_ns = now_ns;
	wait_release(reading->wait);
	for (const struct wait_share *rival = reading->rivals; rival < reading->rivals + reading->rival_count;
	     rival++) {
		wait_weights_add(&thread->weights, rival->wait, reading->cpu_wait_ns * rival->share);
		wait_release(rival->wait);
	}
	if (thread->is_close && thread->poll.hidden_errno)
		list->hidden_errno = thread->poll.hidden_errno;
}
