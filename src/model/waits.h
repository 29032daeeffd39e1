/*
 * The waits of a snapshot: for each thread that has been read, how its time off the CPU divides among waits. The times
 * themselves are in the thread's row, and wall_time.h puts the two together.
 *
 * Most threads wait in the same place from one interval to the next, so successive snapshots share all that has not
 * changed. Whatever has been shared is immutable, and any thread may hold a reference.
 */
#pragma once

#include "src/base/array.h"
#include "src/model/row.h"
#include "src/model/wait.h"

enum {
	MAX_THREAD_WAITS = 48, /* For one thread in one interval. */
	WAITS_PER_PAGE = 32,
};

/*
 * A request to read waits closely: many times a second, and with their objects, stacks and culprits. Threads outside
 * its focus get only an occasional reading of the kind of wait.
 */
struct wait_request {
	unsigned id; /* Rises with each request of a run. 0 stands for no request. */
	struct task focus; /* A process, a thread or a group. With a serial of 0, the whole target. */
};

struct wait_share {
	struct wait *wait; /* Retained. */
	/* For WAIT_CPU, a share of the time that the thread waited for a CPU. Otherwise a share of its blocked time. */
	float share;
	uint32_t readings; /* How many readings, or timed waits, of this interval the share rests on. */
};

/* How well the shares of a thread's blocked time are known. */
enum wait_basis {
	BASIS_SAMPLED, /* They are estimated from readings at some moments. */
	BASIS_UNMOVED, /* The thread has been read since it last ran, so it is known to be in that wait. */
	BASIS_TIMED, /* Every wait was timed by the scheduler's events. */
	BASIS_COUNT,
};

struct thread_waits {
	atomic_uint references;
	enum wait_basis basis;
	size_t count;
	struct wait_share shares[];
};

/* The threads whose serials have the same quotient by WAITS_PER_PAGE. */
struct waits_page {
	atomic_uint references;
	uint32_t busy; /* A bit for each thread that has a wait that is not idle. */
	struct thread_waits *threads[WAITS_PER_PAGE]; /* Retained; or NULL. */
};

struct waits_page_entry {
	uint64_t first_serial;
	struct waits_page *page; /* Retained. */
};

struct waits {
	atomic_uint references;
	struct wait_request request;
	const char *refusal; /* A retained shared text: why some waits are hidden, and the remedy; or NULL. */
	ARRAY(struct waits_page_entry) pages; /* By rising serial. */
};

/* Copies the shares, and retains their waits. */
struct thread_waits *thread_waits_create(enum wait_basis basis, const struct wait_share *shares, size_t count);
/* These three accept NULL. */
struct thread_waits *thread_waits_retain(struct thread_waits *waits);
void thread_waits_release(struct thread_waits *waits);
bool thread_waits_equal(const struct thread_waits *a, const struct thread_waits *b);

/* These three accept NULL, which stands for waits that were not read at all. */
struct waits *waits_retain(struct waits *waits);
void waits_release(struct waits *waits);
const struct thread_waits *waits_find(const struct waits *waits, uint64_t serial);
/* The lowest serial above `after` of a thread that has a wait that is not idle; 0 if there is none. Accepts NULL. */
uint64_t waits_next_busy(const struct waits *waits, uint64_t after);

/* Makes `*waits`, which may be NULL, safe to change: if it is shared, the caller's reference moves to a copy. */
struct waits *waits_edit(struct waits **waits);
/*
 * Sets a thread's waits, and retains them; NULL removes them. Nothing is copied if they equal the present ones. Returns
 * roughly how much memory that has taken.
 */
size_t waits_put(struct waits **waits, uint64_t serial, struct thread_waits *thread);
/* Calls `visit` for each thread whose waits in `after` are not the very ones in `before`. Either may be NULL. */
void waits_each_change(const struct waits *before, const struct waits *after,
                       void (*visit)(void *context, uint64_t serial, const struct thread_waits *thread), void *context);
/*
 * Makes `*later` cover the interval before it too, which takes `earlier_share` of the time of both. The shares of a
 * thread whose waits differ between the two become estimates.
 */
void waits_join(struct waits **later, const struct waits *earlier, double earlier_share);
