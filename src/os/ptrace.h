/*
 * Follows a started command with ptrace and waitid: its exit and, once it is seized, the stops of its threads and
 * descendants (the tracees). One thread makes all these calls. When that thread ends, for whatever reason, the kernel
 * lets every tracee go on.
 */
#pragma once

#include "src/base/error.h"
#include "src/os/task_acct.h"

enum tracee_event_kind {
	TRACEE_STOPPED, /* A stop that is none of those below, such as a new task's first. */
	TRACEE_AFTER_EXEC, /* Stopped just after exec. */
	/* Stopped at the system call that shows that its dynamic linker has mapped every library. */
	TRACEE_LIBRARIES_LOADED,
	TRACEE_BEFORE_EXEC, /* Stopped at the start of execve or execveat. */
	TRACEE_EXITED, /* A zombie until the event is taken, so its final figures are still in /proc. */
};

struct tracee_event {
	enum tracee_event_kind kind;
	pid_t tid;
	/* Set by ptrace_take_event(): */
	int wait_status;
	struct task_acct usage; /* After an exit: what the process and the descendants that it waited for used. */
};

/* Sets `why` to the cause and the remedy when ptrace, or a /proc file that needs its permission, is refused. */
bool ptrace_explain_refusal(int error_number, struct error *why);

/* Seizes a process with all the threads and processes that it creates from now on. */
bool ptrace_seize(pid_t pid, struct error *err);
/* Seizes a process and the processes that it forks, but not their threads. The process stops at once. */
bool ptrace_seize_processes(pid_t pid);
/* The next event, without blocking. It stays the next one until ptrace_take_event(). */
bool ptrace_peek_event(struct tracee_event *event);
/*
 * Takes an event: reaps a task that has exited, and leaves any other stopped for ptrace_resume() or ptrace_detach().
 * False if the task has changed its state again meanwhile.
 */
bool ptrace_take_event(struct tracee_event *event);
/* Lets a stopped tracee go on as it would have untraced. With `steps`, it stops again at its next system call. */
void ptrace_resume(const struct tracee_event *event, bool steps);
/* Makes a tracee stop. That can interrupt a system call such as epoll_wait. */
void ptrace_interrupt(pid_t tid);
/* Lets a stopped tracee go on as it would have untraced, and traces it no longer. */
void ptrace_detach(const struct tracee_event *event);
/* The process that a stopped tracee has just forked, or 0. */
pid_t ptrace_forked_child(const struct tracee_event *event);
/*
 * At TRACEE_BEFORE_EXEC: whether the new program may gain privileges, which the kernel would deny it while it is
 * traced. Also true if that cannot be found out.
 */
bool ptrace_exec_may_gain_privileges(pid_t pid);
/* Whether a process that has just called exec has a dynamic linker to run first, or is one. */
bool ptrace_has_dynamic_linker(pid_t pid);
