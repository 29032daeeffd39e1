#include "src/waits/wait_maker.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "src/base/shared_text.h"

enum {
	/* The word of a glibc lock that has waiters. Those of conditions and semaphores can have any value. */
	LOCKED_WITH_WAITERS = 2
};

/* A wait that is being worked out. */
struct draft {
	struct wait_maker *maker;
	const struct blocked_thread *thread;
	bool with_object;
	struct wait wait; /* Its texts are plain strings. */
	struct lead *lead;
	char object[NAME_SIZE];
};

void wait_maker_open(struct wait_maker *maker)
{
	stack_reader_open(&maker->stacks);
	endpoints_open(&maker->endpoints);
}

void wait_maker_close(struct wait_maker *maker)
{
	stack_reader_close(&maker->stacks);
	endpoints_close(&maker->endpoints);
	for (size_t i = 0; i < RECENT_WAITS; i++)
		wait_release(maker->recent[i]);
}

static void apply_rule(struct draft *draft, const struct wait_rule *rule)
{
	draft->wait.kind = rule->kind;
	draft->wait.is_idle = rule->is_idle;
	draft->wait.object = rule->object;
}

static void name_futex(struct draft *draft, uint64_t address)
{
	if (!draft->with_object || draft->wait.object || draft->wait.kind == WAIT_CHILD)
		return;
	if (stack_reader_name_variable(&draft->maker->stacks, draft->thread->pid, address, draft->object)) {
		draft->wait.object = draft->object;
	} else if (draft->wait.kind == WAIT_LOCK) { /* A condition's address would only keep like threads apart. */
		snprintf(draft->object, sizeof draft->object, "0x%" PRIx64, address);
		draft->wait.object = draft->object;
	}
}

static void read_futex(struct draft *draft)
{
	const uint64_t *arguments = draft->thread->call.arguments;
	const struct named_stack *stack = draft->thread->stack;
	int command = (int)arguments[1] & FUTEX_CMD_MASK;
	bool is_shared = !(arguments[1] & FUTEX_PRIVATE_FLAG);
	uint32_t value = (uint32_t)arguments[2];
	bool looks_like_lock = command == FUTEX_WAIT && value == LOCKED_WITH_WAITERS;
	bool has_callers = stack && stack->stack->own_frame >= 0;
	struct lead lead = { .may_time_out = arguments[3], .is_shared = is_shared, .address = arguments[0] };

	/* 13 is FUTEX_LOCK_PI2, which older headers lack. */
	if (command == FUTEX_LOCK_PI || command == 13) {
		lead.kind = LEAD_FUTEX_OWNER;
	} else if (stack && stack->is_in_mutex) {
		lead.kind = LEAD_MUTEX;
	} else if (looks_like_lock && !has_callers) {
		lead.kind = LEAD_MUTEX;
		lead.is_inferred = true;
	} else if (is_shared && value > LOCKED_WITH_WAITERS && value <= FUTEX_TID_MASK && !(stack && stack->rule)) {
		/* The kernel clears a thread's id and wakes that futex when the thread exits. */
		lead.kind = LEAD_THREAD;
		lead.id = (pid_t)value;
		draft->wait.kind = WAIT_CHILD;
	}
	if (looks_like_lock || lead.kind == LEAD_FUTEX_OWNER || lead.kind == LEAD_MUTEX) {
		draft->wait.kind = WAIT_LOCK;
		draft->wait.is_idle = false;
	}
	*draft->lead = lead;
	name_futex(draft, arguments[0]);
}

static void read_descriptor(struct draft *draft, int fd, bool is_output)
{
	struct awaited_file file = { { draft->thread->tid, fd }, .is_output = is_output };

	if (draft->thread->file)
		file.file = draft->thread->file->file;
	if (draft->thread->file ? !file.file.inode : !open_files_identify(file.descriptor, &file.file))
		return;
	endpoints_classify(&file, &draft->wait);
	if (!draft->with_object)
		return;
	endpoints_describe(&draft->maker->endpoints, &file, &draft->wait);
	if (draft->wait.kind == WAIT_LOCK)
		*draft->lead = (struct lead){ LEAD_FILE_LOCK, .file = file };
	else if (!draft->wait.is_idle && (draft->wait.kind == WAIT_PIPE || draft->wait.kind == WAIT_NETWORK))
		*draft->lead = (struct lead){ LEAD_PEER, .file = file };
}

/* A poll of one descriptor is how many programs read or write with a timeout. */
static void read_poll(struct draft *draft)
{
	const struct blocked_thread *thread = draft->thread;
	struct pollfd only;
	struct open_file file;

	if ((uint32_t)thread->call.arguments[1] == 0)
		draft->wait.kind = WAIT_SLEEP;
	else if (thread->file && thread->file->file.type == S_IFSOCK)
		read_descriptor(draft, thread->file->descriptor.fd, thread->file->is_output);
	else if (!thread->file && (uint32_t)thread->call.arguments[1] == 1 && draft->with_object &&
	         stack_reader_read(&draft->maker->stacks, thread->pid, thread->tid, thread->call.arguments[0], &only,
	                           sizeof only) &&
	         open_files_identify((struct descriptor){ thread->tid, only.fd }, &file) && file.type == S_IFSOCK)
		read_descriptor(draft, only.fd, !(only.events & POLLIN));
}

