/*
 * Where the records of all rings arrive. It keeps only the target's, learns from births which tasks those are, and
 * notes whose budget pays for each.
 */
#pragma once

#include "src/sampling/common.h"

void intake_open(struct common *common);
/* Drains the sidebands of the CPUs, and acts on their records in the order of time. */
void intake_catch_up(struct common *common);
/* The subject whose events this living thread has inherited, or passes on; or NULL. */
struct subject *intake_owner_of(const struct common *common, pid_t tid);
