#include "ui/table/findings/finding_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "ui/table/findings/cpu_text.h"
#include "ui/table/findings/finding_checks.h"
#include "ui/table/findings/known_locks.h"
#include "ui/table/findings/next_command.h"

enum {
	TOLD_CHILDREN = 4
};

static void tell_deadlock(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct wait *wait = finding->group.wait;
	struct finding_subject subject = finding_subject(finding);
	const struct culprit *waiter = &(struct culprit){ .pid = subject.pid, subject.tid, subject.name };

	telling_subject(telling);
	telling_say(telling, " %s stuck %s a deadlock", telling->is_plural ? "are" : "is",
	            wait->culprit.is_deadlock ? "in" : "behind");
	telling_end_sentence(telling);
	for (; wait && wait->culprit.role; waiter = &wait->culprit, wait = wait->culprit.doing) {
		wait_text_culprit(telling->text, waiter);
		telling_say(telling, " ");
		wait_text_activity(telling->text, wait, wait->object);
		telling_say(telling, ", which ");
		telling_culprit(telling, &wait->culprit);
		telling_say(telling, " holds");
		telling_end_sentence(telling);
	}
	if (finding->group.queued) {
		telling_say(telling, "%u of them %s only queued behind it", finding->group.queued,
		            finding->group.queued > 1 ? "are" : "is");
		telling_end_sentence(telling);
	}
}

static void tell_holder(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct culprit *holder = &finding->culprit;

	telling_culprit(telling, holder);
	telling_say(telling, " holds it");
	if (finding->group.culprit_threads > 1)
		telling_say(telling, ", by turns with %u like it,", finding->group.culprit_threads - 1);
	if (finding->group.culprit_share < 0.8)
		telling_say(telling, " for %.0f%% of the wait", 100 * finding->group.culprit_share);
	if (finding->place.wait) {
		telling_frame(telling, " while it runs. Most of its samples are in ",
		              wait_own_frame(finding->place.wait));
		telling_callers(telling, finding->place.wait);
	} else if (holder->doing) {
		telling_say(telling, "%s while it ", finding->group.doing_share < 0.8 ? " mostly" : "");
		wait_text_activity(telling->text, holder->doing, holder->doing->object);
	}
	telling_end_sentence(telling);
	const struct culprit *head = holder->doing ? wait_chain_head(holder->doing) : NULL;

	if (head && head->doing && head->role != CULPRIT_RIVAL) {
		telling_say(telling, "At the head of that chain, ");
		telling_culprit(telling, head);
		telling_say(telling, " ");
		wait_text_activity(telling->text, head->doing, head->doing->object);
		telling_end_sentence(telling);
	}
	if (holder->doing && holder->doing->kind == WAIT_RUNNING && !holder->doing->stack &&
	    evidence_find_thread(telling->evidence, holder->tid))
		telling_unsampled(telling);
	telling_unnamed(telling, wait_own_frame(finding->place.wait));
}

static void tell_lock(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct known_lock *known = known_locks_find(finding->group.wait);
	const char *object = finding->object ? finding->object : "a lock";
	char what[FINDING_TEXT_SIZE];

	snprintf(what, sizeof what, "%s%s",
	         *object == '/'   ? "a lock on "
	         : *object == '0' ? "the lock at "
	                          : "",
	         object);
	telling_wait(telling, what);
	if (finding->culprit.role == CULPRIT_HOLDER) {
		tell_holder(telling);
	} else if (finding->culprit.role) {
		telling_say(telling, "Its holder is not known, but ");
		telling_culprit(telling, &finding->culprit);
		telling_say(telling, " %s %.0f%% of the waiting",
		            finding->group.culprit_threads > 1 ? "and others like it end" : "ends",
		            100 * finding->group.culprit_share);
		telling_end_sentence(telling);
	}
	if (known || !finding->culprit.role)
		vector_push(&telling->finding->sentences,
		            alloc_string(known ? known->advice : "No one holder is known."));
	if (finding->group.queued && !known) {
		telling_say(telling, "%u of them wait%s for it through other locks", finding->group.queued,
		            finding->group.queued > 1 ? "" : "s");
		telling_end_sentence(telling);
	}
}

static void tell_disk(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct wait_group *group = &finding->group;

	telling_wait(telling, "the disk");
	if (group->wait->call) {
		telling_say(telling, "The longest wait is in %s%s%s", group->wait->call, finding->object ? " of " : "",
		            finding->object ? finding->object : "");
		telling_end_sentence(telling);
	}
}

static void tell_short_processes(struct telling *telling)
{
	const struct finding *finding = telling->finding;

	if (finding->culprit.role)
		telling_subject(telling);
	else
		telling_say(telling, "An unknown parent");
	if (isnan(finding->rate))
		telling_say(telling, " keeps starting short processes");
	else
		telling_say(telling, " starts %.0f short processes a second", finding->rate);
	telling_say(telling, ", which use %s of a CPU", telling_percent(finding).text);
	telling_end_sentence(telling);
	if (!isnan(finding->rate)) {
		telling_say(telling, "%s uses the most of that", finding->object);
		telling_end_sentence(telling);
		return;
	}
	telling_say(telling, "Most end too soon to be seen, except by root without a target");
	for (size_t i = 0; i < finding->process->children.count && i < TOLD_CHILDREN; i++)
		telling_say(telling, "%s%s", i ? ", " : "; some were ", finding->process->children.items[i].name);
	telling_end_sentence(telling);
}

