#include "events/resolver.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "events/encode.h"
#include "events/generic.h"
#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/kernel/diagnosis.h"
#include "src/kernel/perf.h"
#include "src/kernel/procfs.h"
#include "src/kernel/usage.h"
#include "src/live/selection.h"

static void try_named_tasks(struct resolver *resolver, const struct target *target)
{
	struct id_list ids = { 0 };
	size_t denied = 0;

	for (size_t i = 0; i < target->ids.count; i++)
		id_list_push(&ids, target->ids.ids[i]);
	VECTOR_EACH (const char, name, &target->names) {
		size_t before = ids.count;

		selection_list_by_name(name, &ids);
		if (ids.count == before) {
			struct error notice;

			error_set(&notice, "no process is named '%s' yet; waiting for one", name);
			vector_push(&resolver->notices, alloc_string(notice.message));
		}
	}
	for (size_t i = 0; i < ids.count; i++)
		denied += perf_try(perf_task_clock(), SCOPE_USER, ids.ids[i]) == EACCES;
	resolver->reaches_all = denied == 0;
	if (!resolver->refusal && denied > 0 && denied == ids.count && target->names.count == 0)
		resolver->refusal = EACCES;
	id_list_free(&ids);
}

void resolver_init(struct resolver *resolver, const struct target *target)
{
	struct error why;

	*resolver = (struct resolver){ .refusal = perf_try(perf_task_clock(), SCOPE_USER, 0),
		                       .kernel_mode = perf_try(perf_task_clock(), SCOPE_BOTH, 0) == 0,
		                       .reaches_all = target->kind == TARGET_COMMAND };
	if (target->kind == TARGET_PROCESSES || target->kind == TARGET_THREADS) {
		try_named_tasks(resolver, target);
	} else if (target->kind != TARGET_COMMAND && procfs_hides_tasks()) {
		diagnosis_hidden_tasks(&why);
		vector_push(&resolver->notices, alloc_string(why.message));
	}
	if (resolver->refusal) {
		diagnosis_no_session(resolver->refusal, &why);
		vector_push(&resolver->notices,
		            alloc_format("no perf counters, only the figures in /proc: %s", why.message));
	}
}

void resolver_free(struct resolver *resolver)
{
	vector_free_items(&resolver->notices);
}

/* Narrows the event's scope to what may be counted, and tries it. */
static bool try_perf(const struct resolver *resolver, struct event *event, bool scope_was_given, bool kernel_only,
                     struct error *why)
{
	if (kernel_only && event->scope == SCOPE_USER)
		return error_set(why,
		                 "it happens only in kernel mode, so its user-mode count is always 0; leave out :u");
	if (resolver->refusal)
		return diagnosis_no_session(resolver->refusal, why);
	bool narrow = !resolver->kernel_mode && (event->scope & SCOPE_KERNEL);
	int refusal = perf_try(event->code, narrow ? SCOPE_USER : event->scope, 0);

	if (narrow && (scope_was_given || kernel_only) && refusal != ENOENT)
		return diagnosis_no_kernel_mode(why);
	if (refusal || (!perf_is_software(event->code) && event->group && !perf_sees_work(event->code)))
		return diagnosis_no_event(event->code, refusal ? refusal : ENOENT, why);
	if (narrow)
		event->scope = SCOPE_USER;
	return true;
}

static bool choose_source(const struct resolver *resolver, struct event *event, const struct encoding *encoding,
                          struct error *why)
{
	const struct generic_event *generic = generic_find(event->code);
	bool kernel_only = generic ? generic->kernel_only : event->code.type == PERF_TYPE_TRACEPOINT;
	/* The clocks count user and kernel time together, whatever they are told. */
	bool whole = event->scope == SCOPE_BOTH || event->is_clock || (kernel_only && event->scope == SCOPE_KERNEL);
	enum usage_item usage = generic && whole && usage_is_available(generic->usage) ? generic->usage : USAGE_NONE;

	if (event->is_clock)
		event->scope = CLOCK_SCOPE;
	event->via_perf = try_perf(resolver, event, encoding->scope_was_given, kernel_only, why);
	/*
	 * A user-mode counter outlives its thread, which /proc does not, but it works on our own tasks only. One column
	 * never mixes the two scopes, so choose for the whole target.
	 */
	if (event->via_perf && event->scope == SCOPE_USER && !event->is_clock) {
		if (usage == USAGE_NONE || resolver->reaches_all)
			return true;
		event->via_perf = false;
	}
	event->usage = usage;
	if (!event->via_perf || event->is_clock)
		event->scope = SCOPE_BOTH;
	return event->via_perf || usage != USAGE_NONE;
}

static bool is_listed(const struct event_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->events[i].name, name) == 0)
			return true;
	return false;
}

static size_t group_size(const struct event_list *list, unsigned group)
{
	size_t size = 0;

	for (size_t i = 0; i < list->count; i++)
		size += list->events[i].group == group;
	return size;
}

