#include "src/os/machine_files.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_LIBPROC2
#include <libproc2/meminfo.h>
#include <libproc2/stat.h>
#include <libproc2/vmstat.h>
#else
#include <proc/sysinfo.h>
#endif

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/procfs.h"

enum {
	CPU_NUMBER_LIMIT = 1 << 16
};

/* The kernel lists the online CPUs by rising number. */
static void add_cpu(struct machine_reading *reading, size_t cpu, struct tick_reading ticks)
{
	for (size_t next = reading->cpus.count; next <= cpu && cpu < CPU_NUMBER_LIMIT; next++)
		ARRAY_PUSH(&reading->cpus, next == cpu ? ticks : (struct tick_reading){ 0 });
}

static void set_forks(struct machine_reading *reading, uint64_t forks)
{
	if (forks) /* A sandbox's imitation of the file has 0. */
		reading->forks = (double)forks;
}

static void set_memory(struct machine *machine, uint64_t used_kb, uint64_t total_kb, uint64_t swap_used_kb,
                       uint64_t swap_kb)
{
	if (!total_kb)
		return;
	machine->memory_used_bytes = 1024 * (double)used_kb;
	machine->memory_bytes = 1024 * (double)total_kb;
	machine->swap_used_bytes = 1024 * (double)swap_used_kb;
	machine->swap_bytes = 1024 * (double)swap_kb;
}

#ifdef HAVE_LIBPROC2

/* libproc2's own macros for this, such as STAT_VAL, changed their arguments in 4.0.5. */
#define RESULT(stack, position, type) ((stack)->head[position].result.type)

/* The positions in a stack of results from /proc/stat, after those of `enum cpu_part`. */
enum {
	ITEM_SOFTIRQ = CPU_PART_COUNT,
	ITEM_CPU_NUMBER,
	ITEM_FORKS,
};

static struct tick_reading ticks_in(const struct stat_stack *stack)
{
	struct tick_reading reading = { .is_online = true };

	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		reading.ticks[part] = RESULT(stack, part, ull_int);
	reading.ticks[CPU_IRQ] += RESULT(stack, ITEM_SOFTIRQ, ull_int);
	return reading;
}

/* libproc2's own differences go by a CPU's line in the file, so they mix up the CPUs when one goes offline. */
void machine_files_read_ticks(struct machine_files *files, struct machine_reading *reading)
{
	enum stat_item items[] = {
		[CPU_USER] = STAT_TIC_SUM_USER,
		[CPU_SYSTEM] = STAT_TIC_SYSTEM,
		[CPU_IRQ] = STAT_TIC_IRQ,
		[CPU_IOWAIT] = STAT_TIC_IOWAIT,
		[CPU_STEAL] = STAT_TIC_STOLEN,
		[CPU_IDLE] = STAT_TIC_IDLE,
		[ITEM_SOFTIRQ] = STAT_TIC_SOFTIRQ,
		[ITEM_CPU_NUMBER] = STAT_TIC_ID,
		[ITEM_FORKS] = STAT_SYS_PROC_CREATED,
	};

	if (!files->cpus)
		procps_stat_new(&files->cpus);
	const struct stat_reaped *found = procps_stat_reap(files->cpus, STAT_REAP_CPUS_ONLY, items, COUNT_OF(items));

	if (!found)
		return;
	reading->all_cpus = ticks_in(found->summary);
	set_forks(reading, RESULT(found->summary, ITEM_FORKS, ul_int));
	for (int i = 0; i < found->cpus->total; i++)
		add_cpu(reading, (size_t)RESULT(found->cpus->stacks[i], ITEM_CPU_NUMBER, s_int),
		        ticks_in(found->cpus->stacks[i]));
}

void machine_files_read_memory(struct machine_files *files, struct machine *machine)
{
	enum meminfo_item items[] = { MEMINFO_MEM_USED, MEMINFO_MEM_TOTAL, MEMINFO_SWAP_USED, MEMINFO_SWAP_TOTAL };

	if (!files->memory)
		procps_meminfo_new(&files->memory);
	const struct meminfo_stack *found = procps_meminfo_select(files->memory, items, COUNT_OF(items));

	if (found)
		set_memory(machine, RESULT(found, 0, ul_int), RESULT(found, 1, ul_int), RESULT(found, 2, ul_int),
		           RESULT(found, 3, ul_int));
}

uint64_t machine_files_read_reclaims(struct machine_files *files)
{
	enum vmstat_item items[] = { VMSTAT_PGSTEAL_KSWAPD, VMSTAT_PGSTEAL_DIRECT, VMSTAT_PGDEACTIVATE,
		                     VMSTAT_PSWPOUT };
	uint64_t sum = 0;

	if (!files->paging)
		procps_vmstat_new(&files->paging);
	const struct vmstat_stack *found = procps_vmstat_select(files->paging, items, COUNT_OF(items));

	for (size_t i = 0; found && i < COUNT_OF(items); i++)
		sum += RESULT(found, i, ul_int);
	return sum;
}

void machine_files_close(struct machine_files *files)
{
	procps_stat_unref(&files->cpus);
	procps_meminfo_unref(&files->memory);
	procps_vmstat_unref(&files->paging);
}

#else /* libprocps gives neither single CPUs' ticks nor the counts of reclaim, so those two files are parsed here. */

enum {
	FILE_LIMIT = 16 << 20
};

/* Parses the numbers on a CPU's line. */
static struct tick_reading ticks_in(char *numbers)
{
	static const enum cpu_part parts[] = { CPU_USER,   CPU_USER, CPU_SYSTEM, CPU_IDLE,
		                               CPU_IOWAIT, CPU_IRQ,  CPU_IRQ,    CPU_STEAL };
	struct tick_reading reading = { .is_online = true };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		reading.ticks[parts[i]] += strtoull(numbers, &numbers, 10);
	return reading;
}

void machine_files_read_ticks(struct machine_files *files, struct machine_reading *reading)
{
	char *text = procfs_read_whole(FILE_LIMIT, "stat");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *numbers = line + strcspn(line, " ");

		if (text_after(line, "cpu "))
			reading->all_cpus = ticks_in(numbers);
		else if (text_after(line, "cpu"))
			add_cpu(reading, strtoul(text_after(line, "cpu"), NULL, 10), ticks_in(numbers));
		else if (text_after(line, "processes "))
			set_forks(reading, strtoull(numbers, NULL, 10));
	}
	free(text);
}

void machine_files_read_memory(struct machine_files *files, struct machine *machine)
{
	char start[32] = "";

	/* meminfo() ends the process if it cannot read the file. */
	if (!procfs_read(start, sizeof start, "meminfo") || !*start)
		return;
	meminfo();
	/* Used memory is reckoned as libproc2 does it, which kb_main_used is not. */
	set_memory(machine, kb_main_total - kb_main_available, kb_main_total, kb_swap_used, kb_swap_total);
}

uint64_t machine_files_read_reclaims(struct machine_files *files)
{
	static const char *const keys[] = { "\npgsteal_kswapd ", "\npgsteal_direct ", "\npgdeactivate ", "\npswpout " };
	char *text = procfs_read_whole(FILE_LIMIT, "vmstat");
	uint64_t sum = 0;

	for (size_t i = 0; text && i < COUNT_OF(keys); i++) {
		const char *line = strstr(text, keys[i]);

		sum += line ? strtoull(line + strlen(keys[i]), NULL, 10) : 0;
	}
	free(text);
	return sum;
}

void machine_files_close(struct machine_files *files)
{
}

#endif
