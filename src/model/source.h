/*
 * The interface between a front end, which is the screen or a report, and whatever supplies its data: the live
 * collector, a recorder wrapped around that, or the replay of a recording. The front end takes updates and sends
 * commands, all from one thread, and neither blocks.
 */
#pragma once

#include <semaphore.h>

#include "src/model/annotation.h"
#include "src/model/calls.h"
#include "src/model/profile.h"
#include "src/model/strip.h"

/* What a thread is doing at this moment. */
struct inspection {
	struct task task;
	char activity[320]; /* Such as "blocked in read on fd 3 (/etc/hosts)"; empty once the thread is gone. */
	char activity_refusal[256]; /* Why `activity` says less than it might, and the remedy; or empty. */
	char affinity[128]; /* The CPUs that it may run on. */
	char counter_refusal[512]; /* Why the thread has no counters, and the remedy; or empty. */
};

enum ending {
	ENDED_BY_TARGET, /* The target exited. */
	ENDED_BY_LIMIT, /* The number of intervals, or the duration, that the user asked for has passed. */
	ENDED_BY_REQUEST,
};

/* How a run ended. */
struct outcome {
	enum ending ending;
	int exit_status; /* Of a started command that has exited; otherwise -1. */
	uint64_t threads, threads_counted; /* All the threads that were seen, and those that had counters. */
	struct target_overhead cost; /* Over the whole run. */
	uint64_t own_cpu_ns; /* The CPU time that pfmtop itself used; filled in last. */
	bool is_unknown; /* The recording was cut short before its end, so the other fields mean nothing. */
};

enum update_kind {
	UPDATE_SNAPSHOT,
	UPDATE_NOTICE, /* `message` says what does not work here, and the remedy. */
	UPDATE_REPLY, /* `message` says how a command went, or how slow work is going. */
	UPDATE_EVENTS_REFUSED, /* COMMAND_SWITCH_EVENTS failed, and the old events are still counted. */
	UPDATE_INSPECTION,
	UPDATE_PROFILE, /* Comes with each snapshot while sampling goes on, and when sampling ends. */
	UPDATE_SAMPLING_REFUSED, /* COMMAND_SAMPLE failed, and earlier sampling goes on. */
	UPDATE_CODE, /* The answer to COMMAND_READ_CODE. */
	UPDATE_CALL_STATS, /* Comes when a function is first probed, with each snapshot, and when the probes go. */
	UPDATE_CALLS, /* Single calls, if the call request asks for them to be listed. */
	UPDATE_CALLS_REFUSED, /* The call request failed, and no calls are measured any more. */
	UPDATE_END, /* The run is over. No measurements follow. */
	UPDATE_FAILURE, /* The recording cannot be written, or read, any further. */
	UPDATE_JUMP, /* A replay has skipped: the next snapshot does not follow on from the last. */
	UPDATE_PAUSE, /* A replay has stopped at the interval that it was sent to, or at its end. */
	UPDATE_SCANNED, /* After COMMAND_SCAN: one for each snapshot of the recording, and a last one without any. */
	UPDATE_STRIP, /* The source's `strip` has grown. */
};

/* It owns what it points to. The fields that its kind does not use are zero. */
struct update {
	enum update_kind kind;
	struct snapshot *snapshot;
	char *message;
	bool is_recorded; /* The notice was given when a recording was made, and not by its replay. */
	struct inspection *inspection;
	struct event_list *events; /* The events that were refused. */
	struct profile *profile;
	unsigned request_id; /* The id of the sampling or call request that was refused. */
	struct call_stats *call_stats;
	struct call_list *calls;
	struct annotation *code;
	struct outcome outcome;
};

/* What a source can do. Each bit stands for the commands that are listed under its name below. */
enum source_ability {
	SOURCE_CAN_COUNT = 1 << 0, /* It measures a running target, so its newest snapshot is the present. */
	SOURCE_CAN_SAMPLE = 1 << 1,
	SOURCE_CAN_PROBE = 1 << 2,
	SOURCE_CAN_INSPECT = 1 << 3,
	SOURCE_CAN_SIGNAL = 1 << 4,
	SOURCE_CAN_SEEK = 1 << 5, /* It plays a recording, and has an `extent`. */
};

