#include "ui/table/machine_record.h"

#include <math.h>
#include <stdio.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

const char *const machine_record_part_labels[CPU_PART_COUNT] = { "usr", "sys", "irq", "io", "steal" };
const char *const machine_record_pressure_labels[PRESSURE_COUNT] = { "cpu", "io", "mem" };

static const struct machine *machine_of(const void *row)
{
	return &((const struct snapshot *)row)->machine;
}

static struct cell number_or_null(double number, int decimals)
{
	struct cell cell = cell_or_null(!isnan(number), cell_number(number));

	cell.decimals = decimals;
	return cell;
}

static struct cell percentages(const char *const *names, const double *shares, size_t count)
{
	struct cell object = { .kind = CELL_OBJECT };

	for (size_t i = 0; i < count; i++)
		cell_add(&object, names[i], number_or_null(100 * shares[i], 2));
	return object;
}

static const char *const part_names[CPU_PART_COUNT] = { "user", "system", "irq", "iowait", "steal", "idle" };
static const char *const pressure_names[PRESSURE_COUNT] = { "cpu", "io", "memory", "io_full", "memory_full" };

COLUMN_READER(read_interval, cell_number(snapshot_seconds(row)));
COLUMN_READER(read_parts, percentages(part_names, machine_of(row)->cpu_shares, CPU_PART_COUNT));
COLUMN_READER(read_pressure, cell_or_null(machine_has_pressure(machine_of(row)),
                                          percentages(pressure_names, machine_of(row)->pressure, PRESSURE_COUNT)));

static struct cell read_each_cpu(const struct table_column *column, const void *row)
{
	const struct machine *machine = machine_of(row);
	struct cell list = { .kind = CELL_LIST };

	for (size_t cpu = 0; cpu < machine->cpu_busy.count; cpu++)
		cell_add(&list, NULL,
		         cell_or_null(machine->cpu_busy.items[cpu] >= 0, cell_number(machine->cpu_busy.items[cpu])));
	return cell_or_null(machine->cpu_busy.count, list);
}

static struct cell read_memory(const struct table_column *column, const void *row)
{
	const struct machine *machine = machine_of(row);
	struct cell object = { .kind = CELL_OBJECT };

	cell_add(&object, "used_bytes", number_or_null(machine->memory_used_bytes, 0));
	cell_add(&object, "total_bytes", number_or_null(machine->memory_bytes, 0));
	cell_add(&object, "swap_used_bytes", number_or_null(machine->swap_used_bytes, 0));
	cell_add(&object, "swap_total_bytes", number_or_null(machine->swap_bytes, 0));
	return object;
}

static const struct column_spec specs[] = {
	{ "type", .constant = "system" },
	{ "time", COLUMN_MEMBER(struct snapshot, time), .decimals = 3 },
	{ "interval", .read = read_interval, .decimals = 6 },
	{ "cpus", COLUMN_MEMBER(struct snapshot, machine.cpus) },
	{ "load", COLUMN_MEMBER(struct snapshot, machine.load), .decimals = 2 },
	{ "cpu_pct", .read = read_parts },
	{ "busy_pct", .read = read_each_cpu },
	{ "forks", COLUMN_MEMBER(struct snapshot, machine.forks) },
	{ "memory", .read = read_memory },
	{ "pressure", .read = read_pressure },
};

const struct table machine_record = { specs, COUNT_OF(specs), AUDIENCE_JSON };

void machine_record_format(char text[NUMBER_SIZE], double number, enum unit unit)
{
	number_format_count(text, isnan(number) ? count_unknown(VALUE_NOT_COUNTED, 0) : count_exact(number, 0), unit);
}

void machine_record_format_share(char text[NUMBER_SIZE], double share)
{
	machine_record_format(text, 100 * share, UNIT_INTEGER);
}

void machine_record_format_use(char text[NUMBER_SIZE], double used_bytes, double bytes)
{
	char whole[NUMBER_SIZE];

	machine_record_format(text, used_bytes, UNIT_BYTES);
	machine_record_format(whole, bytes, UNIT_BYTES);
	if (!isnan(bytes))
		text_append(text, NUMBER_SIZE, "/%s", whole);
}

static void append_shares(char *text, size_t size, const char *const *labels, const double *shares, size_t count)
{
	char number[NUMBER_SIZE];

	for (size_t i = 0; i < count && labels[i]; i++) {
		machine_record_format_share(number, shares[i]);
		text_append(text, size, " %s %s", labels[i], number);
	}
}

void machine_record_describe(const struct snapshot *snapshot, char *text, size_t size)
{
	const struct machine *machine = &snapshot->machine;
	char number[NUMBER_SIZE];

	machine_record_format_share(number, machine->busy_share);
	text_append(text, size, "CPU %s%s of %d ", number, isnan(machine->busy_share) ? "" : "%", machine->cpus);
	append_shares(text, size, machine_record_part_labels, machine->cpu_shares, CPU_PART_COUNT);
	machine_record_format_use(number, machine->memory_used_bytes, machine->memory_bytes);
	text_append(text, size, "  mem %s", number);
	machine_record_format_use(number, machine->swap_used_bytes, machine->swap_bytes);
	if (machine->swap_bytes > 0)
		text_append(text, size, "  swap %s", number);
	machine_record_format(number, machine->forks / snapshot_seconds(snapshot), UNIT_COUNT);
	text_append(text, size, "  forks %s%s", number, isnan(machine->forks) ? "" : "/s");
	if (machine_has_pressure(machine)) {
		text_append(text, size, "  stalls");
		append_shares(text, size, machine_record_pressure_labels, machine->pressure, PRESSURE_COUNT);
	}
}
