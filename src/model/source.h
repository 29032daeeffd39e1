/* Where snapshots come from. A front end takes updates and sends commands, all from one thread, and never blocks. */
#pragma once

#include <semaphore.h>

#include "src/model/annotation.h"
#include "src/model/calls.h"
#include "src/model/profile.h"
#include "src/model/snapshot.h"

/* What a thread is doing at this moment. */
struct inspection {
	struct task task;
	char activity[320]; /* Such as "blocked in read on fd 3 (/etc/hosts)"; empty once it is gone. */
	char activity_refusal[256]; /* Why `activity` says less than it might, and the remedy; or empty. */
	char affinity[128];
	char counter_refusal[512]; /* Why it has no counters, and the remedy; or empty. */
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
	struct target_overhead cost; /* Over the whole run. */
	uint64_t own_cpu_ns; /* What pfmtop used; filled in last. */
	bool is_unknown; /* A recording has no end, so nothing here is known. */
};

enum update_kind {
	UPDATE_SNAPSHOT,
	UPDATE_NOTICE, /* Something is degraded. */
	UPDATE_REPLY, /* How a command went. */
	UPDATE_EVENTS_REFUSED, /* The events go on as they were. */
	UPDATE_INSPECTION,
	UPDATE_PROFILE, /* With each snapshot while sampling goes on, and when it ends. */
	UPDATE_SAMPLING_REFUSED, /* Sampling goes on as it was. */
	UPDATE_CODE,
	UPDATE_CALL_STATS, /* When a function is first probed, with each snapshot, and when the trigger ends. */
	UPDATE_CALLS, /* Single ones, if the trigger lists them. */
	UPDATE_CALLS_REFUSED, /* It has ended. */
	UPDATE_END, /* Nothing measured follows. */
	UPDATE_FAILURE, /* The recording cannot be written, or read, any further. */
	UPDATE_JUMP, /* What follows in a replay does not go on from what came before. */
	UPDATE_PAUSE, /* A replay has got to where it was sent, or to its end. */
	UPDATE_SCANNED, /* Each snapshot of a recording, and then one update without any. */
};

struct update {
	enum update_kind kind;
	struct snapshot *snapshot;
	char *message;
	struct inspection *inspection;
	struct event_list *events; /* Those of a refused switch. */
	struct profile *profile;
	unsigned request_id; /* Of a refused sampling or trigger. */
	struct call_stats *call_stats;
	struct call_list *calls;
	struct annotation *code;
	struct outcome outcome;
};

enum command_kind {
	COMMAND_SWITCH_EVENTS, /* Takes effect at the end of the interval, which it brings forward. */
	COMMAND_ZERO_TOTALS, /* Likewise. */
	COMMAND_SET_INTERVAL,
	COMMAND_INSPECT, /* Now and with each snapshot, until another task is named. A tid of 0 names none. */
	COMMAND_SIGNAL,
	COMMAND_SAMPLE, /* Begins a new profile in place of the present one. */
	COMMAND_END_SAMPLING,
	COMMAND_RESTART_SAMPLING, /* Of the buffers that stopped when they were full. */
	COMMAND_READ_CODE, /* Of a function of the newest profile. It works after the end too. */
	COMMAND_MEASURE_CALLS, /* In place of the present one; without a request, none. */
	COMMAND_STOP, /* Measures once more, after waiting up to `ns` for a started command to exit. */
	COMMAND_SUSPEND, /* These two are for a live source's own suspend(). */
	COMMAND_RESUME,
	COMMAND_SEEK, /* These three are for a replay, which obeys only them, COMMAND_READ_CODE and COMMAND_STOP. */
	COMMAND_SCAN,
	COMMAND_END_SCAN,
};

/* Where a replay is to go: to an interval, to the first that ends at a time or later, or with neither nowhere. */
struct replay_position {
	uint64_t interval;
	double time;
	double speed; /* At which it plays on from there; 0 pauses. */
};

/* Ctrl-C reaches a started command too, and its last figures and its status are worth this wait. */
#define INTERRUPT_GRACE_NS UINT64_C(1000000000)

struct command {
	enum command_kind kind;
	struct event_list *events; /* The source takes over this reference. */
	uint64_t ns;
	struct task task;
	int signal;
	struct sampling sampling;
	const struct profile *profile; /* To read the code of its symbol. It need only last for the call. */
	uint32_t symbol;
	struct call_request *call_request; /* The source takes it over; `events` holds its reference to them. */
	struct replay_position position;
	sem_t *done; /* To post once the target is free of all counters. */
};

/* How much a recording has. It grows while the file is being written. */
struct recording_extent {
	double first_time, last_time; /* The beginning of its first interval, and the end of its last. */
	uint64_t intervals;
	bool is_finished; /* Nobody writes to it any more. */
	bool has_end;
};

struct source {
	int fd; /* Readable while an update waits. */
	/* The oldest update, for the caller to pass to source_free_update(); or NULL. */
	struct update *(*take)(struct source *source);
	void (*send)(struct source *source, const struct command *command);
	void (*close)(struct source *source);
	const struct recording_extent *extent; /* Of a replay; otherwise NULL. */
	/*
	 * Before pfmtop stops, takes everything that costs the target off it; afterwards, puts it back. Returns once
	 * that is done. The two alternate, and may also come after UPDATE_END.
	 */
	void (*suspend)(struct source *source, bool is_suspended);
};

/* Of one that has something measured, or a message. */
struct update *source_copy_update(const struct update *update);
/* Roughly the memory that it keeps. */
size_t source_update_bytes(const struct update *update);
void source_free_update(struct update *update);
