#include "events/parse/encode.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/parse/breakpoint.h"
#include "events/parse/errata.h"
#include "events/parse/generic.h"
#include "events/parse/libpfm.h"
#include "events/parse/papi.h"
#include "events/parse/pmu_terms.h"
#include "events/parse/uncore.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/tracepoints.h"
#include "src/perf/diagnosis.h"

/* perf's modifiers. Only h and H differ by letter case. S, W and the precision change nothing about a count. */
#define MODIFIERS "uUkKhHgGIpPSWD"

static enum encode_result to_result(bool encoded)
{
	return encoded ? ENCODE_DONE : ENCODE_FAILED;
}

size_t encode_base_length(const char *name)
{
	size_t length = strlen(name);
	/* After a breakpoint, :W is the kind of access and not a modifier. */
	bool is_breakpoint = text_after(name, "mem:");
	const char *letters = is_breakpoint ? "uUkKh" : MODIFIERS;

	for (size_t end = length; end > 0; end--) {
		if (name[end - 1] == '/')
			return end;
		/* In mem:k and mem:limits::k, the letter is a variable's name. */
		if (is_breakpoint && name[end - 1] == ':' && (end == strlen("mem:") || name[end - 2] == ':'))
			break;
		if (name[end - 1] == ':' && end < length)
			length = end - 1;
		else if (!strchr(letters, name[end - 1]))
			break;
	}
	return length;
}

static void apply_modifiers(const char *modifiers, struct encoding *encoding)
{
	if (strpbrk(modifiers, "uUkKh")) {
		encoding->scope = (encoding->scope_was_given ? encoding->scope : 0) |
		                  (strpbrk(modifiers, "uU") ? SCOPE_USER : 0) |
		                  (strpbrk(modifiers, "kK") ? SCOPE_KERNEL : 0);
		encoding->scope_was_given = true;
	}
	if (strpbrk(modifiers, "gGH")) {
		encoding->code.exclude_guest = !strpbrk(modifiers, "gG");
		encoding->code.exclude_host = !strchr(modifiers, 'H');
		encoding->guest_was_given = true;
	}
	encoding->code.exclude_idle = strchr(modifiers, 'I');
	encoding->code.pinned = strchr(modifiers, 'D');
	for (const char *letter = modifiers; *letter; letter++)
		if (*letter == 'p' && encoding->code.precision < 3)
			encoding->code.precision++;
	if (strchr(modifiers, 'P'))
		encoding->code.precision = PRECISION_HIGHEST;
}

static enum encode_result encode_generic(const struct vector *pmus, const char *base, struct encoding *encoding,
                                         struct error *err)
{
	const struct papi_preset *preset = papi_find(base);

	if (preset && preset->formula)
		return to_result(error_set(err, "this preset maps to no single generic event; use the formula %s",
		                           preset->formula));
	if (preset && !preset->event)
		return to_result(error_set(err,
		                           "this preset maps to no generic event; look for one of this CPU's own with "
		                           "pfmtop events"));
	if (!generic_parse(preset ? preset->event : base, &encoding->code))
		return ENCODE_UNKNOWN;
	if (preset)
		papi_describe(preset, encoding->description, sizeof encoding->description);
	return ENCODE_DONE;
}

static enum encode_result encode_figure(const struct vector *pmus, const char *base, struct encoding *encoding,
                                        struct error *err)
{
	encoding->figure = figure_find(base);
	if (encoding->figure == FIGURE_NONE)
		return ENCODE_UNKNOWN;
	const struct figure_type *type = &figure_types[encoding->figure];

	encoding->code.type = ENCODING_TYPE_OF_FIGURE;
	text_copy_clean(encoding->unit, sizeof encoding->unit, type->unit);
	text_copy_clean(encoding->description, sizeof encoding->description, type->description);
	return ENCODE_DONE;
}

static enum encode_result encode_raw(const struct vector *pmus, const char *base, struct encoding *encoding,
                                     struct error *err)
{
	uint64_t config = 0;

	if (!pmu_terms_parse_raw(base, &config))
		return ENCODE_UNKNOWN;
	encoding->code = (struct event_code){ PERF_TYPE_RAW, .config = config };
	snprintf(encoding->description, sizeof encoding->description, "the CPU's event with the raw code 0x%" PRIx64,
	         config);
	snprintf(encoding->core_terms, sizeof encoding->core_terms, "config=0x%" PRIx64, config);
	return ENCODE_DONE;
}

static const struct pmu *first_core_pmu(const struct vector *pmus)
{
	VECTOR_EACH (const struct pmu, pmu, pmus)
		if (pmu->kind == PMU_CORE)
			return pmu;
	return NULL;
}

