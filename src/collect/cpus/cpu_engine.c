#include "src/collect/cpus/cpu_engine.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/array.h"
#include "src/collect/row_builder.h"
#include "src/os/machine_stat.h"
#include "src/os/sysfs.h"
#include "src/perf/diagnosis.h"
#include "src/perf/session.h"

enum {
	SERIAL_OF_SUM = 1,
	SERIAL_OF_CPU_0
};

struct counted_cpu {
	struct row_builder row; /* Not started unless the CPU is part of the target. */
	struct session *session; /* NULL while the CPU is offline, or if it was refused. */
	struct cpu_ticks ticks;
	uint64_t read_ns;
};

struct cpu_engine {
	struct engine base;
	struct context *context;
	ARRAY(struct counted_cpu) cpus; /* By number. */
	struct row_builder sum; /* For the screen. */
	struct machine_reader machine;
};

#define EACH_COUNTED_CPU(cpu, engine)                                                                                  \
	for (struct counted_cpu * (cpu) = (engine)->cpus.items; (cpu) < (engine)->cpus.items + (engine)->cpus.count;   \
	     (cpu)++)

static void add_cpu(struct cpu_engine *engine, int number)
{
	while ((size_t)number >= engine->cpus.count)
		ARRAY_PUSH(&engine->cpus, (struct counted_cpu){ 0 });
	struct counted_cpu *cpu = &engine->cpus.items[number];

	if (cpu->row.figures)
		return;
	cpu->read_ns = engine->context->interval_begin_ns;
	cpu->row.task = (struct task){ .serial = SERIAL_OF_CPU_0 + (uint64_t)number,
		                       .kind = ROW_CPU,
		                       .since_ns = cpu->read_ns,
		                       .processor = number,
		                       .offline = true };
	snprintf(cpu->row.task.name, sizeof cpu->row.task.name, "CPU %d", number);
	row_builder_start(&cpu->row, engine->context->events);
}

/* Called at each interval, since CPUs can be plugged in. */
static void add_wanted_cpus(struct cpu_engine *engine)
{
	const struct id_list *named = &engine->context->target->cpus;
	struct id_list present = { 0 };

	sysfs_list_cpus("present", &present);
	for (size_t i = 0; i < present.count; i++)
		if (named->count == 0 || id_list_contains(named, present.ids[i]))
			add_cpu(engine, present.ids[i]);
	id_list_free(&present);
}

static void open_session(struct counted_cpu *cpu, struct context *context)
{
	struct task *task = &cpu->row.task;

	cpu->session = session_open(perf_on_cpu(task->processor), context->events, 0);
	task->offline = !cpu->session && errno == ENODEV;
	task->open_errno = cpu->session || task->offline ? 0 : errno;
	context->shortages.descriptors |= task->open_errno == EMFILE;
	if (cpu->session)
		session_take_failures(cpu->session, &context->shortages.counters);
	cpu->read_ns = clock_now();
}

/* The scheduler's ticks give the busy share, as they do in top. */
static struct count busy_time(struct cpu_ticks before, struct cpu_ticks now, uint64_t online_ns)
{
	if (!before.all || now.all <= before.all)
		return count_unknown(VALUE_NOT_COUNTED, online_ns);
	uint64_t all = now.all - before.all;
	uint64_t busy = min_u64(delta_u64(before.busy, now.busy), all);

	return count_exact((double)online_ns * (double)busy / (double)all, online_ns);
}

/* The CPUs on which an event has a counter. Read once in an interval, since they change with hotplug. */
struct served_cpus {
	bool is_read, are_all;
	struct id_list cpus;
};

static bool has_pmu_for(const struct event *event, struct served_cpus *served, int cpu)
{
	const struct event_part *parts = event->box_count ? event->boxes : event->parts;
	unsigned count = event->box_count ? event->box_count : event->part_count;

	for (unsigned i = 0; !served->is_read && i < count; i++) {
		served->are_all |= !*parts[i].pmu;
		if (*parts[i].pmu)
			sysfs_list_pmu_cpus(parts[i].pmu, &served->cpus);
	}
	served->is_read = true;
	return served->are_all || id_list_contains(&served->cpus, cpu);
}

