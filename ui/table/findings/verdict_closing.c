#include "ui/table/findings/verdict_closing.h"

#include <math.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "ui/table/findings/finding_text.h"
#include "ui/table/waits/wait_text.h"

/* What each kind is called where it is ruled out. */
static const char *const topics[FINDING_KIND_COUNT] = {
	[FINDING_DEADLOCK] = "deadlock",
	[FINDING_LOCK] = "locks",
	[FINDING_DISK] = "disk",
	[FINDING_THROTTLED] = "CPU quota",
	[FINDING_STEAL] = "steal",
	[FINDING_CPU_CONTENTION] = "CPU contention",
	[FINDING_CPU_BOUND] = "hot loops",
	[FINDING_SHORT_PROCESSES] = "short processes",
	[FINDING_MEMORY_GROWTH] = "memory growth",
	[FINDING_FAULTS] = "page faults",
};

/*
 * Waits for a peer, for a child and for a signal to go on are no finding, but may be all that a stalled program does.
 * Among many processes some always wait so, which is not worth a remark.
 */
static void remark_on_longest_wait(const struct verdict *verdict, char text[FINDING_TEXT_SIZE])
{
	const struct evidence *evidence = verdict->evidence;
	const struct thread_evidence *waiter = NULL;
	const struct wait_sum *longest = NULL;

	for (size_t i = 0; evidence->last->processes.count <= FEW_PROCESSES && i < evidence->threads.count; i++) {
		const struct thread_sums *thread = evidence->threads.items[i].sums;

		for (const struct wait_sum *sum = thread->waits.items; sum < thread->waits.items + thread->waits.count;
		     sum++) {
			if (!thread->tid || sum->wait->is_idle || sum->wait == wait_unread ||
			    sum->wait->kind <= WAIT_FAULT ||
			    sum->ns < (longest ? longest->ns : evidence_ns(evidence) / 2))
				continue;
			longest = sum;
			waiter = &evidence->threads.items[i];
		}
	}
	if (!longest)
		return;
	text_append(text, FINDING_TEXT_SIZE, " %s (%d) ", waiter->sums->name, waiter->sums->tid);
	wait_text_activity(text, longest->wait, longest->object);
	text_append(text, FINDING_TEXT_SIZE, ", %s%.0f%% of the time; %s shows more.", longest->is_estimate ? "~" : "",
	            100 * longest->ns / evidence_thread_ns(evidence, waiter),
	            verdict->offers_keys ? "w" : "pfmtop waits");
}

/* Adds a paragraph with the kinds whose check went as this one did, if it is the first of them. */
static void list_like(const struct verdict *verdict, const struct finding_check *check, struct vector *paragraphs)
{
	char text[FINDING_TEXT_SIZE] = "";

	for (const struct finding_check *other = verdict->checks; other < verdict->checks + FINDING_KIND_COUNT;
	     other++) {
		if (other->result != check->result || other->obstacle != check->obstacle)
			continue;
		if (other < check)
			return;
		text_append(text, sizeof text, "%s%s", *text ? ", " : "", topics[other->kind]);
	}
	vector_push(paragraphs, check->obstacle ? alloc_format("Not checked (%s): %s.", text, check->obstacle)
	                                        : alloc_format("Ruled out: %s.", text));
}

static void list_checks(const struct verdict *verdict, enum check_outcome result, struct vector *paragraphs)
{
	for (size_t i = 0; i < FINDING_KIND_COUNT; i++)
		if (verdict->checks[i].result == result)
			list_like(verdict, &verdict->checks[i], paragraphs);
}

static void list_suspects(const struct verdict *verdict, struct vector *paragraphs)
{
	char text[2 * FINDING_TEXT_SIZE] = "";

	for (size_t i = 0; i < FINDING_KIND_COUNT; i++)
		if (verdict->checks[i].suspect)
			text_append(text, sizeof text, "%s%s (%s)", *text ? ", " : "", topics[i],
			            verdict->checks[i].suspect);
	if (*text)
		vector_push(paragraphs, alloc_format("Not ruled out: %s.", text));
}

void verdict_closing_tell(const struct verdict *verdict, struct vector *paragraphs)
{
	const struct evidence *evidence = verdict->evidence;
	char text[FINDING_TEXT_SIZE] = "";

	if (verdict->absence) {
		vector_push(paragraphs, alloc_format("No verdict: %s.", verdict->absence));
		return;
	}
	if (verdict->findings.count == 0) {
		char percent[NUMBER_SIZE];

		number_format(percent, 100 * evidence->cpu_ns / fmax(evidence_ns(evidence), 1), UNIT_PERCENT);
		text_append(text, sizeof text, "No finding. The target uses %s%% of a CPU.", percent);
		remark_on_longest_wait(verdict, text);
		vector_push(paragraphs, alloc_string(text));
	}
	if (verdict->left_out)
		vector_push(paragraphs, alloc_format("%u lesser finding%s left out; a narrower target shows more.",
		                                     verdict->left_out, verdict->left_out > 1 ? "s are" : " is"));
	list_suspects(verdict, paragraphs);
	list_checks(verdict, CHECK_RULED_OUT, paragraphs);
	list_checks(verdict, CHECK_NOT_DONE, paragraphs);
}
