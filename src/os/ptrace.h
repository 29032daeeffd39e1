/*
 * The state changes of a started command and, once it is seized, of all its threads and descendants. One thread
 * makes all these calls. When that thread ends, for whatever reason, the kernel lets every traced task go on.
 */
#pragma once

#include "src/base/error.h"
#include "src/os/task_acct.h"

enum tracee_event_kind {
	TRACEE_STOPPED, /* It waits for us. A new task is held before its first instruction. */
	TRACEE_AFTER_EXEC, /* Held just after exec. */
	TRACEE_LIBRARIES_LOADED, /* Held at the system call that shows that its dynamic linker has mapped every library.
	                          */
	TRACEE_BEFORE_EXEC, /* Held at the start of a system call that replaces its program. */
	TRACEE_EXITED, /* It is a zombie, so its final figures are still in /proc. */
};

struct tracee_event {
	enum tracee_event_kind kind;
	pid_t tid;
	/* Set by ptrace_take_event(): */
	int wait_status;
	struct task_acct usage; /* After an exit: of the process and the descendants that it waited for. */
};

/* Sets `why` to the cause and the remedy when ptrace, or a /proc file that needs its permission, is refused. */
bool ptrace_explain_refusal(int error_number, struct error *why);

bool ptrace_seize(pid_t pid, struct error *err);
/* The same for a process and the processes that it forks, but not their threads. It stops at once. */
bool ptrace_seize_processes(pid_t pid);
/* The next change, without blocking. It stays the next until it is taken. */
bool ptrace_peek_event(struct tracee_event *event);
/* Reaps a task that has exited; any other waits for ptrace_resume(). False if it has changed again meanwhile. */
bool ptrace_take_event(struct tracee_event *event);
/* Lets it go on as it would have untraced. If it `steps`, it is also held at its next system call. */
void ptrace_resume(const struct tracee_event *event, bool steps);
/* Makes a task stop. That can interrupt a system call such as epoll_wait. */
void ptrace_interrupt(pid_t tid);
/* Lets a held task go on as it would have untraced, and traces it no longer. */
void ptrace_detach(const struct tracee_event *event);
/* The process that a held task has just forked, or 0. */
pid_t ptrace_forked_child(const struct tracee_event *event);
/* At TRACEE_BEFORE_EXEC: whether the new program may gain privileges, which it would be denied while traced. */
bool ptrace_exec_may_gain_privileges(pid_t pid);
/* Whether a process that has just called exec has a dynamic linker to run first. */
bool ptrace_has_dynamic_linker(pid_t pid);
