#include "src/calls/site_search.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/symbols/code/function_exits.h"

enum {
	BREAKPOINT_COUNT = 4, /* On x86-64; most Arm cores have six. */
	MAX_SITES_WITH_CALLERS = 24,
};

struct function_code {
	struct function_match match;
	struct function_exits exits;
};

/* The collector closes this descriptor. With O_PATH, that does not wait for the file system to flush. */
static int open_path_of(int fd)
{
	char link[64];

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	return fd_limit_admit(open(link, O_PATH | O_CLOEXEC));
}

static bool add_site(struct site_set *set, const struct maps *maps, const struct dso *dso, uint64_t address,
                     struct site_role role, struct error *why)
{
	struct probe_site site = { 0 };
	size_t at = 0;

	if (!modules_locate(maps, dso, address, &site.address, &site.offset))
		return error_set(why, "its code is not mapped as the file has it; restart the program");
	while (at < set->count && set->sites[at].address != site.address)
		at++;
	if (at == SITE_LIMIT)
		return error_set(why, "that takes more than %d probes; measure fewer functions, or use --until",
		                 SITE_LIMIT);
	if (at == set->count) {
		site.file_fd = open_path_of(dso->file.fd);
		set->sites[at] = site;
		set->inodes[at] = dso->status.st_ino;
		set->roles[set->count++] = (struct site_role){ 0 };
	}
	set->sites[at].is_entry |= role.enters != 0;
	set->roles[at].enters |= role.enters;
	set->roles[at].exits |= role.exits;
	set->roles[at].is_tail_call |= role.is_tail_call;
	set->roles[at].is_in_caller |= role.is_in_caller;
	set->roles[at].is_call |= role.is_call;
	set->roles[at].loops |= role.loops;
	set->roles[at].ends_loop |= role.ends_loop;
	return true;
}

/* Takes the function with this bit out again. `count` is how many sites there were before it was added. */
static void remove_sites(struct site_set *set, size_t count, uint8_t bit)
{
	while (set->count > count)
		if (set->sites[--set->count].file_fd >= 0)
			close(set->sites[set->count].file_fd);
	for (size_t i = 0; i < count; i++) {
		set->roles[i].enters &= (uint8_t)~bit;
		set->roles[i].exits &= (uint8_t)~bit;
		set->roles[i].loops &= (uint8_t)~bit;
		set->roles[i].ends_loop &= (uint8_t)~bit;
		set->sites[i].is_entry = set->roles[i].enters != 0;
	}
}

static bool find_code(const struct site_search *search, struct maps *maps, const char *name, struct function_code *code,
                      struct error *why)
{
	struct function_match *match = &code->match;

	if (!function_lookup_find(maps, name, search->effort, match, why))
		return false;
	if (name == search->request.function_address)
		match->address = match->function.address;
	if (*search->request.until)
		return function_exits_find_point(match->dso, &match->function, match->address, &code->exits, why);
	if (match->address != match->function.address)
		return error_set(why, "it lies inside %s; give that, or say where to stop with --until", match->name);
	bool has_uprobes = search->request.method != PROBE_BREAKPOINT && geteuid() == 0;

	return function_exits_find(match->dso, &match->function,
	                           has_uprobes ? MAX_SITES_WITH_CALLERS : BREAKPOINT_COUNT, &code->exits, why);
}

static struct site_role role_of(enum site_kind kind, uint8_t bit)
{
	switch (kind) {
	case SITE_ENTRY:
		return (struct site_role){ .enters = bit };
	case SITE_CALLER:
		return (struct site_role){ .enters = bit, .is_in_caller = bit, .is_call = bit };
	case SITE_JUMPING_CALLER:
		return (struct site_role){ .enters = bit, .is_in_caller = bit };
	case SITE_TAIL_CALL:
		return (struct site_role){ .exits = bit, .is_tail_call = bit };
	case SITE_LOOP:
		return (struct site_role){ .loops = bit };
	case SITE_LOOP_END:
		return (struct site_role){ .ends_loop = bit };
	default:
		return (struct site_role){ .exits = bit };
	}
}

