#include "src/waits/thread_poll.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"
#include "src/os/task_acct.h"

static const char *const file_names[POLL_FILE_COUNT] = { "syscall", "schedstat", "wchan" };
static const uint64_t retry_after_ns = 2 * NS_PER_SECOND;

static bool read_file(struct thread_poll *poll, enum poll_file file, char *text, size_t size)
{
	if (!poll->fds[file] && poll->keeps_files) {
		int fd = fd_limit_admit(procfs_open("%d/task/%d/%s", poll->pid, poll->tid, file_names[file]));

		poll->fds[file] = fd < 0 ? 0 : fd;
	}
	return poll->fds[file] ? procfs_reread(poll->fds[file], text, size)
	                       : procfs_read(text, size, "%d/task/%d/%s", poll->pid, poll->tid, file_names[file]);
}

bool thread_poll_read_schedstat(struct thread_poll *poll, struct schedstat *now)
{
	char text[96];
	char *rest = text;

	if (!read_file(poll, POLL_SCHEDSTAT, text, sizeof text))
		return false;
	now->cpu_ns = strtoull(rest, &rest, 10);
	now->wait_ns = strtoull(rest, &rest, 10);
	now->timeslices = strtoull(rest, NULL, 10);
	return true;
}

/* Without a schedstat file, a thread always counts as having run. */
static bool has_run_since(struct thread_poll *poll, const struct schedstat *then)
{
	struct schedstat now;

	return !thread_poll_read_schedstat(poll, &now) || now.cpu_ns != then->cpu_ns ||
	       now.timeslices != then->timeslices;
}

static enum poll_result read_state(struct blocked_thread *thread)
{
	struct thread_status status;

	if (!task_acct_read_status(thread->pid, thread->tid, &status, NULL) || status.exiting)
		return POLL_GONE;
	thread->state = status.state;
	return status.state == 'R' ? POLL_RUNNING : POLL_BLOCKED;
}

static enum poll_result read_call(struct thread_poll *poll, struct blocked_thread *thread)
{
	char text[BLOCKED_CALL_TEXT_SIZE];

	*thread = (struct blocked_thread){ poll->pid, poll->tid, .call = { .number = -1 } };
	if (poll->hidden_errno && clock_now() >= poll->hidden_until_ns)
		poll->hidden_errno = 0;
	if (!poll->hidden_errno && read_file(poll, POLL_SYSCALL, text, sizeof text))
		return blocked_call_parse(text, &thread->call) ? POLL_BLOCKED : POLL_RUNNING;
	int error_number = poll->hidden_errno ? poll->hidden_errno : errno;
	enum poll_result result = read_state(thread);

	/* The files of a thread that is exiting belong to root, which says nothing of our permissions. */
	if (!poll->hidden_errno && result != POLL_GONE && (error_number == EACCES || error_number == EPERM)) {
		poll->hidden_errno = error_number;
		poll->hidden_until_ns = clock_now() + retry_after_ns;
	}
	thread->is_hidden = poll->hidden_errno;
	return result;
}

/* Reads where in the kernel the thread sleeps, and its state too unless a rule knows that place or the call. */
static enum poll_result read_kernel_side(struct thread_poll *poll, struct blocked_thread *thread)
{
	char *function = thread->kernel_function;

	if (!read_file(poll, POLL_WCHAN, function, sizeof thread->kernel_function) || *function == '0')
		*function = '\0';
	function[strcspn(function, ".")] = '\0'; /* The compiler's suffixes, such as .constprop.0, say nothing. */
	if (thread->state || (*function && wait_rules_for_call(blocked_call_name(&thread->call))))
		return POLL_BLOCKED;
	/* A thread that has woken meanwhile was blocked in its call all the same. */
	return read_state(thread) == POLL_GONE ? POLL_GONE : POLL_BLOCKED;
}

/*
 * The thread's stack. If the thread has woken while that was being copied, the copy may be torn, and the stack that it
 * last had with the same call, first argument and registers stands in for it.
 */
