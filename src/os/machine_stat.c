#include "src/os/machine_stat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

/* The kernel weighs the CPUs' stalls by whole ticks of its clock, which come at least this often. */
static const uint64_t longest_tick_ns = 10 * NS_PER_MS;

void machine_stat_close(struct machine_reader *reader)
{
	machine_files_close(&reader->files);
	free(reader->last.cpus.items);
}

static struct machine_reading read_stat(struct machine_reader *reader)
{
	struct machine_reading reading = { clock_now(), .forks = NAN };

	machine_files_read_ticks(&reader->files, &reading);
	return reading;
}

/* The total on the line "some" or "full" of a file in /proc/pressure. */
static double stalled_ns(const char *text, const char *line)
{
	const char *start = strstr(text, line);
	const char *total = start ? strstr(start, "total=") : NULL;

	return total ? (double)strtoull(total + strlen("total="), NULL, 10) * NS_PER_US : NAN;
}

static void read_pressure(struct machine_reading *reading, const char *resource, enum pressure some, enum pressure full)
{
	char text[256] = "";

	procfs_read(text, sizeof text, "pressure/%s", resource);
	reading->stalled_ns[some] = stalled_ns(text, "some");
	if (full != PRESSURE_COUNT)
		reading->stalled_ns[full] = stalled_ns(text, "full");
}

void machine_stat_begin(struct machine_reader *reader)
{
	free(reader->last.cpus.items);
	reader->last = read_stat(reader);
	read_pressure(&reader->last, "cpu", PRESSURE_CPU, PRESSURE_COUNT);
	read_pressure(&reader->last, "io", PRESSURE_IO, PRESSURE_IO_FULL);
	read_pressure(&reader->last, "memory", PRESSURE_MEMORY, PRESSURE_MEMORY_FULL);
}

/* Time that a hypervisor stole has passed, but nothing here ran in it. */
static struct cpu_ticks sum_ticks(const uint64_t ticks[CPU_PART_COUNT])
{
	uint64_t busy = ticks[CPU_USER] + ticks[CPU_SYSTEM] + ticks[CPU_IRQ];

	return (struct cpu_ticks){ busy, busy + ticks[CPU_IOWAIT] + ticks[CPU_STEAL] + ticks[CPU_IDLE] };
}

/* Adds a CPU's ticks between two readings to `sum`, and returns its element for `cpu_busy`. */
static int8_t add_ticks(uint64_t sum[CPU_PART_COUNT], const struct tick_reading *before,
                        const struct tick_reading *after)
{
	uint64_t gained[CPU_PART_COUNT];

	if (!after->is_online || !before->is_online)
		return after->is_online ? CPU_BUSY_UNKNOWN : CPU_BUSY_OFFLINE;
	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		gained[part] = delta_u64(before->ticks[part], after->ticks[part]);
	/* The kernel can move ticks between idle and iowait afterwards, so that either goes backwards. */
	uint64_t idle = delta_u64(before->ticks[CPU_IDLE] + before->ticks[CPU_IOWAIT],
	                          after->ticks[CPU_IDLE] + after->ticks[CPU_IOWAIT]);

	gained[CPU_IOWAIT] = min_u64(gained[CPU_IOWAIT], idle);
	gained[CPU_IDLE] = idle - gained[CPU_IOWAIT];
	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		sum[part] += gained[part];
	struct cpu_ticks ticks = sum_ticks(gained);

	return (int8_t)(ticks.all ? lround(100 * (double)ticks.busy / (double)ticks.all) : CPU_BUSY_UNKNOWN);
}

struct machine machine_stat_between(const struct machine_reading *before, const struct machine_reading *after)
{
	static const struct tick_reading offline = { 0 };
	struct machine machine = machine_unknown();
	uint64_t length_ns = after->time_ns - before->time_ns;
	uint64_t sum[CPU_PART_COUNT] = { 0 };
	bool has_same_cpus = before->cpus.count == after->cpus.count;

	for (size_t cpu = 0; cpu < after->cpus.count; cpu++) {
		const struct tick_reading *earlier = cpu < before->cpus.count ? &before->cpus.items[cpu] : &offline;

		ARRAY_PUSH(&machine.cpu_busy, add_ticks(sum, earlier, &after->cpus.items[cpu]));
		machine.cpus += after->cpus.items[cpu].is_online;
		has_same_cpus &= earlier->is_online == after->cpus.items[cpu].is_online;
	}
	/* The kernel's own sum is rounded less, but its idle time jumps when a CPU goes or comes. */
	if (has_same_cpus) {
		memset(sum, 0, sizeof sum);
		add_ticks(sum, &before->all_cpus, &after->all_cpus);
	}
	struct cpu_ticks ticks = sum_ticks(sum);

	for (size_t part = 0; ticks.all && part < CPU_PART_COUNT; part++)
		machine.cpu_shares[part] = (double)sum[part] / (double)ticks.all;
	machine.busy_share = ticks.all ? (double)ticks.busy / (double)ticks.all : NAN;
	machine.forks = after->forks >= before->forks ? after->forks - before->forks : NAN;
	for (size_t kind = 0; length_ns >= longest_tick_ns && kind < PRESSURE_COUNT; kind++)
		if (after->stalled_ns[kind] >= before->stalled_ns[kind])
			machine.pressure[kind] =
				fmin((after->stalled_ns[kind] - before->stalled_ns[kind]) / (double)length_ns, 1);
	return machine;
}

struct machine machine_stat_read(struct machine_reader *reader)
{
	struct machine_reading before = reader->last;

	reader->last.cpus.items = NULL;
	machine_stat_begin(reader);
	struct machine machine = machine_stat_between(&before, &reader->last);

	free(before.cpus.items);
	if (!machine.cpus)
		machine.cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	if (getloadavg(&machine.load, 1) != 1)
		machine.load = NAN;
	machine_files_read_memory(&reader->files, &machine);
	return machine;
}

void machine_stat_read_cpus(struct machine_reader *reader, struct cpu_ticks *ticks, size_t count)
{
	struct machine_reading reading = read_stat(reader);

	for (size_t cpu = 0; cpu < count && cpu < reading.cpus.count; cpu++)
		if (reading.cpus.items[cpu].is_online)
			ticks[cpu] = sum_ticks(reading.cpus.items[cpu].ticks);
	free(reading.cpus.items);
}

uint64_t machine_stat_read_reclaims(struct machine_reader *reader)
{
	return machine_files_read_reclaims(&reader->files);
}
