#include "ui/table/findings/finding_order.h"

#include <math.h>

#include "src/base/alloc.h"
#include "ui/table/findings/known_locks.h"

enum {
	MAX_LINKED = 64 /* Causes are sought only among this many findings with the highest scores. */
};

/* A process with this many faults for each second of its CPU time spends much of that on them. */
static const double dense_faults = 50e3;
static const double least_explained = 0.1;
static const double page_bytes = 4096;

static bool holder_is_member(const struct finding *cause, const struct finding *lock, enum wait_kind doing)
{
	const struct culprit *holder = &lock->culprit;

	return holder->role == CULPRIT_HOLDER && holder->doing && holder->doing->kind == doing &&
	       lock->group.doing_share >= 0.5 && wait_groups_has(&cause->group, holder->tid);
}

static bool is_same_program(const struct finding *a, const struct finding *b)
{
	return wait_groups_name_key(finding_subject(a).process_name) ==
	       wait_groups_name_key(finding_subject(b).process_name);
}

static bool holder_is_at_disk(const struct finding *disk, const struct finding *lock)
{
	const struct known_lock *known = known_locks_find(lock->group.wait);
	double member_ns = lock->group.ns / (double)lock->group.members.count;

	/* The log's holder may be waiting for a CPU instead, and then the disk explains little of the queue's time. */
	if (known && known->guards_flush && disk->group.ns < least_explained * member_ns)
		return false;
	return known && known->guards_flush ? is_same_program(disk, lock) : holder_is_member(disk, lock, WAIT_DISK);
}

static bool holder_is_held_back(const struct finding *cause, const struct finding *lock)
{
	return holder_is_member(cause, lock, WAIT_RUNNING);
}

static bool holder_is_that_thread(const struct finding *lock, const struct finding *running)
{
	return holder_is_member(running, lock, WAIT_RUNNING);
}

static bool has_that_thread(const struct finding *cause, const struct finding *symptom)
{
	return wait_groups_has(&cause->group, finding_subject(symptom).tid);
}

static bool is_same_process(const struct finding *cause, const struct finding *symptom)
{
	return finding_subject(cause).pid == finding_subject(symptom).pid;
}

static bool is_own_rival(const struct finding *running, const struct finding *contention)
{
	return has_that_thread(running, contention) && contention->culprit.role &&
	       wait_groups_has(&running->group, contention->culprit.tid);
}

/* A burst would stall its thread on an idle machine too. */
static bool bursts_in_that_thread(const struct finding *running, const struct finding *contention)
{
	return running->is_burst && has_that_thread(running, contention);
}

static bool is_of_storm(const struct finding *storm, const struct finding *symptom)
{
	return is_same_process(storm, symptom) || !finding_subject(symptom).pid;
}

static bool faults_on_new_memory(const struct finding *growth, const struct finding *faults)
{
	return faults->process && is_same_process(growth, faults) && growth->rate / page_bytes >= faults->rate / 2;
}

static bool runs_for_faults(const struct finding *faults, const struct finding *running)
{
	const struct process_evidence *process = faults->process;

	return process && is_same_process(faults, running) &&
	       process->faults >= dense_faults * process->cpu_ns / NS_PER_SECOND;
}

/* The first that fits wins. */
static const struct finding_link {
	enum finding_kind cause, symptom;
	bool (*holds)(const struct finding *cause, const struct finding *symptom);
} links[] = {
	{ FINDING_DISK, FINDING_LOCK, holder_is_at_disk },
	{ FINDING_THROTTLED, FINDING_LOCK, holder_is_held_back },
	{ FINDING_THROTTLED, FINDING_CPU_CONTENTION, has_that_thread },
	{ FINDING_THROTTLED, FINDING_CPU_BOUND, has_that_thread },
	{ FINDING_SHORT_PROCESSES, FINDING_CPU_CONTENTION, is_of_storm },
	{ FINDING_SHORT_PROCESSES, FINDING_CPU_BOUND, is_of_storm },
	{ FINDING_SHORT_PROCESSES, FINDING_FAULTS, is_same_process },
	{ FINDING_MEMORY_GROWTH, FINDING_FAULTS, faults_on_new_memory },
	{ FINDING_FAULTS, FINDING_CPU_BOUND, runs_for_faults },
	{ FINDING_LOCK, FINDING_CPU_BOUND, holder_is_that_thread },
	{ FINDING_CPU_BOUND, FINDING_CPU_CONTENTION, is_own_rival },
	{ FINDING_CPU_BOUND, FINDING_CPU_CONTENTION, bursts_in_that_thread },
	{ FINDING_CPU_CONTENTION, FINDING_CPU_BOUND, has_that_thread },
	{ FINDING_STEAL, FINDING_CPU_BOUND, has_that_thread },
};

