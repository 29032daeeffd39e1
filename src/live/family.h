/* A named target with its descendants, and the row for what the processes too short to catch used. */
#pragma once

#include "src/live/roster.h"

struct family;

/*
 * Call while the command is held before exec, with its process in the roster. For running processes `command` is 0:
 * their descendants have no counters in common, so the row has only what their parents have reaped.
 */
struct family *family_open(struct roster *roster, pid_t command);
void family_close(struct family *family);

/* Each goes with the roster's step of the same name: measure and publish before it, the others after. */
void family_measure(struct family *family);
/* Before roster_settle(): a command without children that has dropped its tally gets the family's counts instead. */
void family_stand_in_for_tally(struct family *family);
/* `exited` is what exited_children_settle() has summed up. Returns the CPU time of them all in the interval. */
double family_settle(struct family *family, const struct count *exited);
void family_publish(struct family *family, struct snapshot *snapshot);
void family_zero(struct family *family, uint64_t now_ns);
void family_restart(struct family *family, uint64_t now_ns);
/* Before the roster's. */
void family_switch(struct family *family, const struct event_list *to);

/* After the last family_settle(): completes the totals from what the kernel reported on reaping the command. */
void family_complete(struct family *family, const struct usage *reaped);
/* Takes its counters off the tasks, before pfmtop stops. */
void family_suspend(struct family *family);