/* With `ends_calls`, the code is that of --until. */
static bool add_sites_of(struct site_set *set, const struct maps *maps, const struct function_code *code,
                         bool ends_calls, uint8_t bit, struct error *why)
{
	for (size_t i = 0; i < code->exits.sites.count; i++) {
		const struct code_site *site = &code->exits.sites.items[i];

		if (!add_site(set, maps, code->match.dso, site->address,
		              role_of(ends_calls ? SITE_RETURN : site->kind, bit), why))
			return false;
	}
	return true;
}

/* `until` is the code whose entry ends a call, or NULL. */
static bool add_sites(struct site_set *set, const struct maps *maps, const struct function_code *start,
                      const struct function_code *until, uint8_t bit, struct error *why)
{
	const struct function_exits *exits = &start->exits;

	if (!add_sites_of(set, maps, start, false, bit, why) ||
	    (until && !add_sites_of(set, maps, until, true, bit, why)))
		return false;
	set->are_certain &= exits->are_certain && (!until || until->exits.are_certain);
	set->upset_uprobes |= exits->upset_uprobes || (until && until->exits.upset_uprobes);
	set->looping_functions |= *exits->loop_remark.message ? bit : 0;
	set->go_functions |= exits->is_go ? bit : 0;
	return true;
}

static bool is_executable(const struct maps *maps, const struct dso *dso)
{
	return dso && dso->status.st_ino == maps->program_inode;
}

/* Notes what the details of a function's calls need. */
static void describe_function(struct site_search *search, const struct maps *maps, const struct function_code *code,
                              size_t function)
{
	const struct function_match *match = &code->match;
	struct probed_function *probed = &search->sites.code->functions[function];
	struct error *remark = &search->functions[function].remarks[REMARK_COUNT - 1];

	modules_locate(maps, match->dso, code->exits.entry, &probed->entry, &(uint64_t){ 0 });
	if (!search->request.takes_arguments)
		return;
	if (match->address != match->function.address) {
		error_set(remark, "arguments are known only at a function's start; start there to see them");
		return;
	}
	probed->signature = signature_read(match->dso, &match->function, code->exits.entry, code->exits.is_go);
	if (*search->request.until) /* The call ends elsewhere than at the return. */
		probed->signature->result.type.parts.count = 0;
	if (probed->signature->is_raw)
		error_set(remark,
		          "no debug information describes its parameters, so the arguments are raw registers, of "
		          "which it may use only some; build it with -g, or install its debug package");
}

static bool is_refusal_final(const struct site_search *search, struct maps *maps, const struct function_match *match)
{
	bool is_in_library = match->dso && !is_executable(maps, match->dso);

	if ((match->is_interpreted || (is_in_library && !match->is_absent)) && !search->follows_programs)
		return true;
	return match->is_absent ? !match->may_be_in_plugin && !modules_may_gain_code(maps)
	                        : !modules_program_may_start_others(maps);
}

static void search_function(struct site_search *search, struct maps *maps, size_t function)
{
	const struct call_request *request = &search->request;
	const char *name =
		function == 0 && *request->function_address ? request->function_address : request->functions[function];
	struct function_result *result = &search->functions[function];
	struct function_code start = { 0 };
	struct function_code until = { 0 };
	size_t count = search->sites.count;
	uint8_t bit = (uint8_t)(1 << function);

	result->is_found =
		find_code(search, maps, name, &start, &result->refusal) &&
		(!*request->until || find_code(search, maps, request->until, &until, &result->refusal) ||
	         error_prefix(&result->refusal, "--until %s", request->until)) &&
		add_sites(&search->sites, maps, &start, *request->until ? &until : NULL, bit, &result->refusal);
	result->is_absent = start.match.is_absent || until.match.is_absent;
	result->has_near_names = start.match.has_near_names || until.match.has_near_names;
	if (result->is_found) {
		text_copy_clean(result->symbol, sizeof result->symbol, start.match.name);
		text_copy_clean(result->module, sizeof result->module, basename(start.match.dso->path));
		result->exit_count = *request->until ? 1 : start.exits.exit_count;
		result->remarks[0] = start.match.remark;
		result->remarks[1] = start.exits.remark;
		result->remarks[2] = *start.match.others.message ? start.match.others : until.match.others;
		result->remarks[3] = start.exits.loop_remark;
		result->is_in_executable = is_executable(maps, start.match.dso);
		result->is_go = start.exits.is_go;
		if (search->sites.code)
			describe_function(search, maps, &start, function);
	} else {
		remove_sites(&search->sites, count, bit);
		search->complete_program = 0;
	}
	search->is_all_in_executable &=
		result->is_in_executable && (!*request->until || is_executable(maps, until.match.dso));
	search->is_pending |= start.match.is_pending || until.match.is_pending;
	result->is_refusal_final =
		search->judges &&
		is_refusal_final(search, maps, until.match.is_absent || until.match.dso ? &until.match : &start.match);
	free(start.exits.sites.items);
	free(until.exits.sites.items);
}