enum command_kind {
	/* Any source */
	COMMAND_READ_CODE, /* Asks for a function's source lines and instructions. It works after UPDATE_END too. */
	COMMAND_STOP, /* Waits up to `ns` for a started command to exit, measures once more, and ends the run. */
	/* SOURCE_CAN_COUNT. The first two end the present interval at once, and take effect from the next. */
	COMMAND_SWITCH_EVENTS,
	COMMAND_ZERO_TOTALS,
	COMMAND_SET_INTERVAL,
	COMMAND_READ_WAITS, /* Replaces the present request for waits. One with an id of 0 only ends that. */
	/* SOURCE_CAN_SAMPLE */
	COMMAND_SAMPLE, /* Begins a new profile in place of the present one. */
	COMMAND_END_SAMPLING,
	COMMAND_RESTART_SAMPLING, /* Restarts the sample buffers that stopped when they were full. */
	COMMAND_DOWNLOAD, /* Downloads missing debug files. It needs a profile, and works after UPDATE_END too. */
	/* SOURCE_CAN_PROBE */
	COMMAND_MEASURE_CALLS, /* Replaces the present call request. Without a request, removes the probes. */
	/* SOURCE_CAN_INSPECT */
	COMMAND_INSPECT, /* Inspects `task` now and with each snapshot, until another is named. A tid of 0 names none.
	                  */
	/* SOURCE_CAN_SIGNAL */
	COMMAND_SIGNAL,
	COMMAND_ASK_FOR_NAMES, /* Has the runtime of the process `task` write its perf map. It needs a profile. */
	/* SOURCE_CAN_SEEK */
	COMMAND_SEEK,
	COMMAND_SCAN, /* Sends every snapshot of the recording, without moving the position. */
	COMMAND_END_SCAN,
	/* Not for front ends: the live source's suspend() sends these to its own thread. */
	COMMAND_SUSPEND,
	COMMAND_RESUME,
};

/* Where a replay is to go: to an interval, or to the first that ends at `time` or later. With neither it stays. */
struct replay_position {
	uint64_t interval; /* Its number, from 1. */
	double time; /* Unix seconds. */
	double speed; /* The speed at which the replay goes on from there; 0 pauses. */
};

/* How long to wait after Ctrl-C for a started command, which gets the signal too, to exit and give its last figures. */
#define INTERRUPT_GRACE_NS UINT64_C(1000000000)

struct command {
	enum command_kind kind;
	struct event_list *events; /* The source takes over this reference. */
	uint64_t ns;
	struct task task;
	int signal;
	struct sampling sampling;
	/* For COMMAND_READ_CODE. A live source needs the newest profile. It need only outlast send(). */
	const struct profile *profile;
	uint32_t symbol; /* For COMMAND_READ_CODE: the function's index in `profile`. */
	struct call_request *call_request; /* The source frees it. `events` is the reference to its events. */
	struct wait_request wait_request;
	struct replay_position position;
	sem_t *done; /* For COMMAND_SUSPEND: posted once the target is free of all counters. */
};

/* The span of time that a recording covers. It grows while the file is being written. */
struct recording_extent {
	double first_time, last_time; /* The beginning of its first interval, and the end of its last. */
	uint64_t intervals; /* The number of its last. */
	bool is_finished; /* Nobody writes to it any more. */
	bool has_end; /* The run ended normally, and its outcome is recorded. */
	uint64_t dropped_intervals; /* How many of the first ones a flight recorder has dropped since it was opened. */
};

struct source {
	int fd; /* Readable while an update waits. */
	/* The oldest update, for the caller to pass to source_free_update(); or NULL. */
	struct update *(*take)(struct source *source);
	void (*send)(struct source *source, const struct command *command);
	void (*close)(struct source *source);
	const struct recording_extent *extent; /* NULL without SOURCE_CAN_SEEK. */
	/*
	 * Call with true before pfmtop is stopped as a job, to remove all that costs the target, and with false
	 * afterwards, to put it back. Blocks until that is done. It may also be called after UPDATE_END.
	 */
	void (*suspend)(struct source *source, bool is_suspended);
	unsigned abilities; /* Bits of enum source_ability. */
	/* A replay for the screen fills this in the background, and keeps it up to date. So does the
	 * page of a long part of a folder, at once. Otherwise it is NULL. */
	const struct strip *strip;
};

struct update *source_new_message(enum update_kind kind, const char *message);
/* Copies the measurements and the message, and nothing else. */
struct update *source_copy_update(const struct update *update);
/* Roughly how much memory the update keeps in use. */
size_t source_update_bytes(const struct update *update);
void source_free_update(struct update *update);
