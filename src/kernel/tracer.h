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
	CHANGE_EXIT, /* It is a zombie, so its final figures are still in /proc. */
};

struct change {
	enum change_kind kind;
	pid_t tid;
	/* Set by tracer_release() after an exit: */
	int wait_status;
	struct usage usage; /* Of the process and the descendants that it waited for. */
};

bool tracer_seize(pid_t pid, struct error *err);
/* The next change, without blocking. The task stays as it is until tracer_release(). */
bool tracer_next(struct change *change);
/* Lets the task go on as it would have untraced, or reaps it. False if it has changed again meanwhile. */
bool tracer_release(struct change *change);
