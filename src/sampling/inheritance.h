/*
 * Events that a thread passes on to the tasks that it creates, so that they are sampled from their first instruction.
 * The kernel needs one for each CPU, and all those of a CPU write to one ring.
 */
#pragma once

#include "src/sampling/common.h"

/* They replace any buffer that the thread has. False if it cannot have them. */
bool inheritance_open(struct member *member, struct common *common);
/* Takes the events of a subject's threads off all the tasks that have them. */
void inheritance_close(struct subject *owner, struct common *common);
/* Brings the counts up to date. */
void inheritance_read(const struct subject *owner);
/* Closes and frees the members that stand for CPUs. */
void inheritance_drop_rings(struct common *common);
