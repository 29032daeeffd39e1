/*
 * The records that sampling works with, decoded from the raw ones in a perf ring: samples, context switches, and the
 * sideband records (mmap, comm, fork, exit). pfmtop also makes some of its own. A record is a single allocation, which
 * its owner passes to free(); one that may be from a pool goes to record_pool_free() instead. The collector thread
 * creates records and hands them to the analyser thread.
 */
#pragma once

#include <linux/perf_event.h>

#include "src/model/profile.h"
#include "src/perf/registers.h"

enum record_kind {
	RECORD_SAMPLE,
	RECORD_SWITCH_OUT, /* The thread leaves its CPU in order to wait. */
	RECORD_SWITCH_IN, /* The thread is not waiting: it has got a CPU again, or was only preempted. */
	RECORD_LOST, /* Samples or switches of this thread were lost here; of any thread if the tid is 0. */
	RECORD_MMAP, /* The text is the mapped file's path. */
	RECORD_MAPS, /* The text is that of /proc/PID/maps, and replaces all that is known of the process. */
	RECORD_MAPS_UPDATE, /* The text is that of /proc/PID/maps, and is merged into what is known. */
	RECORD_MAPS_STALE, /* This process may have mappings that went unseen; any process if the pid is 0. */
	RECORD_COMM, /* The text is the thread's new name. */
	RECORD_EXEC, /* The text is the new program's name. */
	RECORD_FORK,
	RECORD_EXIT,
};

enum {
	CACHE_LINE_BYTES = 64 /* On most CPUs. It is the step for prefetching records. */
};

struct syscall_return {
	int number;
	int64_t result;
	bool is_32_bit; /* A 32-bit program made the call, and so numbers it differently. */
};

struct sample {
	uint64_t ip;
	bool in_kernel;
	bool in_guest; /* A vCPU thread was running its VM, so `ip` is the guest's. It counts as in the kernel. */
	uint64_t period; /* The events since the sample before; 0 if the period is fixed. */
	/* The sample counts 1 + this many times, to stand for the pauses between sampling windows. */
	double extra_weight;
	uint32_t
		repeats; /* How many later samples were the same in all but their time, and are merged into this one. */
	uint64_t data_address, latency;
	enum memory_level level;
	unsigned accesses; /* A set of `enum memory_access`, if the sample has the source of its data. */
	struct registers registers;
	struct syscall_return syscall; /* If the sample has raw data, which is that of raw_syscalls:sys_exit. */
	/* The sizes of the kernel's call chain, the user's frame-pointer chain, and the copy of the user stack. */
	size_t kernel_depth, user_depth, stack_bytes;
	/*
	 * How much of the stack the kernel was asked to copy, or 0; and how much it did. It stops at the end of the
	 * stack, and at a page that the thread has never touched. pfmtop may keep less, which `stack_bytes` then says.
	 */
	uint16_t stack_limit, copied_bytes;
	uint16_t unpacked_bytes; /* If not 0: the size of the copy, of which `stack` holds only the changes. */
	uint16_t chain_limit; /* The most frames that the two chains may have together; 0 if that is not known. */
	const uint64_t *kernel_chain, *user_chain;
	const unsigned char *stack;
};

struct mmap_info {
	uint64_t start, end, offset;
	uint64_t device, inode;
	/* `is_guard` means PROT_NONE, as below a thread's stack. */
	bool executable, is_guard;
};

struct perf_record {
	enum record_kind kind;
	pid_t pid, tid;
	uint64_t time_ns;
	uint64_t order; /* The order of arrival, which breaks ties in time. The sampler sets it. */
	uint64_t window; /* For a sample: the number of the sampling window that it was taken in; or 0. */
	size_t bytes; /* The size of the allocation. */
	struct record_block *block; /* If it is from a pool; otherwise NULL. */
	union {
		struct sample sample;
		struct mmap_info mmap;
		struct {
			pid_t pid, tid;
		} parent;
	};
	_Alignas(uint64_t) char text[];
};

/* Where a ring's records go. `take` becomes the owner of each record. */
struct record_sink {
	void (*take)(struct record_sink *sink, struct perf_record *record);
	/* Is asked before a sample is copied out of its ring. If NULL, all samples are wanted. */
	bool (*wants)(struct record_sink *sink, pid_t pid, pid_t tid, uint64_t time_ns);
	/* Gets the wanted samples of a sampling event in place of `take`. It may change `view`, but must copy it to
	 * keep it. */
	void (*take_view)(struct record_sink *sink, struct perf_record *view);
};

/* The sample_type bits that every event has. Records other than samples end with these fields (sample_id_all). */
#define RECORD_SAMPLE_ID (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct perf_record *perf_record_create(enum record_kind kind, pid_t pid, pid_t tid, uint64_t time_ns, const char *text);
/* Copies the sample, with the chains and the stack that it points to. */
struct perf_record *perf_record_create_sample(pid_t pid, pid_t tid, uint64_t time_ns, const struct sample *sample);
/* The same in two steps: the size of the record, and writing it to memory of that size. */
size_t perf_record_sample_bytes(const struct sample *sample);
void perf_record_place_sample(struct perf_record *record, pid_t pid, pid_t tid, uint64_t time_ns,
                              const struct sample *sample);
/* Decodes a raw PERF_RECORD_SAMPLE in place: the chains and the stack of `view` point into it. */
void perf_record_view_sample(const struct perf_event_header *raw, uint64_t sample_type, struct perf_record *view);
/* Asks the sink whether it wants a raw PERF_RECORD_SAMPLE. */
bool perf_record_is_wanted(const struct perf_event_header *raw, struct record_sink *sink);
/* Compares pointers to records for qsort(): by time, and then by order of arrival. */
int perf_record_compare(const void *first, const void *second);
/* Decodes a raw record of an event with this `sample_type`. NULL for a type of record that sampling does not use. */
struct perf_record *perf_record_decode(const struct perf_event_header *raw, uint64_t sample_type);
/* Decodes the user registers of a raw sample, which start at `words`, and the copy of the stack if one follows. */
void perf_record_decode_user_state(const struct perf_event_header *raw, const uint64_t *words, struct sample *sample);
