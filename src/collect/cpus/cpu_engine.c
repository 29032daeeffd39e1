#include "src/collect/cpus/cpu_engine.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/collect/row_builder.h"
#include "src/os/sysfs.h"
#include "src/perf/diagnosis.h"
#include "src/perf/session.h"

enum {
	SERIAL_OF_SUM = 1,
	SERIAL_OF_CPU_0
};

struct cpu {
	struct row_builder sheet; /* Not started unless the CPU is part of the target. */
	struct session *session; /* NULL while it is offline, or if refused. */
	struct cpu_ticks ticks;
	uint64_t read_ns;
};

struct cpu_engine {
	struct context *watch;
	struct cpu *items; /* By number. */
	size_t count;
	struct row_builder sum; /* For the screen. */
};

static void add_cpu(struct cpu_engine *cpus, int number)
{
	if ((size_t)number >= cpus->count) {
		cpus->items = alloc_resize(cpus->items, (size_t)number + 1, sizeof *cpus->items);
		memset(cpus->items + cpus->count, 0, ((size_t)number + 1 - cpus->count) * sizeof *cpus->items);
		cpus->count = (size_t)number + 1;
	}
	struct cpu *cpu = &cpus->items[number];

	if (cpu->sheet.figures)
		return;
	cpu->read_ns = cpus->watch->interval_begin_ns;
	cpu->sheet.task = (struct task){ .serial = SERIAL_OF_CPU_0 + (uint64_t)number,
		                         .kind = ROW_CPU,
		                         .since_ns = cpu->read_ns,
		                         .processor = number,
		                         .offline = true };
	snprintf(cpu->sheet.task.name, sizeof cpu->sheet.task.name, "CPU %d", number);
	row_builder_start(&cpu->sheet, cpus->watch->events);
}

/* CPUs can be plugged in, too. */
static void add_wanted(struct cpu_engine *cpus)
{
	const struct id_list *named = &cpus->watch->target->cpus;
	struct id_list present = { 0 };

	sysfs_list_cpus("present", &present);
	for (size_t i = 0; i < present.count; i++)
		if (named->count == 0 || id_list_contains(named, present.ids[i]))
			add_cpu(cpus, present.ids[i]);
	id_list_free(&present);
}

static void close_session(struct cpu *cpu)
{
	session_close(cpu->session);
	cpu->session = NULL;
}

static void open_session(struct cpu *cpu, struct context *watch)
{
	struct task *task = &cpu->sheet.task;

	cpu->session = session_open(perf_on_cpu(task->processor), watch->events, 0);
	task->offline = !cpu->session && errno == ENODEV;
	task->open_errno = cpu->session || task->offline ? 0 : errno;
	watch->ran_out_of_descriptors |= task->open_errno == EMFILE;
	if (cpu->session)
		session_take_failures(cpu->session, &watch->trouble);
	cpu->read_ns = clock_now();
}

/* The kernel's ticks give the share, as they do in top. */
static struct count busy_time(const struct cpu *cpu, struct cpu_ticks now, uint64_t online_ns)
{
	if (!cpu->ticks.all || now.all <= cpu->ticks.all)
		return count_unknown(VALUE_NOT_COUNTED, online_ns);
	uint64_t all = now.all - cpu->ticks.all;
	uint64_t busy = min_u64(delta_u64(cpu->ticks.busy, now.busy), all);

	return count_exact((double)online_ns * (double)busy / (double)all, online_ns);
}

static bool is_served(const struct event *event, int cpu)
{
	for (unsigned i = 0; event && i < event->part_count; i++)
		if (sysfs_pmu_serves(event->parts[i].pmu, cpu))
			return true;
	return false;
}

/* False if the CPU's counters have stopped. Time without them is a gap: it may not all have been offline. */
static bool measure(struct cpu *cpu, struct context *watch, struct cpu_ticks ticks)
{
	struct session_reading reading = { 0 };
	uint64_t now_ns = clock_now();
	uint64_t wall_ns = delta_u64(cpu->read_ns, now_ns);

	if (cpu->session) {
		session_read(cpu->session, watch->events, &reading);
		session_take_failures(cpu->session, &watch->trouble);
	}
	bool ticking = cpu->session && session_is_ticking(cpu->session);
	struct count gap = count_unknown(VALUE_NOT_COUNTED, max_u64(delta_u64(reading.clock_ns, wall_ns), 1));
	bool stayed_offline = cpu->sheet.task.offline && !ticks.all;

	cpu->read_ns = now_ns;
	for (size_t slot = 0; slot < cpu->sheet.slots; slot++) {
		const struct event *event =
			slot < SLOT_FIRST_EVENT ? NULL : &watch->events->events[slot - SLOT_FIRST_EVENT];
		struct count count =
			event ? reading.counts[slot - SLOT_FIRST_EVENT] : busy_time(cpu, ticks, reading.clock_ns);

		if (slot == SLOT_WAIT)
			continue;
		/* In the first two cases there was nothing to count, so the totals and the sum lack nothing. */
		if (stayed_offline)
			row_builder_add_to_interval(&cpu->sheet, slot, count_unknown(VALUE_NOT_COUNTED, 0));
		else if (count.state == VALUE_NONE && !is_served(event, cpu->sheet.task.processor))
			row_builder_add_to_interval(&cpu->sheet, slot, count_unknown(VALUE_UNSUPPORTED, 0));
		else if (count.state == VALUE_NONE)
			row_builder_add(&cpu->sheet, slot, count_unknown(VALUE_NOT_COUNTED, wall_ns));
		else
			row_builder_add(&cpu->sheet, slot, ticking ? count : count_add(count, gap));
	}
	cpu->ticks = ticks;
	return ticking;
}

