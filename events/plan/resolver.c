#include "events/plan/resolver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/catalog/suggest.h"
#include "events/parse/breakpoint.h"
#include "events/parse/encode.h"
#include "events/parse/generic.h"
#include "events/parse/uncore.h"
#include "events/plan/core_pmus.h"
#include "events/plan/topdown_plan.h"
#include "events/plan/wildcards.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/collect/engine_choice.h"
#include "src/collect/tasks/absent_target.h"
#include "src/collect/tasks/target_match.h"
#include "src/collect/watched_name.h"
#include "src/os/cpu_model.h"
#include "src/os/procfs.h"
#include "src/os/task_acct.h"
#include "src/os/tracepoints.h"
#include "src/perf/diagnosis.h"
#include "src/perf/slots.h"

static void try_named_tasks(struct resolver *resolver, const struct target *target)
{
	struct id_list ids = { 0 };
	size_t denied = 0;

	for (size_t i = 0; i < target->ids.count; i++)
		id_list_push(&ids, target->ids.ids[i]);
	VECTOR_EACH (const char, name, &target->names) {
		size_t before = ids.count;

		target_match_list_by_name(name, &ids);
		if (ids.count == before) {
			struct error notice;

			absent_target_announce(name, &notice);
			vector_push(&resolver->notices, alloc_string(notice.message));
		}
	}
	for (size_t i = 0; i < ids.count; i++)
		denied += perf_try_thread_permission(ids.ids[i]) == EACCES;
	resolver->may_count_all = denied == 0;
	if (!resolver->refusal && denied > 0 && denied == ids.count && target->names.count == 0)
		resolver->refusal = EACCES;
	id_list_free(&ids);
}

bool resolver_init(struct resolver *resolver, const struct target *target, struct error *err)
{
	struct error why;

	*resolver = (struct resolver){ .target = target,
		                       .refusal = perf_try(perf_task_clock(), SCOPE_USER, PERF_SELF),
		                       .kernel_mode = perf_try(perf_task_clock(), SCOPE_BOTH, PERF_SELF) == 0,
		                       .may_count_all = target->kind == TARGET_COMMAND };
	if (target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS) {
		try_named_tasks(resolver, target);
	} else if (target->kind != TARGET_COMMAND && target->kind != TARGET_CPUS && procfs_hides_tasks()) {
		diagnosis_hidden_tasks(&why);
		vector_push(&resolver->notices, alloc_string(why.message));
	}
	if (resolver->refusal) {
		diagnosis_no_session(resolver->refusal, &why);
		vector_push(&resolver->notices,
		            alloc_format("no perf counters, only the figures in /proc: %s", why.message));
	}
	sysfs_list_pmus(&resolver->pmus);
	resolver->vendor.pmus = &resolver->pmus;
	return libpfm_start(err);
}

void resolver_free(struct resolver *resolver)
{
	catalog_close(&resolver->catalog);
	vendor_names_free(&resolver->vendor);
	vector_free_items(&resolver->pmus);
	vector_free_items(&resolver->kept);
	vector_free_items(&resolver->notices);
}

struct catalog *resolver_catalog(struct resolver *resolver)
{
	if (resolver->catalog.tables.count == 0) {
		catalog_open(&resolver->catalog, &resolver->pmus);
		if (resolver->vendor.pmus)
			catalog_add_vendor_tables(&resolver->catalog, &resolver->vendor);
	}
	return &resolver->catalog;
}

struct trial_setup {
	const struct target *target;
	enum event_scope scope;
	bool guest_was_given;
	bool is_of_core;
};

static int try_at(struct event_part *part, const struct trial_setup *setup, struct perf_place place)
{
	if (setup->is_of_core && slots_must_lead(part->code))
		return slots_try_member(part->code, setup->scope, place);
	return setup->guest_was_given ? perf_try(part->code, setup->scope, place)
	                              : perf_try_or_exclude_guest(&part->code, setup->scope, place);
}

/* Tries a counter on pfmtop itself or, with -C, on a CPU that its PMU serves. ENXIO if -C names no such CPU. */
static int try_part(struct event_part *part, const void *context)
{
	const struct trial_setup *setup = context;
	const struct id_list *named = &setup->target->cpus;
	struct id_list cpus = { 0 };
	int refusal = ENXIO;

	if (setup->target->kind != TARGET_CPUS)
		return try_at(part, setup, PERF_SELF);
	if (*part->pmu)
		sysfs_list_pmu_cpus(part->pmu, &cpus);
	else
		sysfs_list_cpus("online", &cpus);
	for (size_t i = 0; i < cpus.count && refusal == ENXIO; i++)
		if (!*part->pmu || named->count == 0 || id_list_contains(named, cpus.ids[i]))
			refusal = try_at(part, setup, perf_on_cpu(cpus.ids[i]));
	id_list_free(&cpus);
	return refusal;
}