static const struct named_stack *read_stack(struct thread_poll *poll, struct wait_maker *maker,
                                            const struct blocked_call *call)
{
	uint64_t key = mix_u64(mix_u64(mix_u64((uint64_t)call->number, call->arguments[0]), call->stack_pointer),
	                       call->program_counter);
	struct remembered_call *remembered = NULL;
	struct stack_owner owner = { poll->pid, poll->tid, .first_argument = call->arguments[0] };
	struct sample sample;

	for (size_t i = 0; i < REMEMBERED_CALLS; i++)
		remembered = poll->remembered[i].key == key ? &poll->remembered[i] : remembered;
	const struct named_stack *stack = stack_reader_copy(&maker->stacks, poll->pid, poll->tid, call, &sample) &&
	                                                  !has_run_since(poll, &poll->seen)
	                                          ? stack_reader_name(&maker->stacks, &owner, &sample)
	                                          : NULL;

	/* An interpreter's frames were read after the copy. Its functions all wait with the same registers. */
	if (stack && stack->outcome != RUNTIME_NATIVE)
		return has_run_since(poll, &poll->seen) ? NULL : stack;
	if (stack) {
		remembered = remembered ? remembered : &poll->remembered[poll->next_remembered++ % REMEMBERED_CALLS];
		wait_stack_retain(stack->stack);
		wait_stack_release(remembered->stack.stack);
		*remembered = (struct remembered_call){ key, *stack };
	}
	return remembered ? &remembered->stack : NULL;
}

static bool is_incomplete(const struct thread_poll *poll)
{
	const struct wait *wait = poll->wait;

	return poll->is_close && ((poll->call.program_counter && !wait->stack) ||
	                          (wait->kind == WAIT_LOCK && poll->hidden_errno && poll->lead.kind == LEAD_NONE));
}

enum poll_result thread_poll_read(struct thread_poll *poll, struct wait_maker *maker)
{
	struct blocked_thread thread;
	struct schedstat now = { 0 };
	/* The counts come first: if they are the same after the stack has been copied, the call goes with the stack. */
	bool has_counts = thread_poll_read_schedstat(poll, &now);
	enum poll_result result = read_call(poll, &thread);

	if (result != POLL_BLOCKED)
		return result;
	if (poll->wait && has_counts && memcmp(&now, &poll->seen, sizeof now) == 0 &&
	    memcmp(&thread.call, &poll->call, sizeof poll->call) == 0 &&
	    (!poll->retry_ns || clock_now() < poll->retry_ns))
		return POLL_BLOCKED;
	/* This very thread always finds itself in the call that reads it, but it blocks only to pause. */
	if (poll->tid == gettid()) {
		poll->wait =
			poll->wait ? poll->wait : wait_create(&(struct wait){ .kind = WAIT_SLEEP, .is_idle = true });
		return POLL_BLOCKED;
	}
	poll->seen = now;
	poll->call = thread.call;
	if (poll->is_close && thread.call.program_counter && !blocked_call_is_32_bit(&thread.call))
		thread.stack = read_stack(poll, maker, &thread.call);
	wait_release(poll->wait);
	poll->wait = NULL;
	if (read_kernel_side(poll, &thread) == POLL_GONE)
		return POLL_GONE;
	poll->wait = wait_maker_make(maker, &thread, poll->is_close, &poll->lead);
	poll->retry_ns = is_incomplete(poll) ? clock_now() + retry_after_ns : 0;
	return POLL_BLOCKED;
}

bool thread_poll_is_unmoved(struct thread_poll *poll)
{
	struct blocked_thread thread;

	return poll->wait && read_call(poll, &thread) == POLL_BLOCKED && !has_run_since(poll, &poll->seen);
}

void thread_poll_close_files(struct thread_poll *poll)
{
	for (size_t i = 0; i < POLL_FILE_COUNT; i++) {
		if (poll->fds[i])
			close(poll->fds[i]);
		poll->fds[i] = 0;
	}
}

void thread_poll_reset(struct thread_poll *poll)
{
	thread_poll_close_files(poll);
	wait_release(poll->wait);
	for (size_t i = 0; i < REMEMBERED_CALLS; i++)
		wait_stack_release(poll->remembered[i].stack.stack);
	*poll = (struct thread_poll){ poll->pid, poll->tid, .is_close = poll->is_close };
}