static void tell_growth(struct telling *telling)
{
	const struct memory_growth *growth = &telling->finding->process->growth;
	bool is_private = telling->evidence->figures & FIGURE_BIT(FIGURE_ANON);

	telling_subject(telling);
	telling_say(telling, " keeps growing, by %s a second", telling_spell(telling->finding->rate, UNIT_BYTES).text);
	telling_end_sentence(telling);
	telling_say(telling,
	            is_private ? "Its private memory has risen by %s to %s. If that goes on, it is a leak"
	                       : "Its resident memory has risen by %s to %s. That may be a leak, or shared memory that "
	                         "it touches",
	            telling_spell(growth->gained_bytes - growth->lost_bytes, UNIT_BYTES).text,
	            telling_spell(growth->size_bytes, UNIT_BYTES).text);
	telling_end_sentence(telling);
}

static void tell_faults(struct telling *telling)
{
	const struct finding *finding = telling->finding;

	if (!finding->process) {
		telling_wait(telling, "page faults");
		telling_say(telling, "The pages have to be read from a file or from swap");
	} else {
		telling_subject(telling);
		telling_say(telling, " takes %s page faults a second", telling_spell(finding->rate, UNIT_COUNT).text);
		telling_end_sentence(telling);
		telling_say(telling, "That is one for every %s of its CPU time",
		            telling_spell(finding->process->cpu_ns / finding->process->faults, UNIT_TIME).text);
	}
	telling_end_sentence(telling);
}

static void (*const tellers[FINDING_KIND_COUNT])(struct telling *) = {
	[FINDING_DEADLOCK] = tell_deadlock,
	[FINDING_LOCK] = tell_lock,
	[FINDING_DISK] = tell_disk,
	[FINDING_THROTTLED] = cpu_text_throttled,
	[FINDING_STEAL] = cpu_text_steal,
	[FINDING_CPU_CONTENTION] = cpu_text_contention,
	[FINDING_CPU_BOUND] = cpu_text_bound,
	[FINDING_SHORT_PROCESSES] = tell_short_processes,
	[FINDING_MEMORY_GROWTH] = tell_growth,
	[FINDING_FAULTS] = tell_faults,
};

char *finding_text_summary(const struct finding *finding, const struct evidence *evidence)
{
	struct finding told = *finding;

	told.summary = NULL;
	told.sentences = (struct vector){ 0 };
	tellers[told.kind](&(struct telling){ &told, evidence, .origin = &(struct finding_origin){ 0 } });
	vector_free_items(&told.sentences);
	return told.summary;
}

/* The counts do not tell a burst from the rest of the thread's work. */
static void tell_breakdown(struct telling *telling)
{
	struct finding *finding = telling->finding;
	const struct task_settings *settings = telling->origin->settings;

	if (finding->kind != FINDING_CPU_BOUND || finding->is_burst || !settings || !settings->metrics)
		return;
	finding->breakdown = finding_breakdown(finding, telling->evidence, settings->metrics);
	if (!breakdown_is_known(&finding->breakdown))
		return;
	breakdown_tell(&finding->breakdown, telling->text, sizeof telling->text);
	telling_end_sentence(telling);
}

void finding_text_tell(struct verdict *verdict, const struct finding_origin *origin)
{
	verdict->offers_keys = origin->offers_keys;
	finding_checks_make(verdict, origin);
	VECTOR_EACH (struct finding, finding, &verdict->findings) {
		tellers[finding->kind](&(struct telling){ finding, verdict->evidence, .origin = origin });
		tell_breakdown(&(struct telling){ finding, verdict->evidence, .origin = origin });
		if (finding->cause)
			vector_unshift(&finding->sentences,
			               alloc_format("Deal with finding %u first.", finding->cause->rank));
		finding->next = next_command_for(finding, verdict->evidence, origin);
	}
}

void finding_text_brief(const struct finding *finding, char text[FINDING_TEXT_SIZE])
{
	static const char *const words[FINDING_KIND_COUNT][2] = {
		[FINDING_LOCK] = { "waits ", " for a lock" },
		[FINDING_DISK] = { "waits ", " for the disk" },
		[FINDING_THROTTLED] = { "is throttled ", "" },
		[FINDING_STEAL] = { "loses ", " to steal" },
		[FINDING_CPU_CONTENTION] = { "waits ", " for a CPU" },
		[FINDING_CPU_BOUND] = { "runs ", " of the time" },
		[FINDING_SHORT_PROCESSES] = { "use ", " CPU" }, /* Its subject is the short processes. */
		[FINDING_FAULTS] = { "waits ", " for page faults" },
	};

	if (finding->kind == FINDING_DEADLOCK)
		snprintf(text, FINDING_TEXT_SIZE, "has a deadlock");
	else if (finding->kind == FINDING_CPU_BOUND && !finding->is_weak)
		snprintf(text, FINDING_TEXT_SIZE, "is CPU-bound");
	else if (finding->is_burst)
		snprintf(text, FINDING_TEXT_SIZE, "may run for up to %s without a break",
		         telling_spell(finding->group.lead->bursts.busiest.cpu_ns, UNIT_TIME).text);
	else if (finding->is_rough)
		snprintf(text, FINDING_TEXT_SIZE, "often waits%s", words[finding->kind][1]);
	else if (finding->kind == FINDING_MEMORY_GROWTH)
		snprintf(text, FINDING_TEXT_SIZE, "grows %s/s", telling_spell(finding->rate, UNIT_BYTES).text);
	else if (finding->percent.state == VALUE_NONE)
		snprintf(text, FINDING_TEXT_SIZE, "faults %s/s", telling_spell(finding->rate, UNIT_COUNT).text);
	else
		snprintf(text, FINDING_TEXT_SIZE, "%s%s%s", words[finding->kind][0], telling_percent(finding).text,
		         words[finding->kind][1]);
}
