/* The kernel's records of samples and of what gives them meaning, decoded. Each is one allocation. */
#pragma once

#include <linux/perf_event.h>

#include "src/model/profile.h"
#include "src/perf/registers.h"

enum record_kind {
	RECORD_SAMPLE,
	RECORD_SWITCH_OUT, /* The thread leaves its CPU to wait. */
	RECORD_SWITCH_IN, /* It has one again, or lost it only to another task. */
	RECORD_LOST, /* Records of the thread are missing here. */
	RECORD_MMAP, /* The text is the path. */
	RECORD_MAPS, /* The text is that of /proc/PID/maps. */
	RECORD_MAPS_UPDATE, /* Likewise, for a process that is known. */
	RECORD_MAPS_STALE, /* Mappings may have gone unseen: of this process, or with a pid of 0, of any. */
	RECORD_COMM, /* The text is the thread's name. */
	RECORD_EXEC, /* Likewise. */
	RECORD_FORK,
	RECORD_EXIT,
};

struct sample {
	uint64_t ip;
	bool in_kernel;
	bool in_guest; /* A vCPU thread was running its VM, so `ip` is the guest's. It counts as in the kernel. */
	uint64_t period; /* 0 unless it varies. */
	double extra_weight; /* For each of its events, how many more it stands for: those between sampling windows. */
	uint64_t data_address, latency;
	enum memory_level level;
	struct registers registers;
	/* The kernel's frames, the user's by their frame pointers, and a copy of the stack from its pointer up. */
	size_t kernel_depth, user_depth, stack_bytes;
	uint16_t chain_limit; /* The most frames that the two chains may have together; 0 if that is not known. */
	const uint64_t *kernel_chain, *user_chain;
	const unsigned char *stack;
};

struct mmap_info {
	uint64_t start, end, offset;
	uint64_t device, inode;
	bool executable, is_guard;
};

struct perf_record {
	enum record_kind kind;
	pid_t pid, tid;
	uint64_t time_ns;
	uint64_t order; /* Among those of the same time. For its keeper to set. */
	uint64_t window; /* Of a sample: the sampling window that has yet to scale it; or 0. Likewise. */
	size_t bytes; /* That it takes. */
	union {
		struct sample sample;
		struct mmap_info mmap;
		struct {
			pid_t pid, tid;
		} parent;
	};
	_Alignas(uint64_t) char text[];
};

/* Takes over each trace. */
struct record_sink {
	void (*take)(struct record_sink *sink, struct perf_record *record);
	/* Asked before a sample is copied out of its ring. NULL wants them all. */
	bool (*wants)(struct record_sink *sink, pid_t pid, pid_t tid, uint64_t time_ns);
};

/* Every event's records have these, and all but samples end with them. */
#define RECORD_SAMPLE_ID (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct perf_record *perf_record_create(enum record_kind kind, pid_t pid, pid_t tid, uint64_t time_ns, const char *text);
/* Copies what the sample points to. */
struct perf_record *perf_record_create_sample(pid_t pid, pid_t tid, uint64_t time_ns, const struct sample *sample);
/* Puts that question about a PERF_RECORD_SAMPLE. */
bool perf_record_is_wanted(const struct perf_event_header *raw, struct record_sink *sink);
/* For sorting pointers to traces: by time, and then by order. */
int perf_record_compare(const void *first, const void *second);
/* NULL for a record of another kind. `sample_type` is that of the event. */
struct perf_record *perf_record_decode(const struct perf_event_header *raw, uint64_t sample_type);
