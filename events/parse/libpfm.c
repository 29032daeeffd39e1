#include "events/parse/libpfm.h"

/* The kernel's header must come first, or libpfm declares an older copy of it. */
#include <linux/perf_event.h>

#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/errata.h"
#include "src/base/alloc.h"
#include "src/base/text.h"

bool libpfm_start(struct error *err)
{
	/* Lets libpfm4 encode other CPUs' events, for the catalog. */
	static const char variable[] = "LIBPFM_ENCODE_INACTIVE";
	bool was_set = getenv(variable) != NULL;

	setenv(variable, "1", false);
	int result = pfm_initialize();

	if (!was_set)
		unsetenv(variable);
	return result == PFM_SUCCESS ||
	       error_set(err, "libpfm4 cannot start (%s); unset the LIBPFM_* variables", pfm_strerror(result));
}

static int encode(const char *name, int default_levels, struct perf_event_attr *attributes, int *index)
{
	char *full_name = NULL;
	pfm_perf_encode_arg_t request = { .attr = attributes, .fstr = &full_name, .size = sizeof request };

	/* Without a size, libpfm fills in only the first version of the struct, which ends before config2. */
	*attributes = (struct perf_event_attr){ .size = sizeof *attributes };
	int result = pfm_get_os_event_encoding(name, default_levels, PFM_OS_PERF_EVENT, &request);
	uint64_t config = attributes->config;
	uint64_t config1 = attributes->config1;

	if (result == PFM_SUCCESS)
		errata_correct_libpfm(full_name, &config, &config1);
	attributes->config = config;
	attributes->config1 = config1;
	*index = request.idx;
	free(full_name);
	return result;
}

static bool is_of_foreign_table(const char *name)
{
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof info };
		const char *rest = pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS ? text_after(name, info.name) : NULL;

		if (rest && text_after(rest, "::"))
			return !info.is_present;
	}
	return false;
}

static const char *remedy_for(int result)
{
	if (result == PFM_ERR_FEATCOMB || result == PFM_ERR_ATTR_SET)
		return "not all of its unit masks and modifiers go together, so leave one out";
	if (result == PFM_ERR_ATTR_VAL)
		return "keep each number within the range that the catalog gives for its modifier";
	return result == PFM_ERR_UMASK ? "add one of the unit masks that the catalog lists for it"
	                               : "write it as EVENT[:UMASK][:u][:k]";
}

static enum encode_result explain_failure(const char *name, int result, struct error *err)
{
	if (result == PFM_ERR_NOTFOUND)
		return ENCODE_UNKNOWN;
	if (result == PFM_SUCCESS || (result == PFM_ERR_NOTSUPP && is_of_foreign_table(name)))
		error_set(err,
		          "it is in the table of another CPU, and its code would mean something else here; choose an "
		          "event that pfmtop events lists");
	else if (result == PFM_ERR_NOTSUPP)
		error_set(err,
		          "the kernel has no driver for its PMU, as in most VMs; load the driver, or choose another "
		          "event");
	else
		error_usage(err, "cannot encode the event '%s' (%s); %s", name, pfm_strerror(result),
		            remedy_for(result));
	return ENCODE_FAILED;
}

static bool has_modifier(const char *name, const char *modifier)
{
	for (const char *mark = strpbrk(name, ":."); mark; mark = strpbrk(mark + 1, ":.")) {
		const char *rest = text_after(mark + 1, modifier);

		if (rest && strchr(":.=", *rest)) /* strchr() also matches the end of the name. */
			return true;
	}
	return false;
}

/* libpfm 4.11 takes any word that starts like a raw code for one: raw_syscalls for ra, and reads for read. */
static bool is_mistaken_for_raw_code(const char *name)
{
	size_t length = strcspn(name, ":.");
	pfm_event_info_t event = { .size = sizeof event };

	if (*name != 'r' || 1 + strspn(name + 1, "0123456789abcdefABCDEFx") == length)
		return false;
	char *word = text_trimmed(name, length);
	int index = pfm_find_event(word);

	free(word);
	return index >= 0 && pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS &&
	       event.pmu == PFM_PMU_PERF_EVENT_RAW;
}

enum encode_result libpfm_encode(const char *name, struct encoding *encoding, struct error *err)
{
	struct perf_event_attr attributes;
	struct perf_event_attr narrow;
	int index = 0;
	int result = encode(name, PFM_PLM0 | PFM_PLM3, &attributes, &index);