/* The two halves of a ratio must be counted at the same times. */
static void join_other_half(const struct event_list *list, struct event *event)
{
	for (const struct event *other = list->events; event->group && other < list->events + list->count; other++) {
		if (other->group && other->scope == event->scope && other->code.config != event->code.config &&
		    group_size(list, other->group) == 1) {
			event->group = other->group;
			return;
		}
	}
}

/* Adds to `narrowed` the name of an event that has lost its kernel share. */
static bool add_event(struct resolver *resolver, struct event_list *list, const char *name, char *narrowed, size_t size,
                      struct error *err)
{
	struct encoding encoding;

	if (list->count == EVENT_LIMIT)
		return error_set_status(err, STATUS_USAGE, "too many events; count at most %d at a time", EVENT_LIMIT);
	if (strlen(name) >= EVENT_NAME_SIZE)
		return error_set_status(err, STATUS_USAGE,
		                        "the event name '%.20s...' is too long; use at most %d characters", name,
		                        EVENT_NAME_SIZE - 1);
	if (!encode_event(name, &encoding, err))
		return false;
	const struct generic_event *generic = generic_find(encoding.code);
	struct event event = { .id = resolver->last_id + 1,
		               .is_clock = generic && generic->is_clock,
		               .scope = encoding.scope,
		               .code = encoding.code,
		               .group = generic && generic->is_half_of_ipc ? resolver->last_id + 1 : 0 };

	text_copy_clean(event.name, sizeof event.name, name);
	text_copy_clean(event.description, sizeof event.description,
	                generic ? generic->description : encoding.description);
	if (!choose_source(resolver, &event, &encoding, err))
		return false;
	if (event.scope == SCOPE_USER && encoding.scope != SCOPE_USER)
		text_append(narrowed, size, "%s%s", *narrowed ? ", " : "", event.name);
	if (event.is_clock && encoding.scope != SCOPE_BOTH)
		vector_push(&resolver->notices,
		            alloc_format("%s counts user and kernel time together: the kernel cannot split its clocks",
		                         event.name));
	join_other_half(list, &event);
	resolver->last_id = event.id;
	list->events[list->count++] = event;
	return true;
}

static void note_narrowed(struct resolver *resolver, const char *names)
{
	struct error why;

	if (!*names)
		return;
	diagnosis_no_kernel_mode(&why);
	vector_push(&resolver->notices, alloc_format("counting %s in user mode only: %s", names, why.message));
}

bool resolver_add(struct resolver *resolver, struct event_list *list, const char *names, struct error *err)
{
	struct vector items = { 0 };
	char narrowed[512] = "";
	bool added = true;

	text_split_list(names, &items);
	VECTOR_EACH (const char, name, &items) {
		if (!*name)
			added = error_set_status(err, STATUS_USAGE,
			                         "an event name in '%s' is empty; write a list as a,b", names);
		else if (!is_listed(list, name) && !add_event(resolver, list, name, narrowed, sizeof narrowed, err))
			added = err->status != STATUS_USAGE &&
			        error_set(err, "cannot count %s: %s", name, err->message);
		if (!added)
			break;
	}
	vector_free_items(&items);
	if (added)
		note_narrowed(resolver, narrowed);
	return added;
}

void resolver_add_defaults(struct resolver *resolver, struct event_list *list)
{
	char narrowed[512] = "";
	char dropped[sizeof resolver->missing - 16] = "";
	struct error first_why = { 0 };
	struct error why;

	for (const struct generic_event *generic = generic_events; generic->name; generic++) {
		if (!generic->default_label)
			continue;
		if (add_event(resolver, list, generic->name, narrowed, sizeof narrowed, *dropped ? &why : &first_why))
			list->events[list->count - 1].label = generic->default_label;
		else
			text_append(dropped, sizeof dropped, "%s%s", *dropped ? ", " : "", generic->name);
	}
	if (*dropped && !resolver->refusal) {
		vector_push(&resolver->notices, alloc_format("not counting %s: %s", dropped, first_why.message));
		if (diagnosis_has_pmu())
			snprintf(resolver->missing, sizeof resolver->missing, "no %s", dropped);
		else
			strcpy(resolver->missing, "no PMU, so no IPC, cycles or misses");
	}
	note_narrowed(resolver, narrowed);
}

void resolver_summarise(const struct resolver *resolver, const struct event_list *list, char *line, size_t size)
{
	bool narrowed = false;

	for (size_t i = 0; i < list->count; i++)
		narrowed |= list->events[i].scope == SCOPE_USER && !resolver->kernel_mode;
	snprintf(line, size, "%s",
	         resolver->refusal ? "perf counters refused, so only /proc's figures" : resolver->missing);
	if (narrowed)
		text_append(line, size, "%s:u is user mode only", *line ? "; " : "");
}