static bool follows_from(const struct finding *finding, const struct finding *cause)
{
	while (finding && finding != cause)
		finding = finding->cause;
	return finding;
}

static void apply_link(const struct finding_link *link, const struct vector *findings)
{
	VECTOR_EACH (struct finding, symptom, findings) {
		VECTOR_EACH (struct finding, cause, findings) {
			/*
			 * Threads that take turns at the disk may each spend little time there, yet hold up all the
			 * rest.
			 */
			bool counts = !cause->is_weak || cause->kind == FINDING_DISK;

			if (symptom->kind != link->symptom || cause->kind != link->cause || symptom->cause ||
			    symptom->is_weak || !counts || follows_from(cause, symptom) || !link->holds(cause, symptom))
				continue;
			symptom->cause = cause;
			cause->is_weak = false;
			for (struct finding *above = cause; above; above = above->cause)
				above->score = fmax(above->score, symptom->score);
		}
	}
}

static bool outranks_growth(const struct finding *other, const struct finding *growth)
{
	if (other->kind == FINDING_CPU_BOUND)
		return is_same_process(growth, other) && !follows_from(other, growth);
	return other->kind <= FINDING_THROTTLED && !other->is_weak && is_same_program(growth, other);
}

/* Growth is a worry for later, so it follows whatever slows the same program now. */
static void lower_growth(const struct vector *findings)
{
	VECTOR_EACH (struct finding, growth, findings)
		VECTOR_EACH (const struct finding, other, findings)
			if (growth->kind == FINDING_MEMORY_GROWTH && outranks_growth(other, growth))
				growth->score = fmin(growth->score, other->score / 2);
}

static int by_score(const void *first, const void *second)
{
	const struct finding *a = *(struct finding *const *)first;
	const struct finding *b = *(struct finding *const *)second;

	return a->score != b->score         ? ORDER(b->score, a->score)
	       : a->group.ns != b->group.ns ? ORDER(b->group.ns, a->group.ns)
	                                    : ORDER(a->key, b->key);
}

static void list_symptoms(struct verdict *verdict, const struct vector *candidates, const struct finding *cause)
{
	VECTOR_EACH (struct finding, finding, candidates) {
		if (finding->cause != cause || finding->is_weak || verdict->findings.count == MAX_FINDINGS)
			continue;
		vector_remove(&verdict->others, finding);
		vector_push(&verdict->findings, finding);
		finding->rank = (unsigned)verdict->findings.count;
		list_symptoms(verdict, candidates, finding);
	}
}

void finding_order_rank(struct verdict *verdict)
{
	struct vector candidates = { 0 };

	VECTOR_EACH (struct finding, finding, &verdict->others)
		if (!finding->is_weak || finding->kind == FINDING_DISK)
			vector_push(&candidates, finding);
	ARRAY_SORT(&candidates, by_score);
	candidates.count = candidates.count < MAX_LINKED ? candidates.count : MAX_LINKED;
	for (size_t i = 0; i < COUNT_OF(links); i++)
		apply_link(&links[i], &candidates);
	lower_growth(&candidates);
	ARRAY_SORT(&candidates, by_score);
	VECTOR_EACH (const struct finding, finding, &verdict->others)
		verdict->left_out += !finding->is_weak;
	list_symptoms(verdict, &candidates, NULL);
	verdict->left_out -= (unsigned)verdict->findings.count;
	vector_free(&candidates);
}