static int skip_trial(struct event_part *part, const void *context)
{
	return 0;
}

static bool is_of_stalls(struct event_code code)
{
	return code.type == PERF_TYPE_HARDWARE && (code.config == PERF_COUNT_HW_STALLED_CYCLES_FRONTEND ||
	                                           code.config == PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
}

static bool explain_refusal(const struct resolver *resolver, const struct encoding *encoding, const struct event *event,
                            int refusal, struct error *why)
{
	if (refusal == ENOENT && is_of_stalls(event->code) && topdown_plan_knows_cpu(resolver))
		return error_set(why, "this CPU has no such counter; -S topdown shows its stalls as shares of slots");
	if (refusal == ENXIO && encoding->pmu)
		return error_set(why, "its PMU, %s, counts on none of the CPUs that -C names; use -C all",
		                 encoding->pmu->name);
	return diagnosis_no_event(event, refusal, why);
}

/* A sum that lacks an uncore box would be wrong, so each box must open, unless -C leaves its CPUs out. */
static bool try_boxes(struct resolver *resolver, const struct encoding *encoding, const struct trial_setup *setup,
                      struct event *event, struct error *why)
{
	struct event_part *boxes = uncore_list_boxes(&resolver->pmus, encoding, &event->box_count, why);
	int refusal = ENXIO;

	if (!boxes)
		return false;
	vector_push(&resolver->kept, boxes);
	for (unsigned i = 0; i < event->box_count && (refusal == 0 || refusal == ENXIO); i++) {
		int own = try_part(&boxes[i], setup);

		refusal = own == ENXIO ? refusal : own;
	}
	event->boxes = boxes;
	event->parts[0] = boxes[0];
	event->part_count = 1;
	if (event->box_count > 1)
		text_append(event->description, sizeof event->description, ", added up over %u boxes",
		            event->box_count);
	return !refusal || explain_refusal(resolver, encoding, event, refusal, why);
}

static bool is_kernel_only(const struct event *event)
{
	const struct generic_event *generic = generic_find(event->code);

	/* The kernel books each system call's own tracepoints to user mode. */
	return generic ? generic->kernel_only
	               : event->code.type == PERF_TYPE_TRACEPOINT && !text_after(event->name, "syscalls:");
}

/* Opens the event's counters as a trial. If kernel mode is forbidden, it narrows the event to user mode. */
static bool try_perf(struct resolver *resolver, const struct encoding *encoding, struct event *event, struct error *why)
{
	const struct generic_event *generic = generic_find(event->code);
	bool kernel_only = is_kernel_only(event);
	bool is_tracepoint = event->code.type == PERF_TYPE_TRACEPOINT;

	if (kernel_only && event->scope == SCOPE_USER)
		return error_set(why,
		                 "it happens only in kernel mode, so its user-mode count is always 0; leave out :u");
	if (encoding->pmu && encoding->pmu->kind == PMU_CPUS_ONLY && resolver->target->kind != TARGET_CPUS)
		return error_set(why, "it belongs to no thread; count it on CPUs, with -C all");
	if (resolver->refusal)
		return diagnosis_no_session(resolver->refusal, why);
	bool narrow = !resolver->kernel_mode && (event->scope & SCOPE_KERNEL);

	if (narrow && kernel_only)
		return diagnosis_no_kernel_mode(why);
	struct trial_setup setup = { resolver->target, narrow ? SCOPE_USER : event->scope, encoding->guest_was_given,
		                     event->uses_core_counter };

	if (*encoding->boxes)
		return narrow ? diagnosis_no_kernel_mode(why) : try_boxes(resolver, encoding, &setup, event, why);
	/* Closing a tracepoint takes the kernel some 50 ms, so once one has opened the others are not tried. */
	int refusal = core_pmus_choose_parts(&resolver->pmus, encoding,
	                                     is_tracepoint && resolver->tracepoints_open ? skip_trial : try_part,
	                                     &setup, event);
	/* A PMU outside the core, such as msr, refuses to leave kernel mode out. */
	bool is_indivisible = refusal == EINVAL && encoding->pmu && !event->uses_core_counter;

	if (narrow && ((encoding->scope_was_given && refusal != ENOENT) || is_indivisible))
		return diagnosis_no_kernel_mode(why);
	if (refusal)
		return explain_refusal(resolver, encoding, event, refusal, why);
	if (generic && generic->always_advances && !perf_sees_work(event->parts[0].code))
		return diagnosis_stopped_counter(why);
	resolver->tracepoints_open |= is_tracepoint;
	event->scope = setup.scope;
	return true;
}

static bool choose_source(struct resolver *resolver, const struct encoding *encoding, enum resolve_purpose purpose,
                          struct event *event, struct error *why)
{
	const struct generic_event *generic = generic_find(event->code);
	bool kernel_only = is_kernel_only(event);
	/* The clocks count user and kernel time together, whatever they are told. */
	bool whole = event->scope == SCOPE_BOTH || event->is_clock || (kernel_only && event->scope == SCOPE_KERNEL);
	enum figure_id figure =
		generic && whole && task_acct_is_available(generic->figure) ? generic->figure : FIGURE_NONE;
	bool on_cpus = resolver->target->kind == TARGET_CPUS;

	if (event->is_clock)
		event->scope = CLOCK_SCOPE;
	/* On a CPU, perf's task clock would count idle time too. */
	event->via_perf = !(on_cpus && figure == FIGURE_CPU_NS) && try_perf(resolver, encoding, event, why);
	if (on_cpus && figure != FIGURE_CPU_NS)
		figure = FIGURE_NONE;
	/*
	 * Choose between a user-mode counter and /proc. The counter can still be read after its thread has exited, but
	 * it opens only on the user's own tasks. One column never mixes the two scopes, so the choice holds for the
	 * whole target.
	 */
	if (event->via_perf && event->scope == SCOPE_USER && !event->is_clock) {
		if (figure == FIGURE_NONE || (resolver->may_count_all && (purpose != RESOLVE_DEFAULT ||
		                                                          target_counts_all_in_full(resolver->target))))
			return true;
		event->via_perf = false;
	}
	event->figure = figure;
	if (!event->via_perf || event->is_clock)
		event->scope = SCOPE_BOTH;
	return event->via_perf || figure != FIGURE_NONE;
}

/* Completes an event that is only a figure, and so never has a counter. */
static bool use_figure(const struct resolver *resolver, enum figure_id figure, enum resolve_purpose purpose,
                       struct event *event, struct error *why)
{
	event->figure = figure;
	event->is_clock = strcmp(event->unit, "ns") == 0;
	if (purpose == RESOLVE_SAMPLED)
		return error_set(why, "it is read from /proc, and only a counter gives samples; choose another event");
	if (resolver->target->kind == TARGET_CPUS)
		return error_set(why, "the kernel accounts it for tasks and not for CPUs; leave out -C");
	/* The BPF engine times the waits for I/O itself. */
	if (figure == FIGURE_IO_WAIT_NS && engine_choice_expects_bpf(resolver->target))
		return true;
	return task_acct_is_available(figure) || task_acct_explain_missing(figure, why);
}

/* A hypervisor leaves the counter of an event that it filters stopped, and reports no error. */
static bool may_be_filtered(const struct event *event, const struct generic_event *generic)
{
	struct event_code code = event->parts[0].code;

	return event->via_perf && event->uses_core_counter && !(generic && generic->always_advances) &&
	       cpu_model_identify().may_be_virtual &&
	       !perf_sees_work(slots_must_lead(code) ? slots_leader_of(code) : code);
}

static bool place_breakpoint(struct resolver *resolver, struct encoding *encoding, struct error *why)
{
	struct watched_name name = { encoding->watched_name, .is_code = breakpoint_is_on_code(encoding) };

	if (!watched_name_find(&name, resolver->target, resolver->command_pid, why) ||
	    !breakpoint_place(encoding, name.address, name.size, why))
		return false;
	if (name.needs_fixed_addresses && !resolver->fixes_addresses)
		vector_push(
			&resolver->notices,
			alloc_string("the command's addresses are not randomized, so that it can be watched from its "
		                     "start; attach with -p to keep them random"));
	resolver->fixes_addresses |= name.needs_fixed_addresses;
	return true;
}

static bool resolve_encoding(struct resolver *resolver, const char *name, const struct encoding *encoding,
                             enum resolve_purpose purpose, struct event *event, struct error *err)
{
	const struct generic_event *generic = generic_find(encoding->code);

	*event = (struct event){ .is_clock = generic && generic->is_clock,
		                 .scale = encoding->scale,
		                 .scope = encoding->scope,
		                 .asked_scope = encoding->scope,
		                 .code = encoding->code,
		                 .uses_core_counter = core_pmus_can_count(encoding) };
	text_copy_clean(event->name, sizeof event->name, name);
	text_copy_clean(event->title, sizeof event->title, encoding->title);
	text_copy_clean(event->unit, sizeof event->unit, event->is_clock && !*encoding->unit ? "ns" : encoding->unit);
	text_copy_clean(event->description, sizeof event->description, encoding->description);
	if (purpose == RESOLVE_SAMPLED && !encoding->figure) {
		event->via_perf = true;
		return try_perf(resolver, encoding, event, err);
	}
	if (encoding->figure ? !use_figure(resolver, encoding->figure, purpose, event, err)
	                     : !choose_source(resolver, encoding, purpose, event, err))
		return false;
	if (purpose != RESOLVE_TRIAL && may_be_filtered(event, generic))
		vector_push(&resolver->kept, event->has_counted = alloc_zeroed(1, sizeof *event->has_counted));
	event->id = purpose == RESOLVE_TRIAL ? 0 : ++resolver->last_id;
	return true;
}

/* Only a sampled event has several encodings, each of which gives it one part. */
static bool resolve_topdown(struct resolver *resolver, const char *name, const struct topdown_encodings *encodings,
                            enum resolve_purpose purpose, struct event *event, struct error *err)
{
	if (!resolve_encoding(resolver, name, &encodings->items[0], purpose, event, err))
		return false;
	for (size_t i = 1; i < encodings->count; i++) {
		struct event other;

		if (!resolve_encoding(resolver, name, &encodings->items[i], purpose, &other, err))
			return false;
		event->parts[event->part_count++] = other.parts[0];
		event->missing_cores &= other.missing_cores;
	}
	if (encodings->is_of_one_core_type) {
		event->other_cores = event->missing_cores;
		event->missing_cores = 0;
	}
	event->misses_some_cores = event->missing_cores != 0;
	return true;
}

static bool resolve_name(struct resolver *resolver, const char *name, enum resolve_purpose purpose, struct event *event,
                         struct error *err)
{
	struct topdown_encodings of_topdown;
	struct encoding encoding;

	if (resolver->recorded)
		return replay_plan_resolve(resolver->recorded, name, event, err);
	enum encode_result result = topdown_plan_encode(resolver, name, purpose, &of_topdown, err);

	if (result != ENCODE_UNKNOWN)
		return result == ENCODE_DONE && resolve_topdown(resolver, name, &of_topdown, purpose, event, err);
	if (!encode_any_event(&resolver->vendor, name,
	                      purpose == RESOLVE_TRIAL ? ENCODE_FOR_TRIAL : ENCODE_FOR_COUNTING, &encoding, err)) {
		if (purpose != RESOLVE_TRIAL && encoding.is_misspelt)
			suggest_remedy(resolver_catalog(resolver), name, err);
		return false;
	}
	if (*encoding.doubt && purpose != RESOLVE_TRIAL && !text_is_listed(&resolver->notices, encoding.doubt))
		vector_push(&resolver->notices, alloc_string(encoding.doubt));
	return (!*encoding.watched_name || place_breakpoint(resolver, &encoding, err)) &&
	       resolve_encoding(resolver, name, &encoding, purpose, event, err);
}

bool resolver_resolve(struct resolver *resolver, const char *name, enum resolve_purpose purpose, struct event *event,
                      struct error *err)
{
	struct vector names = { 0 };

	if (!encode_is_pattern(name))
		return resolve_name(resolver, name, purpose, event, err);
	/* A plan expands its patterns first, so one that gets here has failed, or stands for a single event. */
	bool works =
		wildcards_match(resolver, name, &names, err) &&
		(names.count == 1 || purpose == RESOLVE_TRIAL ||
	         error_usage(err, "'%s' matches %zu tracepoints, and only one can be used here; name one, such as %s",
	                     name, names.count, (const char *)names.items[0])) &&
		resolve_name(resolver, names.items[0], purpose, event, err);

	vector_free_items(&names);
	return works;
}

bool resolver_try(struct resolver *resolver, const char *name, struct error *why)
{
	return resolver_resolve(resolver, name, RESOLVE_TRIAL, &(struct event){ 0 }, why);
}

const char *resolver_try_row(struct resolver *resolver, struct catalog_row *row)
{
	struct error why;

	if (!row->was_tried && !resolver_try(resolver, row->name, &why))
		row->refusal = alloc_string(why.message);
	row->was_tried = true;
	return row->refusal;
}
