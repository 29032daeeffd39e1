#include "ui/table/findings/known_locks.h"

#include <string.h>

#include "src/base/alloc.h"

#define ASK_POSTGRES "In SQL, pg_blocking_pids() of a waiter names the transaction ahead of it."
#define FLUSHES_LOG "A backend holds it while it writes commits to the disk."

/* The first that fits wins. */
static const struct known_lock locks[] = {
	{ "XactLockTableWait", "XactLockTableWait", false, ASK_POSTGRES },
	{ "LockTuple", "XactLockTableWait", false, ASK_POSTGRES },
	{ "LockRelationOid", "LockRelationOid", false, ASK_POSTGRES },
	{ "ProcSleep", "ProcSleep", false, ASK_POSTGRES },
	{ "LWLockAcquireOrWait", "LWLockAcquireOrWait", true, FLUSHES_LOG },
	{ "XLogBackgroundFlush", "LWLockAcquireOrWait", true, FLUSHES_LOG },
	{ "LWLockAcquire", "LWLockAcquire", false, "In SQL, pg_stat_activity's wait_event names the lock." },
};

const struct wait_frame *known_locks_frame(const struct wait *wait, const struct known_lock *lock)
{
	for (size_t i = 0; wait->stack && i < wait->stack->depth; i++)
		if (wait->stack->frames[i].function && strcmp(wait->stack->frames[i].function, lock->function) == 0)
			return &wait->stack->frames[i];
	return NULL;
}

const struct known_lock *known_locks_find(const struct wait *wait)
{
	for (size_t i = 0; i < COUNT_OF(locks); i++)
		if (known_locks_frame(wait, &locks[i]))
			return &locks[i];
	return NULL;
}
