#include "src/symbols/background_job.h"

static void *run_job(void *argument)
{
	struct background_job *job = argument;

	job->run(job);
	job->is_done = true;
	return NULL;
}

void background_job_start(struct background_job *job, void (*run)(struct background_job *job))
{
	job->run = run;
	job->has_thread = pthread_create(&job->thread, NULL, run_job, job) == 0;
	if (job->has_thread)
		pthread_setname_np(job->thread, "pfmtop-symbols");
	else
		run_job(job);
}

void background_job_end(struct background_job *job)
{
	job->is_cancelled = true;
	if (job->has_thread)
		pthread_join(job->thread, NULL);
	job->has_thread = false;
}
