/* How a part of a thread's wall time stands in a profile: the name of its innermost frame, and its weight. */
#pragma once

#include "src/model/profile.h"
#include "src/model/wall_time.h"

/* Names the frame that says what the time went to, such as "[lock ledger_lock]". Returns the name of its module. */
const char *wall_profile_name_part(const struct wall_part *part, char name[NAME_SIZE]);
/* Adds the part's time to one of the profile's stacks, and to its counts of readings and of whole stacks. */
void wall_profile_add_part(struct profile *profile, uint32_t stack, const struct wall_part *part);
