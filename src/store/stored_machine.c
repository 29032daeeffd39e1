#include "src/store/stored_machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/store/schema.h"

/* A JSON array with an element for each CPU number: a percentage, -1 for a CPU that is offline, or null. */
static char *print_cpu_busy(const struct machine *machine)
{
	char *text = alloc_zeroed(machine->cpu_busy.count + 1, sizeof ",null");
	char *end = stpcpy(text, "[");

	for (size_t cpu = 0; cpu < machine->cpu_busy.count; cpu++) {
		int8_t busy = machine->cpu_busy.items[cpu];

		end = stpcpy(end, cpu ? "," : "");
		end = busy == CPU_BUSY_UNKNOWN ? stpcpy(end, "null") : end + sprintf(end, "%d", busy);
	}
	*end = ']';
	return text;
}

static bool parse_cpu_busy(const char *text, struct machine *machine)
{
	if (strcmp(text, "[]") == 0)
		return true;
	for (char separator = '['; *text == separator; separator = ',') {
		bool is_null = strncmp(++text, "null", strlen("null")) == 0;
		char *end = NULL;
		long busy = strtol(text, &end, 10);

		if (!is_null && (end == text || busy < CPU_BUSY_OFFLINE || busy > 100))
			return false;
		ARRAY_PUSH(&machine->cpu_busy, (int8_t)(is_null ? CPU_BUSY_UNKNOWN : busy));
		text = is_null ? text + strlen("null") : end;
	}
	return strcmp(text, "]") == 0;
}

void stored_machine_write(struct database *database, uint64_t interval, const struct machine *machine)
{
	char *cpu_busy = print_cpu_busy(machine);

	sql_table_write(database, &schema_machine, &(struct machine_row){ interval, *machine, cpu_busy });
	free(cpu_busy);
}

bool stored_machine_read(struct database *database, uint64_t interval, struct machine *machine)
{
	struct sql_query query = sql_table_select_key(database, &schema_machine, interval);
	bool is_valid = database->format < schema_machine.since;

	for (struct machine_row row = { .machine = *machine }; sql_table_next(&query, &row);) {
		is_valid = parse_cpu_busy(row.cpu_busy, &row.machine);
		*machine = row.machine;
	}
	return database_expect(database, is_valid, "an interval lacks the machine's figures");
}