static void name_boxes(const char *pattern, const char *terms, struct encoding *encoding)
{
	snprintf(encoding->boxes, sizeof encoding->boxes, "%s", pattern);
	snprintf(encoding->box_terms, sizeof encoding->box_terms, "%s", terms);
}

/* Encodes with the first uncore box that matches the pattern and knows the terms. */
static enum encode_result encode_by_boxes(const struct vector *pmus, const char *pattern, const char *terms,
                                          struct encoding *encoding, struct error *err)
{
	enum encode_result result = ENCODE_UNKNOWN;

	VECTOR_EACH (const struct pmu, pmu, pmus)
		if (result != ENCODE_DONE && strlen(pattern) < PMU_NAME_SIZE && uncore_box_matches(pmu, pattern))
			result = to_result(pmu_terms_encode(pmu, terms, encoding, err));
	if (result == ENCODE_DONE)
		name_boxes(pattern, terms, encoding);
	return result;
}

static bool encode_terms(const struct vector *pmus, const char *pmu_name, const char *terms, struct encoding *encoding,
                         struct error *err)
{
	char names[256] = "";

	VECTOR_EACH (const struct pmu, pmu, pmus) {
		if (strcasecmp(pmu->name, pmu_name) == 0)
			return pmu_terms_encode(pmu, terms, encoding, err);
		text_append(names, sizeof names, "%s%s", *names ? ", " : "", pmu->name);
	}
	struct event_code generic = { 0 };
	enum encode_result by_boxes = encode_by_boxes(pmus, pmu_name, terms, encoding, err);

	if (by_boxes != ENCODE_UNKNOWN)
		return by_boxes == ENCODE_DONE;
	if (generic_parse(pmu_name, &generic)) /* As in cs/name=switches/. */
		return pmu_terms_encode_generic(generic, pmu_name, terms, encoding, err);
	/* On Arm and on hybrid CPUs the core PMUs have other names, but "cpu" should still work there. */
	if (strcasecmp(pmu_name, "cpu") != 0)
		return error_usage(err, "the kernel has no PMU '%s'; it has %s", pmu_name, names);
	if (!first_core_pmu(pmus))
		return diagnosis_no_pmu(err);
	if (!pmu_terms_encode(first_core_pmu(pmus), terms, encoding, err))
		return false;
	snprintf(encoding->core_terms, sizeof encoding->core_terms, "%s", terms);
	return true;
}

static enum encode_result encode_by_pmu(const struct vector *pmus, const char *base, struct encoding *encoding,
                                        struct error *err)
{
	const char *first = strchr(base, '/');
	const char *second = first ? strchr(first + 1, '/') : NULL;

	if (!first)
		return ENCODE_UNKNOWN;
	if (!second || second[1])
		return to_result(error_usage(err,
		                             "cannot encode the event '%s'; write it as PMU/TERM=VALUE,.../ or "
		                             "PMU/EVENT/, and then u or k",
		                             base));
	char *pmu_name = text_trimmed(base, (size_t)(first - base));
	char *terms = text_trimmed(first + 1, (size_t)(second - first - 1));
	bool encoded = encode_terms(pmus, pmu_name, terms, encoding, err);

	free(pmu_name);
	free(terms);
	return to_result(encoded);
}

static enum encode_result encode_by_libpfm(const struct vector *pmus, const char *base, struct encoding *encoding,
                                           struct error *err)
{
	enum encode_result result = libpfm_encode(base, encoding, err);

	encoding->is_of_libpfm = result != ENCODE_UNKNOWN;
	VECTOR_EACH (const struct pmu, pmu, pmus)
		if (result == ENCODE_DONE && pmu->type == encoding->code.type && pmu->type >= PERF_TYPE_RAW)
			encoding->pmu = pmu;
	/* libpfm4 has a table for each uncore box and picks the first, but a name without a table means all boxes. */
	if (result == ENCODE_DONE && encoding->pmu && encoding->pmu->kind == PMU_CPUS_ONLY && !strstr(base, "::"))
		uncore_unit_name(encoding->pmu, encoding->boxes);
	return result;
}

static bool encode_on_all_boxes(const struct vector *pmus, const struct pmu *first, const char *base,
                                struct encoding *encoding, struct error *err)
{
	char units[2][PMU_NAME_SIZE];

