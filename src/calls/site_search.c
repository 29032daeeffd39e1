#include "src/calls/site_search.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/fd_limit.h"
#include "src/symbols/code/function_exits.h"

/* A function as it is found, with its instructions. */
struct target_code {
	struct function_match found;
	struct function_exits exits;
};

static bool add_site(struct site_set *sites, const struct maps *space, const struct dso *module, uint64_t address,
                     struct site_role role, struct error *why)
{
	struct probe_site place = { 0 };
	size_t at = 0;

	if (!function_lookup_locate(space, module, address, &place.address, &place.offset))
		return error_set(why, "its code is not mapped as the file has it; restart the program");
	while (at < sites->count && sites->places[at].address != place.address)
		at++;
	if (at == SITE_LIMIT)
		return error_set(why, "that takes more than %d probes; measure fewer functions, or use --until",
		                 SITE_LIMIT);
	if (at == sites->count) {
		place.file_fd = fd_limit_admit(fcntl(module->file.fd, F_DUPFD_CLOEXEC, 0));
		sites->places[sites->count] = place;
		sites->inodes[sites->count] = module->status.st_ino;
		sites->roles[sites->count++] = (struct site_role){ 0 };
	}
	sites->roles[at].enters |= role.enters;
	sites->roles[at].leaves |= role.leaves;
	sites->roles[at].is_partial |= role.is_partial;
	return true;
}

/* Takes a function that has failed out again. `count` is how many sites there were before it. */
static void withdraw(struct site_set *sites, size_t count, uint8_t bit)
{
	while (sites->count > count)
		if (sites->places[--sites->count].file_fd >= 0)
			close(sites->places[sites->count].file_fd);
	for (size_t i = 0; i < count; i++) {
		sites->roles[i].enters &= (uint8_t)~bit;
		sites->roles[i].leaves &= (uint8_t)~bit;
	}
}

static bool find_code(const struct site_search *placement, struct maps *space, const char *text,
                      struct target_code *code, struct error *why)
{
	struct function_match *found = &code->found;

	if (!function_lookup_find(space, text, placement->effort, found, why))
		return false;
	if (text == placement->request.function_address)
		found->address = found->function.address;
	if (*placement->request.until)
		return function_exits_find_point(found->dso, &found->function, found->address, &code->exits, why);
	if (found->address != found->function.address)
		return error_set(why, "it lies inside %s; give that, or say where to stop with --until", found->name);
	return function_exits_find(found->dso, &found->function, &code->exits, why);
}

static bool add_sites(struct site_set *sites, const struct maps *space, const struct target_code *start,
                      const struct target_code *until, uint8_t bit, struct error *why)
{
	const struct function_exits *exits = &start->exits;
	bool works = add_site(sites, space, start->found.dso, exits->entry, (struct site_role){ .enters = bit }, why);

	if (works && until)
		works = add_site(sites, space, until->found.dso, until->exits.entry,
		                 (struct site_role){ .leaves = bit }, why);
	for (size_t i = 0; works && i < exits->exits.count; i++)
		works = add_site(sites, space, start->found.dso, exits->exits.items[i].address,
		                 (struct site_role){ 0, bit, exits->exits.items[i].is_tail_call ? bit : 0 }, why);
	if (works) {
		sites->are_certain &= exits->are_certain && (!until || until->exits.are_certain);
		sites->of_go |= exits->is_go ? bit : 0;
	}
	return works;
}

static bool is_the_program(const struct maps *space, const struct dso *module)
{
	return module && module->status.st_ino == space->program_inode;
}

