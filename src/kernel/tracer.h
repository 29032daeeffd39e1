/*
 * The state changes of a started command and, once it is seized, of all its threads and descendants. One thread
 * makes all these calls. When that thread ends, for whatever reason, the kernel lets every traced task go on.
 */
#pragma once

#include "src/base/error.h"
#include "src/kernel/usage.h"

enum change_kind {
	CHANGE_HELD, /* It waits for us. A new task is held before its first instruction. */
	CHANGE_EXEC, /* Held just after exec. */
	CHANGE_LOADED, /* Held at the system call that shows that its dynamic linker has mapped every library. */
	CHANGE_BEFORE_EXEC, /* Held at the start of a system call that replaces its program. */
	CHANGE_EXIT, /* It is a zombie, so its final figures are still in /proc. */
};

struct change {
	enum change_kind kind;
	pid_t tid;
	/* Set by tracer_take(): */
	int wait_status;
	struct usage usage; /* After an exit: of the process and the descendants that it waited for. */
};

bool tracer_seize(pid_t pid, struct error *err);
/* The same for a process and the processes that it forks, but not their threads. It stops at once. */
bool tracer_seize_processes(pid_t pid);
/* The next change, without blocking. It stays the next until it is taken. */
bool tracer_next(struct change *change);
/* Reaps a task that has exited; any other waits for tracer_resume(). False if it has changed again meanwhile. */
bool tracer_take(struct change *change);
/* Lets it go on as it would have untraced. If it `steps`, it is also held at its next system call. */
void tracer_resume(const struct change *change, bool steps);
/* Makes a task stop. That can interrupt a system call such as epoll_wait. */
void tracer_interrupt(pid_t tid);
/* Lets a held task go on as it would have untraced, and traces it no longer. */
void tracer_detach(const struct change *change);
/* The process that a held task has just forked, or 0. */
pid_t tracer_forked(const struct change *change);
/* At CHANGE_BEFORE_EXEC: whether the new program may gain privileges, which it would be denied while traced. */
bool tracer_exec_may_gain(pid_t pid);
/* Whether a process that has just called exec has a dynamic linker to run first. */
bool tracer_has_linker(pid_t pid);
