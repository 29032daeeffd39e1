#include "ui/table/findings/cpu_text.h"

#include <math.h>
#include <string.h>

#include "src/model/cgroup_name.h"

void cpu_text_throttled(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct cgroup_limits *limits = &telling->evidence->last->cgroups;
	char name[NAME_SIZE];

	cgroup_name_shorten(finding->object, name, sizeof name);
	telling_subject(telling);
	telling_say(telling, " %s held back by the CPU quota of %s %s of the time", telling->is_plural ? "are" : "is",
	            name, telling_percent(finding).text);
	telling_end_sentence(telling);
	for (size_t i = 0; i < limits->limited.count; i++) {
		const struct cgroup_limit *limit = &limits->limited.items[i];

		if (limit->owner && strcmp(limit->owner, finding->object) == 0 && isfinite(limit->quota)) {
			telling_say(telling, "The quota is %.3g CPU%s; raise it, or do less work", limit->quota,
			            limit->quota == 1 ? "" : "s");
			telling_end_sentence(telling);
			return;
		}
	}
}

void cpu_text_steal(struct telling *telling)
{
	telling_subject(telling);
	telling_say(telling, " lose%s %s of the time to the hypervisor", telling_verb_s(telling),
	            telling_percent(telling->finding).text);
	telling_end_sentence(telling);
	telling_say(telling, "It gives %.0f%% of all CPUs' time to other machines; the cause is outside this one",
	            100 * evidence_mean(telling->evidence->steal_share));
	telling_end_sentence(telling);
}

/* In a container, the CPUs may be busy with tasks that no view from here would list. */
static void tell_hidden_use(struct telling *telling, double busy_cpus)
{
	const struct evidence *evidence = telling->evidence;
	const struct finding_origin *origin = telling->origin;
	const struct culprit *rival = &telling->finding->culprit;
	double seen_cpus = evidence->seen_cpu_ns / evidence_ns(evidence);
	static const char *const places[] = {
		[HIDDEN_NONE] = "",
		[HIDDEN_BY_NAMESPACE] = ", as they are outside this PID namespace",
		[HIDDEN_BY_HIDEPID] = ", as /proc hides those of other users",
	};

	if (seen_cpus > busy_cpus / 2 || (rival->role && !(rival->is_inferred && origin->is_whole_machine)) ||
	    (!origin->is_whole_machine && !origin->hidden_tasks))
		return;
	telling_say(telling, "%s %.0f%% of their %.0f%%; the rest goes to %s cannot be seen from here%s",
	            origin->is_whole_machine ? "The tasks that are listed use" : "The target uses", 100 * seen_cpus,
	            100 * busy_cpus, origin->is_whole_machine ? "tasks that" : "other tasks, some of which",
	            places[origin->hidden_tasks]);
	telling_end_sentence(telling);
	telling->finding->has_hidden_rivals = origin->hidden_tasks;
}

void cpu_text_contention(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct culprit *rival = &finding->culprit;
	double busy_share = evidence_mean(telling->evidence->busy_share);
	int cpus = telling->evidence->last->machine.cpus;

	telling_wait(telling, "a CPU");
	if (rival->role) {
		telling_culprit(telling, rival);
		telling_say(telling, " runs in %s place", telling->is_plural ? "their" : "its");
		if (finding->group.culprit_threads > 1)
			telling_say(telling, ", with %u like it", finding->group.culprit_threads - 1);
		if (finding->group.culprit_share < 0.8)
			telling_say(telling, ", for %.0f%% of the wait", 100 * finding->group.culprit_share);
		telling_end_sentence(telling);
	}
	if (finding->object) {
		telling_say(telling, "%s allowed on %s only", telling->is_plural ? "They are" : "It is",
		            finding->object);
		telling_end_sentence(telling);
	}
	if (!isnan(busy_share)) {
		telling_say(telling,
		            cpus > 1 ? "The machine's %d CPUs are %.0f%% busy" : "The machine's %d CPU is %.0f%% busy",
		            cpus, 100 * busy_share);
		telling_end_sentence(telling);
		tell_hidden_use(telling, cpus * busy_share);
	}
}

/* The share of the finding's function includes its callees, and that of the hottest does not. */
static void tell_place(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct wait_frame *hottest = wait_own_frame(finding->hottest.wait);
	bool has_callees = finding->place.share > finding->hottest.share + 0.005;

	telling_say(telling, "%.0f%% of %s samples are in %s%s", 100 * finding->place.share,
	            finding->is_burst ? "the bursts'" : "the",
	            telling_is_named(finding->frame) ? "that function" : "unnamed code there",
	            has_callees ? " and in what it calls" : "");
	telling_callers(telling, finding->place.wait);
	telling_end_sentence(telling);
	if (hottest && telling_is_named(hottest) && strcmp(hottest->function, finding->frame->function) != 0) {
		telling_frame(telling, "The function with the most samples of its own is ", hottest);
		telling_say(telling, ", with %.0f%%", 100 * finding->hottest.share);
		telling_end_sentence(telling);
	}
	telling_unnamed(telling, finding->frame);
}

void cpu_text_bound(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct thread_load *busiest = &finding->group.lead->bursts.busiest;

	telling_subject(telling);
	if (finding->is_burst)
		telling_say(telling, " stalls its event loop with bursts of CPU time");
	else
		telling_say(telling, " %s CPU-bound, running %s of the time", telling->is_plural ? "are" : "is",
		            telling_percent(finding).text);
	telling_frame(telling, ", in ", finding->frame);
	telling_end_sentence(telling);
	if (finding->is_burst) {
		telling_say(telling, "It ran for %s within %s, but for only %s of all the time",
		            telling_spell(busiest->cpu_ns, UNIT_TIME).text,
		            telling_spell(busiest->wall_ns, UNIT_TIME).text, telling_percent(finding).text);
		telling_end_sentence(telling);
	}
	if (finding->frame)
		tell_place(telling);
	else
		telling_unsampled(telling);
}
