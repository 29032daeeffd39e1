#include "src/collect/sessions/machine_totals.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/os/cgroup.h"
#include "src/os/procfs.h"

/* The total and the rows are read at different moments, and in steps. Less than the sum of these is put down to that.
 */
static const double noise_ns = 30.0 * NS_PER_MS;
static const double noise_share = 0.05;

static bool read_use(const struct machine_totals *remainder, struct cpu_usage *use)
{
	return remainder->cgroup ? cpu_usage_of_cgroup(remainder->cgroup, use) : cpu_usage_of_machine(use);
}

/* In a container, /proc/stat has the tasks outside too, but its own cgroup may have just those inside. */
static char *container_cgroup(void)
{
	char *folder = procfs_sees_whole_machine() ? NULL : cgroup_locate_init();

	if (folder && cgroup_has_hidden_processes(folder)) {
		free(folder);
		return NULL;
	}
	return folder;
}

struct machine_totals *machine_totals_open(const struct target *target)
{
	struct machine_totals remainder = { .sheet.task = { .serial = SERIAL_UNSEEN_PROCESSES,
		                                            .kind = ROW_UNATTRIBUTED_IN_TARGET,
		                                            .name = UNATTRIBUTED_NAME } };
	struct error ignored;

	if (target->kind == TARGET_CGROUP)
		remainder.cgroup = cgroup_locate(target->cgroup, &ignored);
	else if (target->kind == TARGET_ALL)
		remainder.cgroup = container_cgroup();
	if ((remainder.cgroup || (target->kind == TARGET_ALL && procfs_sees_whole_machine())) &&
	    read_use(&remainder, &remainder.before))
		return alloc_copy(&remainder, sizeof remainder);
	free(remainder.cgroup);
	return NULL;
}

void machine_totals_close(struct machine_totals *remainder)
{
	if (!remainder)
		return;
	row_builder_free(&remainder->sheet);
	free(remainder->cgroup);
	free(remainder);
}

void machine_totals_restart(struct machine_totals *remainder)
{
	read_use(remainder, &remainder->before);
	remainder->balance_ns = 0;
	row_builder_forget(&remainder->sheet);
}

void machine_totals_publish(struct machine_totals *remainder, const struct process_table *roster,
                            struct snapshot *snapshot)
{
	const struct context *watch = &roster->watch;
	struct cpu_usage now = remainder->before;

	read_use(remainder, &now);
	double used_ns = (double)cpu_usage_between(&remainder->before, &now);
	double most_noise_ns = noise_ns + noise_share * used_ns;

	remainder->before = now;
	remainder->balance_ns += used_ns;
	VECTOR_EACH (const struct process, process, &roster->processes)
		remainder->balance_ns -= process->sheet.figures[SLOT_CPU].interval.number;
	if (watch->missed_task_ns < watch->interval_begin_ns) {
		/* No task went unseen, so any difference is noise. */
		remainder->balance_ns = fmin(remainder->balance_ns, 0);
	} else if (remainder->balance_ns > most_noise_ns) {
		uint64_t cpu_ns = (uint64_t)remainder->balance_ns;
		struct count cpu = { (double)cpu_ns, (float)cpu_ns, 1, .state = VALUE_ESTIMATED, .may_be_high = true };

		for (size_t slot = 0; slot < row_slots(watch->events); slot++)
			row_builder_add(row_builder_started(&remainder->sheet, watch->events), slot,
			                slot == SLOT_CPU ? cpu : count_unknown(VALUE_NOT_COUNTED, cpu_ns));
		remainder->balance_ns = 0;
	}
	remainder->balance_ns = fmax(remainder->balance_ns, -most_noise_ns);
	row_builder_publish_among_processes(&remainder->sheet, snapshot);
}
