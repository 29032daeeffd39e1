#include "ui/table/findings/finding_text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/model/cgroup_name.h"
#include "src/model/wait_rules.h"
#include "ui/table/findings/known_locks.h"
#include "ui/table/findings/next_command.h"
#include "ui/table/waits/wait_text.h"

enum {
	TOLD_CALLERS = 2,
	TOLD_CHILDREN = 4,
};

_Static_assert((int)FINDING_TEXT_SIZE == (int)WAIT_TEXT_SIZE, "wait_text adds to the same texts");

/* A finding while it is being told. Its first sentence becomes the summary. */
struct telling {
	struct finding *finding;
	const struct evidence *evidence;
	const struct finding_origin *origin;
	bool is_plural;
	char text[FINDING_TEXT_SIZE];
};

/* A number in a buffer of its own, so that several can be arguments of one call. */
struct number_text {
	char text[NUMBER_SIZE];
};

static struct number_text spell(double number, enum unit unit)
{
	struct number_text spelt;

	number_format(spelt.text, number, unit);
	return spelt;
}

static struct number_text spell_percent(const struct finding *finding)
{
	struct number_text spelt;

	snprintf(spelt.text, NUMBER_SIZE, "%s%.0f%%", finding->percent.state == VALUE_EXACT ? "" : "~",
	         finding->percent.number);
	return spelt;
}

