#include "events/plan/omissions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/model/notice.h"
#include "src/perf/diagnosis.h"

enum {
	NAMES_SIZE = 512,
	LONGEST_LIST = 32, /* A longer list of names does not fit the line in the screen's header. */
};

struct omission {
	struct error why;
	char names[NAMES_SIZE];
};

/* Adds to a list like "a, b", unless the name is in it already. */
static void list_name(char names[NAMES_SIZE], const char *name)
{
	char clean[NAMES_SIZE];

	text_copy_clean(clean, sizeof clean, shares_is_input(name) ? "the top-down events" : name);
	char *list = alloc_format(", %s, ", names);
	char *entry = alloc_format(", %s, ", clean);

	if (!strcasestr(list, entry))
		text_append(names, NAMES_SIZE, "%s%s", *names ? ", " : "", clean);
	free(entry);
	free(list);
}

void omissions_add(struct vector *omissions, const char *event, const char *reason)
{
	struct omission *found = NULL;

	VECTOR_EACH (struct omission, omission, omissions)
		if (strcmp(omission->why.message, reason) == 0)
			found = omission;
	if (!found) {
		vector_push(omissions, found = alloc_zeroed(1, sizeof *found));
		error_set(&found->why, "%s", reason);
	}
	list_name(found->names, event);
}

const char *omissions_first_reason(const struct vector *omissions)
{
	return omissions->count ? ((const struct omission *)omissions->items[0])->why.message
	                        : "it names no event; add some to it in the config";
}

void omissions_explain_for_single(const struct vector *omissions, const char *noun, struct vector *notices)
{
	VECTOR_EACH (const struct omission, omission, omissions)
		vector_push(notices, alloc_format("not counting %s for single %s: %s", omission->names, noun,
		                                  omission->why.message));
}

void omissions_explain(const struct vector *omissions, const struct resolver *resolver,
                       const struct event_list *counted, struct vector *notices)
{
	char narrowed[NAMES_SIZE] = "";
	char partial[NAMES_SIZE] = "";
	char unproven[NAMES_SIZE] = "";
	struct error why = { 0 };

	if (resolver->refusal)
		diagnosis_no_session(resolver->refusal, &why);
	VECTOR_EACH (const struct omission, omission, omissions)
		if (strcmp(omission->why.message, why.message) != 0) /* The resolver's own notice covers that cause. */
			vector_push(notices, alloc_format("not %s %s: %s", resolver->recorded ? "showing" : "counting",
			                                  omission->names, omission->why.message));
	if (resolver->recorded) /* The recording holds the other notices, from its own run. */
		return;
	for (const struct event *event = counted->events; event < counted->events + event_list_originals(counted);
	     event++) {
		if (event_is_narrowed(event))
			list_name(narrowed, event->name);
		if (event->misses_some_cores && resolver->target->kind != TARGET_CPUS)
			list_name(partial, event->name);
		if (event->has_counted && !atomic_load(event->has_counted))
			list_name(unproven, event->name);
		if (event->is_clock && event->asked_scope != SCOPE_BOTH)
			vector_push(
				notices,
				alloc_format(
					"%s counts user and kernel time together: the kernel cannot split its clocks",
					event->name));
	}
	if (*narrowed) {
		diagnosis_no_kernel_mode(&why);
		vector_push(notices, alloc_format("counting %s in user mode only: %s", narrowed, why.message));
	}
	if (*partial)
		vector_push(notices,
		            alloc_format("counting %s on only some types of core, so %s that also runs on others; "
		                         "pin it to those cores with taskset",
		                         partial,
		                         resolver->counts_calls ? "not for a call" : "as lower bounds for a thread"));
	if (*unproven)
		vector_push(notices,
		            alloc_format("not trusting a 0 of %s until it has counted once: it did not in a trial, "
		                         "so it is rare, or a hypervisor filters it; if it should have counted, "
		                         "allow it in the hypervisor or use a larger cloud instance",
		                         unproven));
}

void omissions_summarise(const struct vector *omissions, const struct resolver *resolver,
                         const struct event_list *counted, char *line, size_t size)
{
	char names[NAMES_SIZE] = "";
	struct error no_pmu;
	bool lacks_pmu = false;
	bool narrowed = false;

	if (resolver->recorded) {
		snprintf(line, size, "%s", resolver->recorded->limits);
		return;
	}
	diagnosis_no_pmu(&no_pmu);
	VECTOR_EACH (const struct omission, omission, omissions) {
		if (strcmp(omission->why.message, no_pmu.message) == 0)
			lacks_pmu = true;
		else
			list_name(names, omission->names);
	}
	snprintf(line, size, "%s",
	         resolver->refusal ? "perf counters refused, so only /proc's figures"
	         : lacks_pmu       ? NOTICE_NO_PMU
	                           : "");
	if (*names && !resolver->refusal)
		text_append(line, size, "%s%s%s", *line ? "; " : "",
		            strlen(names) > LONGEST_LIST ? "some events are left out" : "no ",
		            strlen(names) > LONGEST_LIST ? " (? says why)" : names);
	for (size_t i = 0; i < counted->count; i++)
		narrowed |= counted->events[i].scope == SCOPE_USER && !resolver->kernel_mode;
	if (narrowed)
		text_append(line, size, "%s:u is user mode only", *line ? "; " : "");
}
