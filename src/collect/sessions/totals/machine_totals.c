#include "src/collect/sessions/totals/machine_totals.h"

#include <math.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/os/cgroup.h"
#include "src/os/procfs.h"

/* The total and the rows are read at different moments, and in ticks. A difference below the sum of these is noise. */
static const double noise_ns = 30.0 * NS_PER_MS;
static const double noise_share = 0.05;

static bool read_usage(const struct machine_totals *totals, struct cpu_usage *usage)
{
	return totals->cgroup ? cpu_usage_of_cgroup(totals->cgroup, usage) : cpu_usage_of_machine(usage);
}

/* In a container, /proc/stat includes the tasks outside, but the container's cgroup may have just those inside. */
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
	struct machine_totals totals = { .unattributed.task = { .serial = SERIAL_UNATTRIBUTED,
		                                                .kind = ROW_UNATTRIBUTED_IN_TARGET,
		                                                .name = UNATTRIBUTED_NAME } };
	struct error ignored;

	if (target->kind == TARGET_CGROUP)
		totals.cgroup = cgroup_locate(target->cgroup, &ignored);
	else if (target->kind == TARGET_ALL)
		totals.cgroup = container_cgroup();
	if ((totals.cgroup || (target->kind == TARGET_ALL && procfs_sees_whole_machine())) &&
	    read_usage(&totals, &totals.before))
		return alloc_copy(&totals, sizeof totals);
	free(totals.cgroup);
	return NULL;
}

void machine_totals_close(struct machine_totals *totals)
{
	if (!totals)
		return;
	row_builder_reset(&totals->unattributed);
	free(totals->cgroup);
	free(totals);
}

void machine_totals_restart(struct machine_totals *totals)
{
	read_usage(totals, &totals->before);
	totals->balance_ns = 0;
	row_builder_reset(&totals->unattributed);
}

void machine_totals_publish(struct machine_totals *totals, const struct process_table *table, struct snapshot *snapshot)
{
	struct cpu_usage now = totals->before;

	read_usage(totals, &now);
	double used_ns = (double)cpu_usage_between(&totals->before, &now);
	double most_noise_ns = noise_ns + noise_share * used_ns;

	totals->before = now;
	totals->balance_ns += used_ns;
	VECTOR_EACH (const struct process, process, &table->processes)
		totals->balance_ns -= process->row.figures[SLOT_CPU].interval.number;
	if (table->gaps.missed_task_ns < snapshot->begin_ns) {
		/* No task went unseen, so any difference is noise. */
		totals->balance_ns = fmin(totals->balance_ns, 0);
	} else if (totals->balance_ns > most_noise_ns) {
		uint64_t cpu_ns = (uint64_t)totals->balance_ns;
		struct count cpu = { (double)cpu_ns, (float)cpu_ns, 1, .state = VALUE_ESTIMATED, .may_be_high = true };

		for (size_t slot = 0; slot < row_slots(snapshot->events); slot++)
			row_builder_add(row_builder_start(&totals->unattributed, snapshot->events), slot,
			                slot == SLOT_CPU ? cpu : count_unknown(VALUE_NOT_COUNTED, cpu_ns));
		totals->balance_ns = 0;
	}
	totals->balance_ns = fmax(totals->balance_ns, -most_noise_ns);
	row_builder_publish_at_top(&totals->unattributed, snapshot);
}
