#include "ui/table/findings/finding.h"

#include <stdlib.h>

const char *const finding_kind_names[FINDING_KIND_COUNT] = {
	"deadlock",        "lock",          "disk",  "throttled", "steal", "cpu-contention", "cpu-bound",
	"short-processes", "memory-growth", "faults"
};

struct finding_subject finding_subject(const struct finding *finding)
{
	if (finding->process) {
		const struct task *task = &finding->process->task;

		return (struct finding_subject){ { task->serial, task->serial }, task->pid, 0, task->name, task->name };
	}
	const struct thread_sums *lead = finding->group.lead->sums;

	return (struct finding_subject){ lead->key, lead->pid, lead->tid, lead->name, lead->process_name };
}

static void free_findings(struct vector *findings)
{
	VECTOR_EACH (struct finding, finding, findings) {
		vector_free(&finding->group.members);
		wait_release(finding->place.wait);
		wait_release(finding->hottest.wait);
		free(finding->summary);
		free(finding->next);
		vector_free_items(&finding->sentences);
	}
	vector_free_items(findings);
}

struct breakdown finding_breakdown(const struct finding *finding, const struct evidence *evidence,
                                   const struct vector *metrics)
{
	struct count counts[EVENT_LIMIT] = { 0 };

	VECTOR_EACH (const struct thread_evidence, member, &finding->group.members)
		pipeline_sums_collect(&member->pipeline, evidence->last->events, counts);
	return breakdown_of_counts(metrics, evidence->last->events, counts);
}

void finding_free_verdict(struct verdict *verdict)
{
	free_findings(&verdict->findings);
	free_findings(&verdict->others);
	for (size_t i = 0; i < FINDING_KIND_COUNT; i++)
		free(verdict->checks[i].suspect);
	*verdict = (struct verdict){ 0 };
}