__attribute__((format(printf, 2, 3))) static void say(struct telling *telling, const char *format, ...)
{
	size_t length = strlen(telling->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(telling->text + length, sizeof telling->text - length, format, arguments);
	va_end(arguments);
}

static void end_sentence(struct telling *telling)
{
	char *sentence = alloc_format("%s.", telling->text);

	if (telling->finding->summary)
		vector_push(&telling->finding->sentences, sentence);
	else
		telling->finding->summary = sentence;
	*telling->text = '\0';
}

/* The ending of a verb whose subject is the finding's. */
static const char *verb_s(const struct telling *telling)
{
	return telling->is_plural ? "" : "s";
}

static void say_subject(struct telling *telling)
{
	const struct vector *members = &telling->finding->group.members;
	struct finding_subject subject = finding_subject(telling->finding);
	bool is_one_process = subject.pid;
	bool is_one_program = true;
	bool are_processes = true;

	VECTOR_EACH (const struct thread_evidence, member, members) {
		is_one_process &= member->sums->pid == subject.pid;
		is_one_program &= strcmp(member->sums->process_name, subject.process_name) == 0;
		are_processes &= member->sums->pid == member->sums->tid;
	}
	telling->is_plural = members->count > 1 || !subject.pid;
	if (!subject.pid)
		say(telling, "Short-lived threads named %s", subject.name);
	else if (members->count <= 1 && (!subject.tid || subject.tid == subject.pid))
		say(telling, "%s (%d)", subject.name, subject.pid);
	else if (members->count == 1)
		say(telling, "Thread %s (%d) of %s", subject.name, subject.tid, subject.process_name);
	else if (is_one_process)
		say(telling, "%zu threads of %s (%d)", members->count, subject.process_name, subject.pid);
	else if (is_one_program)
		say(telling, "%zu %s of %s", members->count, are_processes ? "processes" : "threads",
		    subject.process_name);
	else
		say(telling, "%s (%d) and %zu other thread%s", subject.name, subject.tid, members->count - 1,
		    members->count > 2 ? "s" : "");
}

static void say_frame(struct telling *telling, const char *before, const struct wait_frame *frame)
{
	if (!frame)
		return;
	say(telling, "%s", before);
	wait_text_frame(telling->text, frame);
}

/* The summary of a wait, such as "flusher (7) waits for the disk 71% of the time, in flush_log". */
static void tell_wait(struct telling *telling, const char *what)
{
	const struct finding *finding = telling->finding;

	say(telling, "%s", finding->is_sum ? "Between them, " : "");
	say_subject(telling);
	say(telling, " wait%s for %s %s of the time", verb_s(telling), what, spell_percent(finding).text);
	if (!finding->object || !finding->frame || !strstr(finding->object, finding->frame->function))
		say_frame(telling, ", in ", finding->frame);
	end_sentence(telling);
}

static void say_culprit(struct telling *telling, const struct culprit *culprit)
{
	wait_text_culprit(telling->text, culprit);
	if (culprit->is_inferred)
		say(telling, ", by inference,");
}

static void say_callers(struct telling *telling, const struct wait *wait)
{
	const struct wait_stack *stack = wait ? wait->stack : NULL;

	for (size_t i = 1;
	     stack && i <= TOLD_CALLERS && i < stack->depth && wait_rules_own_frame(&stack->frames[i], 1) == 0; i++)
		say_frame(telling, i == 1 ? ", under " : " and ",
		          &(struct wait_frame){ .function = stack->frames[i].function });
}

static void tell_unsampled(struct telling *telling)
{
	say(telling, "Where it runs is not known: %s",
	    telling->origin->unsampled ? telling->origin->unsampled : "it has too few samples; measure for longer");
	end_sentence(telling);
}

static void tell_deadlock(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct wait *wait = finding->group.wait;
	struct finding_subject subject = finding_subject(finding);
	const struct culprit *waiter = &(struct culprit){ .pid = subject.pid, subject.tid, subject.name };

	say_subject(telling);
	say(telling, " %s stuck %s a deadlock", telling->is_plural ? "are" : "is",
	    wait->culprit.is_deadlock ? "in" : "behind");
	end_sentence(telling);
	for (; wait && wait->culprit.role; waiter = &wait->culprit, wait = wait->culprit.doing) {
		wait_text_culprit(telling->text, waiter);
		say(telling, " ");
		wait_text_activity(telling->text, wait, wait->object);
		say(telling, ", which ");
		say_culprit(telling, &wait->culprit);
		say(telling, " holds");
		end_sentence(telling);
	}
	if (finding->group.queued) {
		say(telling, "%u of them %s only queued behind it", finding->group.queued,
		    finding->group.queued > 1 ? "are" : "is");
		end_sentence(telling);
	}
}

static void tell_holder(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct culprit *holder = &finding->culprit;

	say_culprit(telling, holder);
	say(telling, " holds it");
	if (finding->group.culprit_threads > 1)
		say(telling, ", by turns with %u like it,", finding->group.culprit_threads - 1);
	if (finding->group.culprit_share < 0.8)
		say(telling, " for %.0f%% of the wait", 100 * finding->group.culprit_share);
	if (finding->place.wait) {
		say_frame(telling, " while it runs. Most of its samples are in ", wait_own_frame(finding->place.wait));
		say_callers(telling, finding->place.wait);
	} else if (holder->doing) {
		say(telling, "%s while it ", finding->group.doing_share < 0.8 ? " mostly" : "");
		wait_text_activity(telling->text, holder->doing, holder->doing->object);
	}
	end_sentence(telling);
	const struct culprit *head = holder->doing ? wait_chain_head(holder->doing) : NULL;

	if (head && head->doing && head->role != CULPRIT_RIVAL) {
		say(telling, "At the head of that chain, ");
		say_culprit(telling, head);
		say(telling, " ");
		wait_text_activity(telling->text, head->doing, head->doing->object);
		end_sentence(telling);
	}
	if (holder->doing && holder->doing->kind == WAIT_RUNNING && !holder->doing->stack &&
	    evidence_find_thread(telling->evidence, holder->tid))
		tell_unsampled(telling);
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
	tell_wait(telling, what);
	if (finding->culprit.role == CULPRIT_HOLDER) {
		tell_holder(telling);
	} else if (finding->culprit.role) {
		say(telling, "Its holder is not known, but ");
		say_culprit(telling, &finding->culprit);
		say(telling, " %s %.0f%% of the waiting",
		    finding->group.culprit_threads > 1 ? "and others like it end" : "ends",
		    100 * finding->group.culprit_share);
		end_sentence(telling);
	}
	if (known || !finding->culprit.role)
		vector_push(&telling->finding->sentences,
		            alloc_string(known ? known->advice : "No one holder is known."));
	if (finding->group.queued && !known) {
		say(telling, "%u of them wait%s for it through other locks", finding->group.queued,
		    finding->group.queued > 1 ? "" : "s");
		end_sentence(telling);
	}
}

static void tell_disk(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct wait_group *group = &finding->group;

	tell_wait(telling, "the disk");
	if (group->wait->call) {
		say(telling, "The longest wait is in %s%s%s", group->wait->call, finding->object ? " of " : "",
		    finding->object ? finding->object : "");
		end_sentence(telling);
	}
}

static void tell_throttled(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct cgroup_limits *limits = &telling->evidence->last->cgroups;
	char name[NAME_SIZE];

	cgroup_name_shorten(finding->object, name, sizeof name);
	say_subject(telling);
	say(telling, " %s held back by the CPU quota of %s %s of the time", telling->is_plural ? "are" : "is", name,
	    spell_percent(finding).text);
	end_sentence(telling);
	for (size_t i = 0; i < limits->limited.count; i++) {
		const struct cgroup_limit *limit = &limits->limited.items[i];

		if (limit->owner && strcmp(limit->owner, finding->object) == 0 && isfinite(limit->quota)) {
			say(telling, "The quota is %.3g CPU%s; raise it, or do less work", limit->quota,
			    limit->quota == 1 ? "" : "s");
			end_sentence(telling);
			return;
		}
	}
}

static void tell_steal(struct telling *telling)
{
	say_subject(telling);
	say(telling, " lose%s %s of the time to the hypervisor", verb_s(telling), spell_percent(telling->finding).text);
	end_sentence(telling);
	say(telling, "It gives %.0f%% of all CPUs' time to other machines; the cause is outside this one",
	    100 * evidence_mean(telling->evidence->steal_share));
	end_sentence(telling);
}

static void tell_contention(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct culprit *rival = &finding->culprit;
	double busy_share = evidence_mean(telling->evidence->busy_share);
	int cpus = telling->evidence->last->machine.cpus;

	tell_wait(telling, "a CPU");
	if (rival->role) {
		say_culprit(telling, rival);
		say(telling, " runs in %s place", telling->is_plural ? "their" : "its");
		if (finding->group.culprit_threads > 1)
			say(telling, ", with %u like it", finding->group.culprit_threads - 1);
		if (finding->group.culprit_share < 0.8)
			say(telling, ", for %.0f%% of the wait", 100 * finding->group.culprit_share);
		end_sentence(telling);
	}
	if (finding->object) {
		say(telling, "%s allowed on %s only", telling->is_plural ? "They are" : "It is", finding->object);
		end_sentence(telling);
	}
	if (!isnan(busy_share)) {
		say(telling, cpus > 1 ? "The machine's %d CPUs are %.0f%% busy" : "The machine's %d CPU is %.0f%% busy",
		    cpus, 100 * busy_share);
		end_sentence(telling);
	}
}

static void tell_cpu_bound(struct telling *telling)
{
	const struct finding *finding = telling->finding;
	const struct thread_load *busiest = &finding->group.lead->busiest;

	say_subject(telling);
	if (finding->is_burst)
		say(telling, " stalls its event loop with bursts of CPU time");
	else
		say(telling, " %s CPU-bound, running %s of the time", telling->is_plural ? "are" : "is",
		    spell_percent(finding).text);
	say_frame(telling, ", in ", finding->frame);
	end_sentence(telling);
	if (finding->is_burst) {
		say(telling, "It ran for %s within %s, but for only %s of all the time",
		    spell(busiest->cpu_ns, UNIT_TIME).text, spell(busiest->wall_ns, UNIT_TIME).text,
		    spell_percent(finding).text);
		end_sentence(telling);
	}
	if (!finding->frame) {
		tell_unsampled(telling);
		return;
	}
	say(telling, "%.0f%% of %s samples are in that function", 100 * finding->place.share,
	    finding->is_burst ? "the bursts'" : "the");
	say_callers(telling, finding->place.wait);
	end_sentence(telling);
	const struct wait_frame *hottest = wait_own_frame(finding->hottest.wait);

	if (hottest && strcmp(hottest->function, finding->frame->function) != 0) {
		say_frame(telling, "The hottest function is ", hottest);
		say(telling, ", with %.0f%%", 100 * finding->hottest.share);
		end_sentence(telling);
	}
}

static void tell_short_processes(struct telling *telling)
{
	const struct finding *finding = telling->finding;

	if (finding->culprit.role)
		say_subject(telling);
	else
		say(telling, "An unknown parent");
	if (isnan(finding->rate))
		say(telling, " keeps starting short processes");
	else
		say(telling, " starts %.0f short processes a second", finding->rate);
	say(telling, ", which use %s of a CPU", spell_percent(finding).text);
	end_sentence(telling);
	if (!isnan(finding->rate)) {
		say(telling, "%s uses the most of that", finding->object);
		end_sentence(telling);
		return;
	}
	say(telling, "Most end too soon to be seen, except by root without a target");
	for (size_t i = 0; i < finding->process->children.count && i < TOLD_CHILDREN; i++)
		say(telling, "%s%s", i ? ", " : "; some were ", finding->process->children.items[i].name);
	end_sentence(telling);
}

static void tell_growth(struct telling *telling)
{
	const struct memory_growth *growth = &telling->finding->process->growth;
	bool is_private = telling->evidence->figures & FIGURE_BIT(FIGURE_ANON);

	say_subject(telling);
	say(telling, " keeps growing, by %s a second", spell(telling->finding->rate, UNIT_BYTES).text);
	end_sentence(telling);
	say(telling,
	    is_private
	            ? "Its private memory has risen by %s to %s. If that goes on, it is a leak"
	            : "Its resident memory has risen by %s to %s. That may be a leak, or shared memory that it touches",
	    spell(growth->gained_bytes - growth->lost_bytes, UNIT_BYTES).text,
	    spell(growth->size_bytes, UNIT_BYTES).text);
	end_sentence(telling);
}

static void tell_faults(struct telling *telling)
{
	const struct finding *finding = telling->finding;

	if (!finding->process) {
		tell_wait(telling, "page faults");
		say(telling, "The pages have to be read from a file or from swap");
	} else {
		say_subject(telling);
		say(telling, " takes %s page faults a second", spell(finding->rate, UNIT_COUNT).text);
		end_sentence(telling);
		say(telling, "That is one for every %s of its CPU time",
		    spell(finding->process->cpu_ns / finding->process->faults, UNIT_TIME).text);
	}
	end_sentence(telling);
}

static void (*const tellers[FINDING_KIND_COUNT])(struct telling *) = {
	[FINDING_DEADLOCK] = tell_deadlock,
	[FINDING_LOCK] = tell_lock,
	[FINDING_DISK] = tell_disk,
	[FINDING_THROTTLED] = tell_throttled,
	[FINDING_STEAL] = tell_steal,
	[FINDING_CPU_CONTENTION] = tell_contention,
	[FINDING_CPU_BOUND] = tell_cpu_bound,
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
	end_sentence(telling);
}

void finding_text_tell(struct verdict *verdict, const struct finding_origin *origin)
{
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
		[FINDING_SHORT_PROCESSES] = { "use ", " CPU" }, /* Its subject is the short processes. */
		[FINDING_FAULTS] = { "waits ", " for page faults" },
	};

	if (finding->kind == FINDING_DEADLOCK || finding->kind == FINDING_CPU_BOUND)
		snprintf(text, FINDING_TEXT_SIZE,
		         finding->kind == FINDING_DEADLOCK ? "has a deadlock" : "is CPU-bound");
	else if (finding->kind == FINDING_MEMORY_GROWTH)
		snprintf(text, FINDING_TEXT_SIZE, "grows %s/s", spell(finding->rate, UNIT_BYTES).text);
	else if (finding->percent.state == VALUE_NONE)
		snprintf(text, FINDING_TEXT_SIZE, "faults %s/s", spell(finding->rate, UNIT_COUNT).text);
	else
		snprintf(text, FINDING_TEXT_SIZE, "%s%s%s", words[finding->kind][0], spell_percent(finding).text,
		         words[finding->kind][1]);
}
