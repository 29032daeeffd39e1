#include "src/collect/watched_name.h"

#include <errno.h>
#include <stdlib.h>

#include "src/collect/command/exec_stepper.h"
#include "src/collect/command/trial_start.h"
#include "src/collect/tasks/target_match.h"
#include "src/os/worker.h"
#include "src/symbols/lookup/function_lookup.h"
#include "src/symbols/lookup/linkage.h"
#include "src/symbols/lookup/variable_lookup.h"

enum {
	MAX_PROCESSES = 256
};

static bool find_function(struct maps *maps, const char *text, struct variable_match *found, struct error *why)
{
	struct function_match match;

	if (!function_lookup_find(maps, text, (struct function_lookup_effort){ .advises = true }, &match, why))
		return false;
	*found = (struct variable_match){ .dso = match.dso };
	return modules_locate(maps, match.dso, match.address, &found->address, &(uint64_t){ 0 }) ||
	       error_set(why, "its code is not mapped as the file has it; restart the program");
}

static char *read_maps(pid_t tid, struct error *why)
{
	struct worker_pool workers = { 0 };
	char *text = worker_read_maps(&workers, tid, tid, NS_PER_SECOND);
	int error_number = errno;

	worker_close_pool(&workers);
	if (text && *text)
		return text;
	if (!text && error_number == EWOULDBLOCK)
		error_set(why, "process %d keeps its memory map locked; check the file systems that it has mapped",
		          tid);
	else if (!text && (error_number == EACCES || error_number == EPERM))
		error_set(why, "process %d belongs to another user, or has changed its privileges; run as root", tid);
	else
		error_set(why, "process %d has exited, or is the kernel's; name one that runs a program", tid);
	free(text);
	return NULL;
}

static bool find_in_process(struct watched_name *name, struct dso_cache *dso_cache, pid_t tid, struct error *why)
{
	char *text = read_maps(tid, why);
	struct variable_match found;
	struct maps maps;

	if (!text)
		return false;
	maps_open(&maps, dso_cache, tid, tid);
	maps_add_text(&maps, text, clock_unix_seconds());
	modules_find_program(&maps);
	bool is_found = (name->is_code ? find_function : variable_lookup_find)(&maps, name->text, &found, why);

	if (is_found) {
		name->address = found.address;
		name->size = found.size;
		name->needs_fixed_addresses = !linkage_is_fixed(&found.dso->file);
	}
	maps_close(&maps);
	free(text);
	return is_found;
}

static bool find_in_command(struct watched_name *name, struct dso_cache *dso_cache, char **command, struct error *why)
{
	struct launch trial;

	if (!trial_start_begin(&trial, command, why))
		return false;
	bool is_found =
		(!exec_stepper_is_launcher(trial.pid) ||
	         error_set(why,
	                   "%s only starts the program, whose addresses cannot be known beforehand; name the "
	                   "program itself after --, or attach with -p",
	                   command[0])) &&
		find_in_process(name, dso_cache, trial.pid, why) &&
		(!name->needs_fixed_addresses || trial_start_has_fixed_addresses(&trial) ||
	         error_set(why,
	                   "its address is random, and that cannot be turned off here; start the program first and "
	                   "attach with -p, or build it with -no-pie"));

	trial_start_end(&trial);
	return is_found;
}

/* Processes that were forked from one another have the same addresses. */
static bool find_in_all(struct watched_name *name, struct dso_cache *dso_cache, const struct id_list *ids,
                        struct error *why)
{
	if (ids->count == 0)
		return error_set(why, "no such process runs yet, so the name has no address; start the program first");
	if (ids->count > MAX_PROCESSES)
		return error_set(why, "a name is looked up in at most %d tasks; name fewer", MAX_PROCESSES);
	for (size_t i = 0; i < ids->count; i++) {
		uint64_t earlier = name->address;

		if (!find_in_process(name, dso_cache, ids->ids[i], why))
			return false;
		if (i > 0 && name->address != earlier)
			return error_set(why, "%d and %d have it at different addresses; watch one process at a time",
			                 ids->ids[0], ids->ids[i]);
	}
	name->needs_fixed_addresses = false;
	return true;
}

bool watched_name_find(struct watched_name *name, const struct target *target, pid_t command_pid, struct error *why)
{
	if (!target_is_named(target))
		return error_usage(why,
		                   "'%s' has an address only in one program; name that with -p, -t or --, or write "
		                   "mem:0xADDRESS",
		                   name->text);
	struct dso_cache dso_cache = dso_cache_create();
	struct id_list ids = { 0 };

	if (command_pid)
		id_list_push(&ids, command_pid);
	for (size_t i = 0; i < target->ids.count; i++)
		id_list_push(&ids, target->ids.ids[i]);
	VECTOR_EACH (const char, process_name, &target->names)
		target_match_list_by_name(process_name, &ids);
	bool is_found = target->kind == TARGET_COMMAND && !command_pid
	                        ? find_in_command(name, &dso_cache, target->command, why)
	                        : find_in_all(name, &dso_cache, &ids, why);

	id_list_free(&ids);
	dso_cache_free(&dso_cache);
	return is_found;
}