	VECTOR_EACH (const struct pmu, pmu, pmus) {
		if (pmu->kind != PMU_CPUS_ONLY || uncore_is_same_unit(pmu, first) || !pmu_terms_has_event(pmu, base))
			continue;
		uncore_unit_name(first, units[0]);
		uncore_unit_name(pmu, units[1]);
		return error_usage(err, "several units have an event '%s'; name one, as in %s/%s/ or %s/%s/", base,
		                   units[0], base, units[1], base);
	}
	return encode_by_boxes(pmus, "*", base, encoding, err) == ENCODE_DONE;
}

/* Encodes an event that a PMU lists in sysfs, written without the PMU's name. */
static enum encode_result encode_bare(const struct vector *pmus, const char *base, struct encoding *encoding,
                                      struct error *err)
{
	VECTOR_EACH (const struct pmu, pmu, pmus) {
		if (!pmu_terms_has_event(pmu, base))
			continue;
		if (pmu->kind == PMU_CPUS_ONLY)
			return to_result(encode_on_all_boxes(pmus, pmu, base, encoding, err));
		bool encoded = pmu_terms_encode(pmu, base, encoding, err);

		snprintf(encoding->core_terms, sizeof encoding->core_terms, "%s", pmu->kind == PMU_CORE ? base : "");
		return to_result(encoded);
	}
	return ENCODE_UNKNOWN;
}

/* Without tracefs, a well-known subsystem is all that tells a tracepoint from a misspelt name. */
static bool has_common_system(const char *name)
{
	static const char *const systems[] = { "sched:", "syscalls:", "raw_syscalls:", "irq:",    "timer:",   "signal:",
		                               "task:",  "kmem:",     "exceptions:",   "vmscan:", "filemap:", "block:",
		                               "ext4:",  "xfs:",      "writeback:",    "net:",    "tcp:",     "sock:",
		                               "power:", "tlb:",      "lock:",         "kvm:",    "io_uring:" };

	for (size_t i = 0; i < COUNT_OF(systems); i++)
		if (text_after(name, systems[i]))
			return true;
	return false;
}

static enum encode_result encode_tracepoint(const struct vector *pmus, const char *base, struct encoding *encoding,
                                            struct error *err)
{
	const char *colon = strchr(base, ':');

	if (!colon || strchr(colon + 1, ':'))
		return ENCODE_UNKNOWN;
	if (!tracepoints_check(err)) {
		encoding->is_misspelt = !has_common_system(base);
		if (encoding->is_misspelt)
			error_usage(err, "unknown event '%s', unless it is a tracepoint: %s", base, err->message);
		return ENCODE_FAILED;
	}
	if (!tracepoints_find(base, &encoding->code.config))
		return ENCODE_UNKNOWN;
	encoding->code.type = PERF_TYPE_TRACEPOINT;
	stpcpy(encoding->unit, tracepoints_count_time(base) ? "ns" : "");
	tracepoints_describe(base, encoding->description, sizeof encoding->description);
	return ENCODE_DONE;
}

static enum encode_result encode_base(const struct vector *pmus, const char *name, size_t length,
                                      struct encoding *encoding, struct error *err)
{
	static enum encode_result (*const spellings[])(const struct vector *, const char *, struct encoding *,
	                                               struct error *) = {
		breakpoint_encode, encode_by_pmu,    encode_generic, encode_figure,
		encode_raw,        encode_by_libpfm, encode_bare,    encode_tracepoint,
	};
	char *base = text_trimmed(name, length);
	enum encode_result result = ENCODE_UNKNOWN;

	*encoding = (struct encoding){ .scope = SCOPE_BOTH };
	for (size_t i = 0; i < COUNT_OF(spellings) && result == ENCODE_UNKNOWN; i++)
		result = spellings[i](pmus, base, encoding, err);
	free(base);
	if (result == ENCODE_DONE)
		apply_modifiers(name + length, encoding);
	return result;
}

/* Some of libpfm4's unit masks and modifiers look like perf's modifiers, so libpfm4 first gets the whole name. */
static bool encode_whole_by_libpfm(const struct vector *pmus, const char *name, size_t length,
                                   struct encoding *encoding)
{
	char *base = text_trimmed(name, length);
	struct error ignored;
	/* libpfm4 has :i and :h too. As capitals they are taken for perf's, unless the name has :: or = in it. */
	bool is_perf_syntax = !name[length] ||
	                      (strpbrk(name + length, "IH") && !strstr(name, "::") && !strchr(name, '=')) ||
	                      encode_generic(pmus, base, encoding, &ignored) != ENCODE_UNKNOWN ||
	                      encode_raw(pmus, base, encoding, &ignored) != ENCODE_UNKNOWN;

	free(base);
	return !is_perf_syntax && encode_by_libpfm(pmus, name, encoding, &ignored) == ENCODE_DONE;
}

