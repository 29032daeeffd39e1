/* Puts sampling events on threads and CPUs in the way that suits each, and takes them off again. */
#pragma once

#include "src/sampling/common.h"

/* Gives a thread what its subject's phase calls for, unless it has that already. */
void attachments_open_thread(struct member *member, struct common *common);
/* The same for every thread. */
void attachments_open_threads(struct common *common);
void attachments_open_cpu(struct member *cpu, struct common *common);
/* Adds a member for each CPU, and returns whether any is sampled. */
bool attachments_add_cpus(struct common *common, const struct id_list *cpus);

/* Takes all events off the threads of a subject whose phase is PHASE_PAUSE, or while the sampler is suspended. */
void attachments_close_subject(struct subject *subject, struct common *common);
/* Takes only its inherited events off. The threads that had them get new events. */
void attachments_renew_inherited(struct subject *owner, struct common *common);
/* From METHOD_THREADS, with no events left on threads. False, with nothing changed, if the CPUs refuse. */
bool attachments_move_to_cpus(struct common *common);

/* Whether some event samples the thread; and whether one reports its process's mappings. */
bool attachments_cover(const struct member *member, const struct common *common);
bool attachments_have_records(const struct member *member, const void *common);
