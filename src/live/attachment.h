/* Which kind of session a thread has, as descriptors and the budget allow. */
#pragma once

#include "src/live/look.h"

/* `is_running` is whether it should be among the first to get counters if descriptors are short. */
void attachment_open(struct thread *thread, struct watch *watch, bool is_running);
void attachment_close(struct thread *thread, struct watch *watch);
/* Moves its session, if it has one, to the events that `watch` already has. */
void attachment_switch(struct thread *thread, struct watch *watch, const struct event_list *from);

/* Before a look is added: books its cost, and gives a spared thread's look what its counted stretch has seen. */
void attachment_charge(struct thread *thread, struct watch *watch, struct look *look);
/* After that: spares the thread, or gives it the counters that it lacks. */
void attachment_review(struct thread *thread, struct watch *watch);
/* Takes the descriptors of a thread that is idle, if others are waiting for some. Returns whether it did. */
bool attachment_yield(struct thread *thread, struct watch *watch);
/* Ends the counted stretches that are due. Returns when the next one is. */
uint64_t attachment_end_stretches(struct watch *watch);
/* When the events change, or measuring begins anew. */
void attachment_drop_stretch(struct thread *thread, struct watch *watch);