static void find_locked_file(struct draft *draft)
{
	struct awaited_file file;

	if (!draft->with_object || !endpoints_find_locked_file(&draft->maker->endpoints, draft->thread->pid, &file))
		return;
	endpoints_describe(&draft->maker->endpoints, &file, &draft->wait);
	*draft->lead = (struct lead){ LEAD_FILE_LOCK, .file = file };
}

static void read_subject(struct draft *draft, enum wait_subject subject)
{
	const uint64_t *arguments = draft->thread->call.arguments;
	int first = (int)arguments[0];

	switch (subject) {
	case SUBJECT_FUTEX:
		read_futex(draft);
		break;
	case SUBJECT_INPUT:
	case SUBJECT_OUTPUT:
	case SUBJECT_FILE_LOCK:
		read_descriptor(draft, first, subject == SUBJECT_OUTPUT);
		break;
	case SUBJECT_POLLED:
		read_poll(draft);
		break;
	case SUBJECT_SELECTED:
		draft->wait.kind = first ? WAIT_POLL : WAIT_SLEEP;
		break;
	case SUBJECT_CHILD:
		*draft->lead = (struct lead){ LEAD_CHILD, .id = first > 0 ? first : 0 };
		break;
	case SUBJECT_CHILD_BY_TYPE:
		*draft->lead = (struct lead){ LEAD_CHILD, .id = first == P_PID ? (pid_t)arguments[1] : 0 };
		break;
	case SUBJECT_ANY_CHILD:
		draft->lead->kind = LEAD_CHILD;
		break;
	case SUBJECT_INTERPRETER_LOCK:
		*draft->lead = (struct lead){ LEAD_INTERPRETER_LOCK, .may_time_out = true };
		break;
	case SUBJECT_NONE:
		break;
	}
}

/* For a thread that is in no system call that has a rule. */
static void read_kernel_side(struct draft *draft, const struct wait_rule *rule)
{
	const struct blocked_thread *thread = draft->thread;

	if (rule)
		apply_rule(draft, rule);
	else /* A thread that no signal could wake is not waiting for work. */
		draft->wait.is_idle = thread->state != 'D';
	/* The threads of a file system sleep in functions of the same names as its work has. */
	if (draft->wait.kind == WAIT_DISK && !thread->is_hidden && !thread->call.program_counter &&
	    thread->state != 'D') {
		draft->wait.kind = WAIT_OTHER;
		draft->wait.is_idle = true;
	}
	if (thread->call.number < 0 && thread->call.program_counter) {
		draft->wait.kind = WAIT_FAULT;
		draft->wait.is_idle = false;
	} else if (rule && rule->subject == SUBJECT_FILE_LOCK) {
		find_locked_file(draft);
	} else if (rule) {
		read_subject(draft, rule->subject);
	}
}

static void classify(struct draft *draft)
{
	const struct blocked_thread *thread = draft->thread;
	const char *call = blocked_call_name(&thread->call);
	const struct wait_rule *by_call = wait_rules_for_call(call);
	const struct wait_rule *by_kernel = wait_rules_for_kernel_function(thread->kernel_function);
	const struct wait_rule *by_stack = thread->stack ? thread->stack->rule : NULL;

	if (thread->stack && !by_stack && by_call && by_call->subject == SUBJECT_FUTEX)
		by_stack = wait_rules_for_futex(thread->stack->stack);
	draft->wait.call = call ? call : thread->kernel_function;
	/* A stopped thread still shows the system call that the signal has interrupted. */
	if (thread->state == 'T' || thread->state == 't' || (by_kernel && by_kernel->kind == WAIT_STOPPED)) {
		draft->wait.kind = WAIT_STOPPED;
		draft->wait.call = NULL;
	} else if (!by_call) {
		read_kernel_side(draft, by_kernel);
	} else if (by_stack && by_call->is_idle && by_call->subject != SUBJECT_INPUT) {
		apply_rule(draft, by_stack);
		if (by_call->subject == SUBJECT_FUTEX && !by_stack->object)
			read_futex(draft);
		else
			read_subject(draft, by_stack->subject);
	} else {
		apply_rule(draft, by_call);
		read_subject(draft, by_call->subject);
	}
}

/* Takes over a wait, and returns it or an equal one that other threads have too. */
static struct wait *share(struct wait_maker *maker, struct wait *wait)
{
	struct wait **slot = &maker->recent[wait->hash % RECENT_WAITS];

	/* Equal stacks of different processes differ in their addresses. */
	if (*slot && (*slot)->hash == wait->hash && (*slot)->stack == wait->stack) {
		wait_release(wait);
	} else {
		wait_release(*slot);
		*slot = wait;
	}
	return wait_retain(*slot);
}

struct wait *wait_maker_make(struct wait_maker *maker, const struct blocked_thread *thread, bool with_object,
                             struct lead *lead)
{
	struct draft draft = { maker, thread, with_object, .lead = lead,
		               .wait = { .kind = WAIT_OTHER, .is_hidden = thread->is_hidden } };

	*lead = (struct lead){ .kind = LEAD_NONE };
	classify(&draft);
	draft.wait.stack = thread->stack ? thread->stack->stack : NULL;
	draft.wait.object = draft.wait.object ? shared_text_create(draft.wait.object) : NULL;
	draft.wait.call = draft.wait.call ? shared_text_create(draft.wait.call) : NULL;
	struct wait *wait = wait_create(&draft.wait);

	shared_text_release(draft.wait.object);
	shared_text_release(draft.wait.call);
	return share(maker, wait);
}