/* False if the CPU's counters have stopped. Time without them is a gap, since it may not all have been offline. */
static bool measure_cpu(struct counted_cpu *cpu, const struct event_list *events, struct cpu_ticks ticks,
                        struct served_cpus served[EVENT_LIMIT])
{
	struct session_reading reading = { 0 };
	uint64_t now_ns = clock_now();
	uint64_t wall_ns = delta_u64(cpu->read_ns, now_ns);

	if (cpu->session)
		session_read(cpu->session, events, &reading);
	bool is_ticking = cpu->session && session_is_ticking(cpu->session);
	struct count gap = count_unknown(VALUE_NOT_COUNTED, max_u64(delta_u64(reading.clock_ns, wall_ns), 1));
	bool stayed_offline = cpu->row.task.offline && !ticks.all;

	for (size_t slot = 0; slot < cpu->row.slots; slot++) {
		const struct event *event = slot < SLOT_FIRST_EVENT ? NULL : &events->events[slot - SLOT_FIRST_EVENT];
		struct count count = event ? reading.counts[slot - SLOT_FIRST_EVENT]
		                           : busy_time(cpu->ticks, ticks, reading.clock_ns);

		if (slot == SLOT_WAIT)
			continue;
		/* In the first two cases there was nothing to count, so the totals and the sum lack nothing. */
		if (stayed_offline)
			row_builder_add_to_interval(&cpu->row, slot, count_unknown(VALUE_NOT_COUNTED, 0));
		else if (count.state == VALUE_NONE &&
		         !(event && has_pmu_for(event, &served[slot - SLOT_FIRST_EVENT], cpu->row.task.processor)))
			row_builder_add_to_interval(&cpu->row, slot, count_unknown(VALUE_UNSUPPORTED, 0));
		else if (count.state == VALUE_NONE)
			row_builder_add(&cpu->row, slot, count_unknown(VALUE_NOT_COUNTED, wall_ns));
		else
			row_builder_add(&cpu->row, slot, is_ticking ? count : count_add(count, gap));
	}
	cpu->read_ns = now_ns;
	cpu->ticks = ticks;
	return is_ticking;
}

static bool has_uncore_event(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (*events->events[i].parts[0].pmu && !events->events[i].uses_core_counter)
			return true;
	return false;
}

static void measure_all(struct cpu_engine *engine)
{
	struct context *context = engine->context;
	struct served_cpus served[EVENT_LIMIT] = { 0 };
	bool lost_a_cpu = false;

	add_wanted_cpus(engine);
	struct cpu_ticks *ticks = alloc_zeroed(engine->cpus.count + 1, sizeof *ticks);

	machine_stat_read_cpus(&engine->machine, ticks, engine->cpus.count);
	EACH_COUNTED_CPU (cpu, engine) {
		if (!cpu->row.figures)
			continue;
		bool is_ticking = measure_cpu(cpu, context->events, ticks[cpu->row.task.processor], served);

		if (is_ticking)
			session_split_starved_groups(cpu->session, context->events);
		if (cpu->session)
			session_take_failures(cpu->session, &context->shortages.counters);
		if (!is_ticking && cpu->session) {
			lost_a_cpu = true;
			session_close(cpu->session);
			cpu->session = NULL;
		}
	}
	free(ticks);
	for (size_t i = 0; i < COUNT_OF(served); i++)
		id_list_free(&served[i].cpus);
	EACH_COUNTED_CPU (cpu, engine) {
		if (cpu->row.figures && !cpu->session)
			open_session(cpu, context);
		else if (cpu->session && lost_a_cpu && has_uncore_event(context->events)) /* It may count those now. */
			session_switch(cpu->session, context->events, context->events);
	}
}

