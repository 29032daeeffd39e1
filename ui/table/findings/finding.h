/* A finding is one thing that slows the target. A verdict has them all, with what was ruled out or not checked. */
#pragma once

#include "ui/table/findings/wait_groups.h"

enum finding_kind {
	FINDING_DEADLOCK,
	FINDING_LOCK,
	FINDING_DISK,
	FINDING_THROTTLED,
	FINDING_STEAL,
	FINDING_CPU_CONTENTION,
	FINDING_CPU_BOUND,
	FINDING_SHORT_PROCESSES,
	FINDING_MEMORY_GROWTH,
	FINDING_FAULTS,
	FINDING_KIND_COUNT,
};

enum {
	MAX_FINDINGS = 5
};

/* How much time findings are worked out from, unless the user says otherwise. */
#define FINDING_SPAN_NS (5 * NS_PER_SECOND)
/* Growth takes this long to show. */
#define LEAST_GROWTH_SPAN_NS (1.9 * NS_PER_SECOND)
/* A moment's trouble is worth neither the header nor the timeline. */
#define LEAST_FINDING_SPAN_NS (2.5 * NS_PER_SECOND)
/* However short the intervals are, a running verdict is made only this often. */
#define FINDING_PERIOD_NS (900 * NS_PER_MS)

extern const char *const finding_kind_names[FINDING_KIND_COUNT];

/* It borrows from the evidence. */
struct finding {
	enum finding_kind kind;
	uint64_t key; /* The same in every verdict that has this finding. */
	unsigned rank; /* From 1. */
	double score;
	bool is_weak; /* It is below its rule's threshold, and counts only as the cause of another. */
	bool is_near; /* It is weak, but so near that threshold or so uncertain that it cannot be ruled out. */
	bool is_doubtful; /* Its figure is too uncertain for a finding, however high it is. */
	bool is_rough; /* It rests on too few glances for a percentage. */
	bool is_marginal; /* It is not far above that threshold. */
	struct finding *cause; /* The finding that it is a symptom of; or NULL. */

	/* It is about a group of threads, or else about a process. */
	struct wait_group group;
	const struct process_evidence *process;
	struct count percent; /* Of the threads' wall time, or of one CPU; VALUE_NONE if that is not known. */
	double rate; /* Of bytes, faults or processes, per second; NAN if there is none. */
	bool is_sum; /* `percent` is the sum of the threads' shares, and not their mean. */
	bool is_burst; /* A thread that mostly waits for events now and then runs for long. */

	const char *object;
	const struct wait_frame *frame; /* The function that it is in; or NULL. */
	const struct wait_stack *stack;
	struct culprit culprit; /* Its role is CULPRIT_NONE without one. */
	/* Where the threads run, or else the culprit: the function with most of the samples under it, and in it. */
	struct run_place place, hottest;

	struct breakdown breakdown; /* Of CPU-bound threads; filled in by finding_text_tell(). */

	bool has_hidden_rivals; /* Tasks that cannot be seen use the CPUs; filled in by finding_text_tell(). */

	/* These are owned, and filled in by finding_text_tell(). */
	char *summary, *next;
	struct vector sentences; /* The evidence. */
};

enum check_outcome {
	CHECK_RULED_OUT,
	CHECK_FOUND,
	CHECK_INCONCLUSIVE,
	CHECK_NOT_DONE,
};

/* What has come of looking for one kind of finding. */
struct finding_check {
	enum finding_kind kind;
	enum check_outcome result;
	const char *obstacle; /* Why it could not be checked in full, and the remedy; or NULL. */
	char *suspect; /* Owned: what has come near to a finding, if it is inconclusive; or NULL. */
};

/* Zeroed means empty. */
struct verdict {
	const struct evidence *evidence;
	struct vector findings; /* Owned; the worst first, and each symptom after its cause. */
	struct vector others; /* Owned: the weak findings, and those beyond MAX_FINDINGS. */
	unsigned left_out; /* How many are beyond MAX_FINDINGS. */

	/* These are filled in by finding_text_tell(). */
	struct finding_check checks[FINDING_KIND_COUNT];
	const char *absence; /* Why there was nothing to judge, and the remedy; or NULL. */
	bool offers_keys; /* As in `struct finding_origin`. */
};

/* The finding's thread or process. The tid is 0 for a process, and both ids for threads that came and went. */
struct finding_subject {
	struct row_key key;
	pid_t pid, tid;
	const char *name, *process_name;
};

struct finding_subject finding_subject(const struct finding *finding);
/* The top-down shares of the finding's threads together. */
struct breakdown finding_breakdown(const struct finding *finding, const struct evidence *evidence,
                                   const struct vector *metrics);
void finding_free_verdict(struct verdict *verdict);
