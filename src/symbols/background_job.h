/* Slow work for a dso, such as a download, on a thread of its own. Whoever starts a job polls it and ends it. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Embed it as the first member of the job's data. Zeroed means not started. */
struct background_job {
	void (*run)(struct background_job *job);
	atomic_bool is_cancelled; /* `run` is to return soon. */
	atomic_bool is_done;
	bool has_thread;
	pthread_t thread;
};

/* If no thread can be had, this runs the job to its end. */
void background_job_start(struct background_job *job, void (*run)(struct background_job *job));
/* Cancels the job if it is still running, and waits for its thread. */
void background_job_end(struct background_job *job);