static bool serves(const struct target *target)
{
	return target->kind == TARGET_CPUS;
}

static void close_engine(struct engine *base)
{
	struct cpu_engine *engine = (struct cpu_engine *)base;

	EACH_COUNTED_CPU (cpu, engine) {
		session_close(cpu->session);
		row_builder_reset(&cpu->row);
	}
	row_builder_reset(&engine->sum);
	machine_stat_close(&engine->machine);
	free(engine->cpus.items);
	free(engine);
}

static void zero_totals(struct engine *base, uint64_t now_ns)
{
	struct cpu_engine *engine = (struct cpu_engine *)base;

	EACH_COUNTED_CPU (cpu, engine) {
		row_builder_zero(&cpu->row, engine->context->events, now_ns);
		for (size_t slot = 0; slot < cpu->row.slots; slot++) /* An offline CPU has no true zero. */
			row_builder_edit(&cpu->row)[slot].total = (struct count){ 0 };
	}
	row_builder_reset(&engine->sum);
	engine->sum.task.since_ns = now_ns;
}

static void restart(struct engine *base)
{
	struct cpu_engine *engine = (struct cpu_engine *)base;
	uint64_t now_ns = clock_now();

	measure_all(engine);
	zero_totals(base, now_ns);
	engine->context->interval_begin_ns = now_ns;
}

static struct engine *open_engine(struct context *context, struct process_table *table, pid_t command,
                                  struct error *err)
{
	struct cpu_engine *engine = alloc_zeroed(1, sizeof *engine);

	engine->base.ops = &cpu_engine;
	engine->context = context;
	engine->sum.task = (struct task){ .serial = SERIAL_OF_SUM, .kind = ROW_ALL_CPUS, .name = "all CPUs" };
	measure_all(engine);
	EACH_COUNTED_CPU (cpu, engine) {
		if (cpu->row.task.open_errno) {
			diagnosis_no_cpus(cpu->row.task.open_errno, err);
			error_prefix(err, "cannot count on %s", cpu->row.task.name);
			close_engine(&engine->base);
			return NULL;
		}
	}
	restart(&engine->base);
	return &engine->base;
}

static struct interval_totals end_interval(struct engine *base, struct snapshot *snapshot,
                                           const struct task_acct *reaped)
{
	struct cpu_engine *engine = (struct cpu_engine *)base;

	measure_all(engine);
	EACH_COUNTED_CPU (cpu, engine)
		for (size_t slot = 0; engine->context->is_detailed && slot < cpu->row.slots; slot++)
			row_builder_add(row_builder_start(&engine->sum, snapshot->events), slot,
			                cpu->row.figures[slot].interval);
	row_builder_publish_at_top(&engine->sum, snapshot);
	EACH_COUNTED_CPU (cpu, engine)
		row_builder_publish_at_top(&cpu->row, snapshot);
	return (struct interval_totals){ 0 };
}

static long descriptor_growth(const struct engine *base, const struct event_list *to)
{
	const struct cpu_engine *engine = (const struct cpu_engine *)base;
	long sessions = 0;

	EACH_COUNTED_CPU (cpu, engine)
		sessions += cpu->session != NULL;
	return sessions * counters_growth(engine->context->events, to, false);
}

static void switch_events(struct engine *base, const struct event_list *from)
{
	struct cpu_engine *engine = (struct cpu_engine *)base;
	struct context *context = engine->context;

	EACH_COUNTED_CPU (cpu, engine) {
		row_builder_switch(&cpu->row, from, context->events);
		if (cpu->session)
			context->shortages.descriptors |= !session_switch(cpu->session, from, context->events);
	}
	row_builder_switch(&engine->sum, from, context->events);
}

const struct engine_ops cpu_engine = {
	.serves = serves,
	.open = open_engine,
	.close = close_engine,
	.restart = restart,
	.end_interval = end_interval,
	.zero_totals = zero_totals,
	.descriptor_growth = descriptor_growth,
	.switch_events = switch_events,
};
