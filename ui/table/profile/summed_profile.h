/*
 * A profile of wall time that is made from sums of waits, for a time at which no such profile was taken. Its time on a
 * CPU has no stacks. As in any profile, an index means the same after each update.
 */
#pragma once

#include "ui/table/waits/wait_sums.h"

struct summed_profile;

/* For the threads of a thread or a process; for any other task, all that the sums have. */
struct summed_profile *summed_profile_open(const struct task *focus);
/* Accepts NULL. */
void summed_profile_close(struct summed_profile *summed);

/* A profile with the weights of these sums, for the caller to release. */
struct profile *summed_profile_update(struct summed_profile *summed, const struct wait_sums *sums);
