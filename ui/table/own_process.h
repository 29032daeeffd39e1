/* pfmtop's own work is no trouble of the machine that it watches. A recording tells it only by its name. */
#pragma once

#include "src/base/text.h"
#include "src/model/snapshot.h"

/* Whether the process is a pfmtop that merely runs beside the other processes of the target. */
static inline bool own_process_is_bystander(const struct snapshot *snapshot, const struct row *process)
{
	return snapshot->processes.count > 1 && text_after(process->task.name, "pfmtop");
}