static bool serves_a_socket(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (*events->events[i].parts[0].pmu && !events->events[i].uses_core_counter)
			return true;
	return false;
}

static void measure_all(struct cpu_engine *cpus)
{
	struct context *watch = cpus->watch;
	bool lost_one = false;

	add_wanted(cpus);
	struct cpu_ticks *ticks = alloc_zeroed(cpus->count + 1, sizeof *ticks);

	proc_stat_read_cpus(watch->facts, ticks, cpus->count);
	for (size_t i = 0; i < cpus->count; i++) {
		struct cpu *cpu = &cpus->items[i];

		if (cpu->sheet.figures && !measure(cpu, watch, ticks[i])) {
			lost_one |= cpu->session != NULL;
			close_session(cpu);
		}
	}
	for (struct cpu *cpu = cpus->items; cpu < cpus->items + cpus->count; cpu++) {
		if (cpu->sheet.figures && !cpu->session)
			open_session(cpu, watch);
		else if (cpu->session && lost_one && serves_a_socket(watch->events)) /* This CPU may serve it now. */
			session_switch(cpu->session, watch->events, watch->events);
	}
	free(ticks);
}

struct cpu_engine *cpu_engine_open(struct context *watch, struct error *err)
{
	struct cpu_engine *cpus = alloc_zeroed(1, sizeof *cpus);

	cpus->watch = watch;
	cpus->sum.task = (struct task){ .serial = SERIAL_OF_SUM, .kind = ROW_ALL_CPUS, .name = "all CPUs" };
	measure_all(cpus);
	for (const struct cpu *cpu = cpus->items; cpu < cpus->items + cpus->count; cpu++) {
		if (cpu->sheet.task.open_errno) {
			diagnosis_no_cpus(cpu->sheet.task.open_errno, err);
			error_prefix(err, "cannot count on %s", cpu->sheet.task.name);
			cpu_engine_close(cpus);
			return NULL;
		}
	}
	return cpus;
}

void cpu_engine_close(struct cpu_engine *cpus)
{
	if (!cpus)
		return;
	for (struct cpu *cpu = cpus->items; cpu < cpus->items + cpus->count; cpu++) {
		close_session(cpu);
		row_builder_free(&cpu->sheet);
	}
	row_builder_free(&cpus->sum);
	free(cpus->items);
	free(cpus);
}

void cpu_engine_publish(struct cpu_engine *cpus, struct snapshot *snapshot)
{
	measure_all(cpus);
	for (const struct cpu *cpu = cpus->items; cpus->watch->is_detailed && cpu < cpus->items + cpus->count; cpu++)
		for (size_t slot = 0; slot < cpu->sheet.slots; slot++)
			row_builder_add(row_builder_started(&cpus->sum, snapshot->events), slot,
			                cpu->sheet.figures[slot].interval);
	row_builder_publish_among_processes(&cpus->sum, snapshot);
	for (struct cpu *cpu = cpus->items; cpu < cpus->items + cpus->count; cpu++)
		row_builder_publish_among_processes(&cpu->sheet, snapshot);
}

void cpu_engine_zero(struct cpu_engine *cpus, uint64_t now_ns)
{
	for (struct cpu *cpu = cpus->items; cpu < cpus->items + cpus->count; cpu++) {
		row_builder_zero(&cpu->sheet, now_ns);
		for (size_t slot = 0; slot < cpu->sheet.slots; slot++) /* An offline CPU has no true zero. */
			cpu->sheet.figures[slot].total = (struct count){ 0 };
	}
	row_builder_forget(&cpus->sum);
	cpus->sum.task.since_ns = now_ns;
}

uint64_t cpu_engine_restart(struct cpu_engine *cpus)
{
	uint64_t now_ns = clock_now();

	measure_all(cpus);
	cpu_engine_zero(cpus, now_ns);
	cpus->watch->interval_begin_ns = now_ns;
	return now_ns;
}

void cpu_engine_switch(struct cpu_engine *cpus, const struct event_list *from)
{
	struct context *watch = cpus->watch;

	for (struct cpu *cpu = cpus->items; cpu < cpus->items + cpus->count; cpu++) {
		row_builder_switch(&cpu->sheet, from, watch->events);
		if (cpu->session)
			watch->ran_out_of_descriptors |= !session_switch(cpu->session, from, watch->events);
	}
	row_builder_switch(&cpus->sum, from, watch->events);
}

long cpu_engine_descriptor_growth(const struct cpu_engine *cpus, const struct event_list *to)
{
	long sessions = 0;

	for (size_t i = 0; i < cpus->count; i++)
		sessions += cpus->items[i].session != NULL;
	return sessions * counters_growth(cpus->watch->events, to, false);
}
