#include "ui/table/findings/telling.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/model/wait_rules.h"

enum {
	TOLD_CALLERS = 2
};

struct number_text telling_spell(double number, enum unit unit)
{
	struct number_text spelt;

	number_format(spelt.text, number, unit);
	return spelt;
}

struct number_text telling_percent(const struct finding *finding)
{
	struct number_text spelt = { "much" };

	if (!finding->is_rough)
		snprintf(spelt.text, NUMBER_SIZE, "%s%.0f%%", finding->percent.state == VALUE_EXACT ? "" : "~",
		         finding->percent.number);
	return spelt;
}

void telling_say(struct telling *telling, const char *format, ...)
{
	size_t length = strlen(telling->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(telling->text + length, sizeof telling->text - length, format, arguments);
	va_end(arguments);
}

void telling_end_sentence(struct telling *telling)
{
	char *sentence = alloc_format("%s.", telling->text);

	if (telling->finding->summary)
		vector_push(&telling->finding->sentences, sentence);
	else
		telling->finding->summary = sentence;
	*telling->text = '\0';
}

const char *telling_verb_s(const struct telling *telling)
{
	return telling->is_plural ? "" : "s";
}

void telling_subject(struct telling *telling)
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
		telling_say(telling, "Short-lived threads named %s", subject.name);
	else if (members->count <= 1 && (!subject.tid || subject.tid == subject.pid))
		telling_say(telling, "%s (%d)", subject.name, subject.pid);
	else if (members->count == 1)
		telling_say(telling, "Thread %s (%d) of %s", subject.name, subject.tid, subject.process_name);
	else if (is_one_process)
		telling_say(telling, "%zu threads of %s (%d)", members->count, subject.process_name, subject.pid);
	else if (is_one_program)
		telling_say(telling, "%zu %s of %s", members->count, are_processes ? "processes" : "threads",
		            subject.process_name);
	else
		telling_say(telling, "%s (%d) and %zu other thread%s", subject.name, subject.tid, members->count - 1,
		            members->count > 2 ? "s" : "");
}

bool telling_is_named(const struct wait_frame *frame)
{
	return frame->function && *frame->function != '[' && !strstr(frame->function, "+0x");
}

void telling_frame(struct telling *telling, const char *before, const struct wait_frame *frame)
{
	if (!frame)
		return;
	telling_say(telling, "%s", before);
	if (telling_is_named(frame) || !frame->module)
		wait_text_frame(telling->text, frame);
	else
		telling_say(telling, "%s", frame->module);
}

void telling_wait(struct telling *telling, const char *what)
{
	const struct finding *finding = telling->finding;

	telling_say(telling, "%s", finding->is_sum ? "Between them, " : "");
	telling_subject(telling);
	telling_say(telling, " wait%s for %s %s of the time", telling_verb_s(telling), what,
	            telling_percent(finding).text);
	if (!finding->object || !finding->frame || !strstr(finding->object, finding->frame->function))
		telling_frame(telling, ", in ", finding->frame);
	telling_end_sentence(telling);
	if (finding->is_rough) {
		telling_say(telling, "That rests on glances, which are too few for a percentage");
		telling_end_sentence(telling);
	}
}

void telling_culprit(struct telling *telling, const struct culprit *culprit)
{
	wait_text_culprit(telling->text, culprit);
	if (culprit->is_inferred)
		telling_say(telling, ", by inference,");
}

void telling_callers(struct telling *telling, const struct wait *wait)
{
	const struct wait_stack *stack = wait ? wait->stack : NULL;
	size_t told = 0;

	for (size_t i = 1;
	     stack && told < TOLD_CALLERS && i < stack->depth && wait_rules_own_frame(&stack->frames[i], 1) == 0; i++)
		if (telling_is_named(&stack->frames[i]) &&
		    wait_rules_frame_owner(&stack->frames[i], i) >= wait_rules_frame_owner(stack->frames, 0))
			telling_frame(telling, told++ ? " and " : ", under ",
			              &(struct wait_frame){ .function = stack->frames[i].function });
}

void telling_unsampled(struct telling *telling)
{
	telling_say(telling, "Where it runs is not known: %s",
	            telling->origin->unsampled     ? telling->origin->unsampled
	            : telling->origin->offers_keys ? "it has too few samples"
	                                           : "it has too few samples; measure for longer");
	telling_end_sentence(telling);
}

void telling_unnamed(struct telling *telling, const struct wait_frame *frame)
{
	const struct profile *profile = telling->evidence->profile;

	for (size_t i = 0; profile && frame && !telling_is_named(frame) && i < profile->modules.count; i++) {
		const struct profile_module *module = &profile->modules.items[i];

		if (module->name && module->remark && *module->remark && strcmp(module->name, frame->module) == 0) {
			telling_say(telling, "Names are missing in %s: %s", module->name, module->remark);
			telling_end_sentence(telling);
			return;
		}
	}
}
