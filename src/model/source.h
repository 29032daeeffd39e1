/* Where snapshots come from. A front end takes updates and sends commands, all from one thread, and never blocks. */
#pragma once

#include "src/model/snapshot.h"

/* What a thread is doing at this moment. */
struct inspection {
	struct task task;
	char activity[320]; /* Such as "blocked in read on fd 3 (/etc/hosts)"; empty once it is gone. */
	char withheld[256]; /* Why `activity` says less than it might, and the remedy; or empty. */
	char affinity[128];
	char no_session[512]; /* Why it has no counters, and the remedy; or empty. */
};

enum ending {
	ENDED_BY_TARGET, /* It exited. */
	ENDED_BY_LIMIT, /* Of intervals or of time. */
	ENDED_BY_REQUEST,
};

struct outcome {
	enum ending ending;
	int exit_status; /* Of a started command that has exited; otherwise -1. */
	uint64_t threads, threads_counted; /* All that were seen, and those that had a session. */
};

enum update_kind {
	UPDATE_SNAPSHOT,
	UPDATE_NOTICE, /* Something is degraded. */
	UPDATE_REPLY, /* How a command went. */
	UPDATE_SWITCH_REFUSED, /* The events go on as they were. */
	UPDATE_INSPECTION,
	UPDATE_END, /* No snapshot follows. */
};

struct update {
	enum update_kind kind;
	struct snapshot *snapshot;
	char *message;
	struct inspection *inspection;
	struct event_list *events; /* Those of a refused switch. */
	struct outcome outcome;
};

enum command_kind {
	COMMAND_SWITCH_EVENTS, /* Takes effect at the end of the interval, which it brings forward. */
	COMMAND_ZERO_TOTALS, /* Likewise. */
	COMMAND_SET_INTERVAL,
	COMMAND_INSPECT, /* Now and with each snapshot, until another task is named. A tid of 0 names none. */
	COMMAND_SIGNAL,
	COMMAND_STOP, /* Measures once more, after waiting up to `ns` for a started command to exit. */
};

/* Ctrl-C reaches a started command too, and its last figures and its status are worth this wait. */
#define INTERRUPT_GRACE_NS UINT64_C(1000000000)

struct command {
	enum command_kind kind;
	struct event_list *events; /* The source takes over this reference. */
	uint64_t ns;
	struct task task;
	int signal;
};

struct source {
	int fd; /* Readable while an update waits. */
	/* The oldest update, for the caller to pass to source_free_update(); or NULL. */
	struct update *(*take)(struct source *source);
	void (*send)(struct source *source, const struct command *command);
	void (*close)(struct source *source);
};

void source_free_update(struct update *update);