	if (is_mistaken_for_raw_code(name))
		return ENCODE_UNKNOWN;
	encoding->is_misspelt = result == PFM_ERR_ATTR;
	if (result != PFM_SUCCESS || is_of_foreign_table(name))
		return explain_failure(name, result, err);
	/* Unless its modifiers mg and mh say otherwise, libpfm leaves out what a vCPU's thread does in its guest. */
	bool guest_was_given = has_modifier(name, "mg") || has_modifier(name, "mh");

	/* The name gives a scope if encoding it with another default scope changes nothing. */
	encode(name, PFM_PLM3, &narrow, &index);
	*encoding = (struct encoding){
		.code = { .type = attributes.type,
		          .config = attributes.config,
		          .config1 = attributes.config1,
		          .config2 = attributes.config2,
		          .exclude_guest = attributes.exclude_guest && guest_was_given,
		          .exclude_host = attributes.exclude_host,
		          .precision = attributes.precise_ip },
		.scope = (attributes.exclude_user ? 0 : SCOPE_USER) | (attributes.exclude_kernel ? 0 : SCOPE_KERNEL),
		.scope_was_given = narrow.exclude_kernel == attributes.exclude_kernel,
		.guest_was_given = guest_was_given,
	};
	text_copy_clean(encoding->description, sizeof encoding->description, libpfm_event(index).description);
	return ENCODE_DONE;
}

bool libpfm_register_value(const char *name, uint64_t *value)
{
	char *full_name = NULL;
	uint64_t second_register = 0;
	pfm_pmu_encode_arg_t request = { .fstr = &full_name, .size = sizeof request };
	bool encoded = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request) == PFM_SUCCESS &&
	               request.count > 0;

	*value = encoded ? request.codes[0] : 0;
	if (encoded)
		errata_correct_libpfm(full_name, value, &second_register);
	free(full_name);
	free(request.codes);
	return encoded;
}

static bool has_umask(const pfm_event_info_t *event, uint64_t umask)
{
	uint64_t covered = 0;
	bool needs_umask = false;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t info = { .size = sizeof info };

		if (pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &info) != PFM_SUCCESS ||
		    info.type != PFM_ATTR_UMASK)
			continue;
		needs_umask = true;
		covered |= info.code & ~umask ? 0 : info.code;
	}
	return covered == umask && (umask || !needs_umask);
}

bool libpfm_amd_table_has(const char *table, uint64_t config)
{
	uint64_t code = (config & 0xff) | (config >> 24 & 0xf00);

	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof info };

		if (pfm_get_pmu_info(pmu, &info) != PFM_SUCCESS || strcmp(info.name, table) != 0)
			continue;
		for (int index = info.first_event; index >= 0; index = pfm_get_event_next(index)) {
			pfm_event_info_t event = { .size = sizeof event };

			if (pfm_get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS && event.code == code &&
			    has_umask(&event, config >> 8 & 0xff))
				return true;
		}
	}
	return false;
}

void libpfm_list_tables(struct vector *tables)
{
	for (pfm_pmu_t pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof info };

		if (pfm_get_pmu_info(pmu, &info) != PFM_SUCCESS || info.type == PFM_PMU_TYPE_OS_GENERIC)
			continue;
		struct libpfm_table table = { info.name, info.desc, info.first_event, !info.is_present,
			                      info.type == PFM_PMU_TYPE_CORE && strcmp(info.name, "ix86arch") != 0 };

		vector_push(tables, alloc_copy(&table, sizeof table));
	}
}

struct libpfm_event libpfm_event(int index)
{
	pfm_event_info_t info = { .size = sizeof info };

	pfm_get_event_info(index, PFM_OS_NONE, &info);
	return (struct libpfm_event){ info.name ? info.name : "", info.desc ? info.desc : "",
		                      pfm_get_event_next(index) };
}

size_t libpfm_list_options(int index, struct event_option options[EVENT_OPTION_LIMIT])
{
	pfm_event_info_t event = { .size = sizeof event };
	size_t count = 0;

	pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event);
	for (int i = 0; i < event.nattrs && count < EVENT_OPTION_LIMIT; i++) {
		pfm_event_attr_info_t info = { .size = sizeof info };

		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS)
			continue;
		enum event_option_kind kind =
			info.type == PFM_ATTR_MOD_BOOL ? EVENT_OPTION_BOOLEAN : EVENT_OPTION_NUMBER;

		options[count++] = (struct event_option){ info.name, info.desc ? info.desc : "",
			                                  info.type == PFM_ATTR_UMASK ? EVENT_OPTION_UMASK : kind,
			                                  info.type == PFM_ATTR_UMASK && info.is_dfl };
	}
	return count;
}
