#include "src/calls/call_poster.h"

#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/calls/call_analysis.h"

struct posting_job {
	struct analyser_job job;
	struct mailbox *updates;
	struct update *update; /* NULL once it is posted. */
	struct vector evidence; /* The update's calls keep it alive. */
	bool are_spans;
};

static void run(struct analyser_job *base, struct dso_cache *dso_cache)
{
	struct posting_job *job = (struct posting_job *)base;

	call_analysis_run(&job->evidence, dso_cache, job->are_spans);
	mailbox_post(job->updates, job->update);
	job->update = NULL;
}

static void discard(struct analyser_job *base)
{
	struct posting_job *job = (struct posting_job *)base;

	if (job->update)
		source_free_update(job->update);
	vector_free(&job->evidence);
	free(job);
}

static void gather_evidence(const struct call_list *list, struct vector *unsent)
{
	for (size_t i = 0; list && i < list->calls.count; i++) {
		struct call_evidence *evidence = (struct call_evidence *)list->calls.items[i].detail;

		if (evidence && !evidence->is_sent) {
			evidence->is_sent = true;
			vector_push(unsent, evidence);
		}
	}
}

void call_poster_post(struct call_poster *poster, const struct call_request *request, struct update update)
{
	struct posting_job job = {
		{ run, discard }, poster->updates, alloc_copy(&update, sizeof update), .are_spans = *request->until
	};

	gather_evidence(update.calls, &job.evidence);
	for (size_t i = 0; update.call_stats && i < request->function_count; i++) {
		gather_evidence(&update.call_stats->functions[i].slowest, &job.evidence);
		gather_evidence(&update.call_stats->functions[i].latest, &job.evidence);
	}
	/* There is evidence only after a site search, so the analyser's thread is running. */
	if (job.evidence.count || poster->jobs)
		poster->jobs += analyser_run(poster->analyser, alloc_copy(&job, sizeof job), &(struct error){ 0 });
	else
		mailbox_post(poster->updates, job.update);
}

size_t call_poster_backlog(const struct call_poster *poster)
{
	return mailbox_backlog(poster->updates) + poster->jobs;
}

bool call_poster_take_job(struct call_poster *poster, const struct analyser_job *job)
{
	poster->jobs -= job->run == run;
	return job->run == run;
}
