#include "ui/cli/doctor_names.h"

#include "events/parse/libpfm.h"
#include "events/parse/vendor/vendor_encode.h"
#include "src/base/text.h"
#include "src/os/cpu_info.h"

enum {
	DISPUTED_SHOWN = 4
};

bool doctor_names_check_cpu(struct error *result)
{
	struct cpu_info cpu = cpu_info_read(0);

	if (!*cpu.id)
		return error_set(result, "/proc/cpuinfo does not identify it; mount /proc, without subset=pid");
	error_set(result, *cpu.name ? "%s (%s)" : "%s%s", cpu.name, cpu.id);
	return true;
}

bool doctor_names_check_libpfm(struct error *result)
{
	struct vector tables = { 0 };
	char names[200] = "";

	if (!libpfm_start(result))
		return false;
	libpfm_list_tables(&tables);
	VECTOR_EACH (const struct libpfm_table, table, &tables)
		if (table->is_of_cpu_model && !table->is_foreign)
			text_append(names, sizeof names, "%s%s (%s)", *names ? ", " : "", table->name,
			            table->description);
	vector_free_items(&tables);
	if (!*names)
		return error_set(result, "this libpfm4 has no table for this CPU; install a newer one, or rely on perf "
		                         "or on event-files in the config");
	error_set(result, "%s", names);
	return true;
}

static void describe_disputes(struct vendor_names *names, enum vendor_source source, struct error *result)
{
	struct vector disputed = { 0 };
	char *text = result->message;

	vendor_encode_list_disputed(names, source, &disputed);
	if (disputed.count)
		text_append(text, sizeof result->message, "; libpfm4 has other codes for %zu, and %s", disputed.count,
		            source == VENDOR_SOURCE_FILES ? "the files' are used" : "goes first");
	for (size_t i = 0; i < disputed.count && i < DISPUTED_SHOWN; i++)
		text_append(text, sizeof result->message, "%s %s", i ? "," : ":", (const char *)disputed.items[i]);
	if (disputed.count > DISPUTED_SHOWN)
		text_append(text, sizeof result->message, ", ...");
	vector_free(&disputed);
}

bool doctor_names_check_source(struct vendor_names *names, enum vendor_source source, struct error *result)
{
	const struct vendor_table *table = vendor_names_table(names, source);
	size_t count = 0;

	if (*table->problem.message)
		return error_set(result, "%s", table->problem.message);
	if (table->is_of_older_cpu)
		return error_set(result, "%s has an older Zen's events, of which only some work here; %s",
		                 table->origin,
		                 source == VENDOR_SOURCE_PERF ? "install a newer perf" : "fetch newer event files");
	VECTOR_EACH (const struct vendor_event, event, &table->events)
		count += vendor_table_is_first(table, event);
	error_set(result, "%zu from %s", count, table->origin);
	describe_disputes(names, source, result);
	return true;
}