static enum encode_result encode_built_in(const struct vector *pmus, const char *name, struct encoding *encoding,
                                          struct error *err)
{
	size_t length = encode_base_length(name);

	return encode_whole_by_libpfm(pmus, name, length, encoding) ? ENCODE_DONE
	                                                            : encode_base(pmus, name, length, encoding, err);
}

static bool finish_encoding(const char *name, enum encode_result result, struct encoding *encoding, struct error *err)
{
	size_t length = encode_base_length(name);

	encoding->is_misspelt |= result == ENCODE_UNKNOWN;
	if (result == ENCODE_UNKNOWN)
		return error_usage(err, "unknown event '%s'; find one with pfmtop events WORD", name);
	if (result == ENCODE_FAILED)
		return false;
	if (encoding->figure != FIGURE_NONE)
		return !name[length] ||
		       error_usage(err, "'%.*s' is read from /proc, where modifiers do not apply; leave out %s",
		                   (int)length, name, name + length);
	char description[GENERIC_TEXT_SIZE];

	if (!text_after(name, "PAPI_") && generic_describe(encoding->code, description))
		stpcpy(encoding->description, description);
	if (!errata_correct_kernel(name, encoding, err))
		return false;
	return encoding->scope ||
	       error_usage(err, "the event '%s' leaves out both user and kernel mode; add :u or :k", name);
}

bool encode_event(const struct vector *pmus, const char *name, struct encoding *encoding, struct error *err)
{
	return finish_encoding(name, encode_built_in(pmus, name, encoding, err), encoding, err);
}

bool encode_any_event(struct vendor_names *vendor, const char *name, enum encode_purpose purpose,
                      struct encoding *encoding, struct error *err)
{
	size_t length = encode_base_length(name);
	char *base = text_trimmed(name, length);
	enum encode_result result = encode_built_in(vendor->pmus, name, encoding, err);
	bool is_listed = false;

	if (result == ENCODE_DONE) {
		is_listed = encoding->is_of_libpfm && vendor_encode_correct(vendor, base, encoding);
		if (encoding->is_of_libpfm && !is_listed)
			vendor_encode_doubt_libpfm(vendor, base, purpose, encoding);
	} else if ((result == ENCODE_UNKNOWN || encoding->is_misspelt || encoding->is_of_libpfm) &&
	           !has_common_system(base)) {
		enum encode_result listed = vendor_encode(vendor, base, purpose, encoding, err);

		is_listed = listed == ENCODE_DONE;
		encoding->is_misspelt &= listed == ENCODE_UNKNOWN;
		result = listed == ENCODE_UNKNOWN ? result : listed;
	}
	if (is_listed)
		apply_modifiers(name + length, encoding);
	free(base);
	return finish_encoding(name, result, encoding, err);
}

static void describe_code(const struct event_code *code, char *text, size_t size)
{
	text_append(text, size, "%stype %" PRIu32 ", config 0x%" PRIx64, *text ? " and " : "", code->type,
	            code->config);
	if (code->config1)
		text_append(text, size, ", config1 0x%" PRIx64, code->config1);
	if (code->config2)
		text_append(text, size, ", config2 0x%" PRIx64, code->config2);
}

void encode_describe(struct vendor_names *vendor, const char *name, char *text, size_t size)
{
	struct encoding encoding;
	struct error err;
	uint64_t value = 0;

	if (!encode_any_event(vendor, name, ENCODE_FOR_DISPLAY, &encoding, &err)) {
		if (libpfm_register_value(name, &value))
			snprintf(text, size, "register value 0x%" PRIx64, value);
		else
			snprintf(text, size, "%s", err.status == STATUS_USAGE ? err.message : "none");
		return;
	}
	if (encoding.figure != FIGURE_NONE) {
		snprintf(text, size, "none, since it is read from /proc");
		return;
	}
	if (*encoding.watched_name) {
		snprintf(text, size, "a breakpoint at the address of %s", encoding.watched_name);
		return;
	}
	*text = '\0';
	describe_code(&encoding.code, text, size);
	for (size_t i = 1; i < encoding.core_code_count; i++)
		describe_code(&encoding.core_codes[i], text, size);
	if (encoding.scope != SCOPE_BOTH)
		text_append(text, size, ", %s mode only", event_scope_name(encoding.scope));
	if (*encoding.doubt)
		text_append(text, size, "; %s", encoding.doubt);
}

bool encode_is_pattern(const char *name)
{
	return !text_after(name, "mem:") && strpbrk(name, TRACEPOINT_WILDCARDS) && strchr(name, ':') &&
	       !strstr(name, "::") && !strchr(name, '/');
}