static void place_function(struct site_search *placement, struct maps *space, size_t function)
{
	const struct call_request *request = &placement->request;
	struct function_result *placed = &placement->functions[function];
	struct target_code start = { 0 };
	struct target_code until = { 0 };
	size_t count = placement->sites.count;
	uint8_t bit = (uint8_t)(1 << function);

	placed->is_found =
		find_code(placement, space,
	                  function == 0 && *request->function_address ? request->function_address
	                                                              : request->functions[function],
	                  &start, &placed->refusal) &&
		(!*request->until || find_code(placement, space, request->until, &until, &placed->refusal) ||
	         error_prefix(&placed->refusal, "--until %s", request->until)) &&
		add_sites(&placement->sites, space, &start, *request->until ? &until : NULL, bit, &placed->refusal);
	placed->is_absent = start.found.is_absent || until.found.is_absent;
	placement->is_final &= placed->is_found && is_the_program(space, start.found.dso) &&
	                       (!*request->until || is_the_program(space, until.found.dso));
	if (placed->is_found) {
		text_copy_clean(placed->symbol, sizeof placed->symbol, start.found.name);
		text_copy_clean(placed->module, sizeof placed->module, basename(start.found.dso->path));
		placed->exit_count = *request->until ? 1 : (unsigned)start.exits.exits.count;
		placed->remarks[0] = start.found.remark;
		placed->remarks[1] = start.exits.remark;
		placed->remarks[2] = *start.found.others.message ? start.found.others : until.found.others;
		placed->is_own = is_the_program(space, start.found.dso);
	} else {
		withdraw(&placement->sites, count, bit);
	}
	free(start.exits.exits.items);
}

static void run(struct analyser_job *job, struct dso_cache *library)
{
	struct site_search *placement = (struct site_search *)job;
	struct maps space;
	struct stat program = { 0 };
	char link[64];

	snprintf(link, sizeof link, "/proc/%d/exe", placement->tid);
	stat(link, &program);
	maps_open(&space, library, placement->pid, placement->tid);
	space.program_inode = program.st_ino;
	maps_add_text(&space, placement->maps, clock_unix_seconds());
	placement->is_final = placement->sites.are_certain = true;
	placement->complete_program = program.st_ino;
	for (size_t i = 0; i < placement->request.function_count; i++) {
		place_function(placement, &space, i);
		placement->complete_program = placement->functions[i].is_found ? placement->complete_program : 0;
	}
	placement->sites.mapping = site_search_identify(&placement->sites, placement->maps);
	maps_close(&space);
}

static void discard(struct analyser_job *job)
{
	struct site_search *placement = (struct site_search *)job;

	site_search_free_sites(&placement->sites);
	free(placement->maps);
	free(placement);
}

struct site_search *site_search_create(const struct call_request *request, pid_t pid, pid_t tid, char *maps)
{
	struct site_search *placement = alloc_zeroed(1, sizeof *placement);

	placement->job = (struct analyser_job){ run, discard };
	placement->request = *request;
	placement->request.events = NULL;
	placement->pid = pid;
	placement->tid = tid;
	placement->maps = maps;
	return placement;
}

bool site_search_has_same_sites(const struct site_search *placement, const struct site_set *sites)
{
	const struct site_set *found = &placement->sites;
	bool is_same = found->count == sites->count;

	for (size_t i = 0; is_same && i < sites->count; i++)
		is_same = found->places[i].address == sites->places[i].address &&
		          found->inodes[i] == sites->inodes[i] &&
		          memcmp(&found->roles[i], &sites->roles[i], sizeof sites->roles[i]) == 0;
	return is_same;
}

uint64_t site_search_identify(const struct site_set *sites, const char *maps)
{
	uint64_t identity = 0;

	/* A line is "START-END MODE OFFSET DEVICE INODE PATH". */
	for (const char *line = maps, *next; (next = strchr(line, '\n')); line = next + 1) {
		char *rest = NULL;
		uint64_t start = strtoull(line, &rest, 16);
		uint64_t end = strtoull(rest + 1, &rest, 16);

		for (size_t i = 0; i < sites->count && next - rest > (ptrdiff_t)strlen(" r-xp "); i++) {
			if (sites->places[i].address < start || sites->places[i].address >= end)
				continue;
			char *device = NULL;
			uint64_t offset =
				strtoull(rest + strlen(" r-xp "), &device, 16) + sites->places[i].address - start;
			uint64_t inode = strtoull(device + 1 + strcspn(device + 1, " "), NULL, 10);

			identity += (inode * 1099511628211 + offset) * (2 * i + 1);
		}
	}
	return identity;
}

void site_search_copy_sites(struct site_set *copy, const struct site_set *sites)
{
	*copy = *sites;
	for (size_t i = 0; i < copy->count; i++)
		copy->places[i].file_fd = -1;
}

void site_search_free_sites(struct site_set *sites)
{
	withdraw(sites, 0, 0);
	*sites = (struct site_set){ 0 };
}