static uint64_t hash_mappings(const struct site_set *set, const char *maps)
{
	uint64_t hash = 0;

	/* A line is "START-END MODE OFFSET DEVICE INODE PATH". */
	for (const char *line = maps, *next; (next = strchr(line, '\n')); line = next + 1) {
		char *rest = NULL;
		uint64_t start = strtoull(line, &rest, 16);
		uint64_t end = strtoull(rest + 1, &rest, 16);

		for (size_t i = 0; i < set->count && next - rest > (ptrdiff_t)strlen(" r-xp "); i++) {
			if (set->sites[i].address < start || set->sites[i].address >= end)
				continue;
			char *device = NULL;
			uint64_t offset =
				strtoull(rest + strlen(" r-xp "), &device, 16) + set->sites[i].address - start;
			uint64_t inode = strtoull(device + 1 + strcspn(device + 1, " "), NULL, 10);

			hash += hash_u64(inode, offset) * (2 * i + 1);
		}
	}
	return hash;
}

static void run(struct analyser_job *job, struct dso_cache *dso_cache)
{
	struct site_search *search = (struct site_search *)job;
	struct maps maps;

	maps_open(&maps, dso_cache, search->pid, search->tid);
	maps_add_text(&maps, search->maps, clock_unix_seconds());
	modules_find_program(&maps);
	search->complete_program = maps.program_inode;
	search->is_all_in_executable = search->sites.are_certain = true;
	if (call_request_has_details(&search->request))
		search->sites.code = probed_code_create(search->maps, probe_group_exec_id(search->tid));
	for (size_t i = 0; i < search->request.function_count; i++)
		search_function(search, &maps, i);
	search->sites.mapping_hash = hash_mappings(&search->sites, search->maps);
	maps_close(&maps);
}

static void discard(struct analyser_job *job)
{
	struct site_search *search = (struct site_search *)job;

	site_search_free_sites(&search->sites);
	free(search->maps);
	free(search);
}

struct site_search *site_search_create(const struct call_request *request, pid_t pid, pid_t tid, char *maps)
{
	struct site_search *search = alloc_zeroed(1, sizeof *search);

	search->job = (struct analyser_job){ run, discard };
	search->request = *request;
	search->request.events = NULL;
	search->pid = pid;
	search->tid = tid;
	search->maps = maps;
	return search;
}

bool site_search_same_sites(const struct site_set *a, const struct site_set *b)
{
	bool is_same = a->count == b->count;

	for (size_t i = 0; is_same && i < a->count; i++)
		is_same = a->sites[i].address == b->sites[i].address && a->inodes[i] == b->inodes[i] &&
		          memcmp(&a->roles[i], &b->roles[i], sizeof a->roles[i]) == 0;
	return is_same;
}

bool site_search_is_still_mapped(const struct site_set *set, const char *maps)
{
	return hash_mappings(set, maps) == set->mapping_hash;
}

void site_search_copy_sites(struct site_set *copy, const struct site_set *set)
{
	*copy = *set;
	probed_code_retain(copy->code);
	for (size_t i = 0; i < copy->count; i++)
		copy->sites[i].file_fd = -1;
}

void site_search_free_sites(struct site_set *set)
{
	remove_sites(set, 0, 0);
	probed_code_release(set->code);
	*set = (struct site_set){ 0 };
}
