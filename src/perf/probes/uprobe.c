#include "src/perf/probes/uprobe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/os/sysfs.h"
#include "src/perf/perf.h"

/* An open also waits for the close of another uprobe that is under way. */
static const uint64_t open_patience_ns = 3 * NS_PER_SECOND;

/* It has its own copies of the descriptors: the caller's may be closed and reused while the job is blocked. */
struct open_job {
	struct perf_event_attr attributes;
	pid_t tid;
	int file_fd, leader_fd, fd, error_number;
};

static void run_open(void *data)
{
	struct open_job *job = data;
	char path[64];

	/* This names the very file whose symbols were read, even if it is a container's or has been deleted. */
	snprintf(path, sizeof path, "/proc/self/fd/%d", job->file_fd);
	job->attributes.config1 = (uintptr_t)path;
	job->fd = perf_open(&job->attributes, perf_on_thread(job->tid), job->leader_fd);
	job->error_number = errno;
}

static void discard_open(void *data)
{
	const struct open_job *job = data;
	const int fds[] = { job->fd, job->leader_fd, job->file_fd };

	for (size_t i = 0; i < COUNT_OF(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

int uprobe_open(struct worker_pool *workers, const struct perf_event_attr *attributes, struct uprobe_target target,
                int leader_fd)
{
	struct open_job job = { *attributes, target.tid ? target.tid : gettid(), .fd = -1 };
	char type[16];

	if (!sysfs_read_pmu_file(type, sizeof type, "uprobe", "type"))
		return -1;
	job.attributes.type = (uint32_t)strtoul(type, NULL, 10);
	job.attributes.config2 = target.offset;
	job.file_fd = fcntl(target.file_fd, F_DUPFD_CLOEXEC, 0);
	job.leader_fd = job.file_fd < 0 || leader_fd < 0 ? -1 : fcntl(leader_fd, F_DUPFD_CLOEXEC, 0);
	job.error_number = errno;
	if (job.file_fd >= 0 && (job.leader_fd >= 0 || leader_fd < 0) &&
	    !worker_run(workers,
	                &(struct worker_job){ target.pid, open_patience_ns, run_open, discard_open, &job, sizeof job }))
		return -1;
	int fd = job.fd;

	job.fd = -1;
	discard_open(&job);
	errno = job.error_number;
	return fd;
}

static void *close_all(void *argument)
{
	struct id_list *fds = argument;

	for (size_t i = 0; i < fds->count; i++)
		close(fds->ids[i]);
	id_list_free(fds);
	free(fds);
	return NULL;
}

void uprobe_start_closing(struct uprobe_closer *closer)
{
	closer->has_thread = closer->has_thread && pthread_tryjoin_np(closer->thread, NULL) != 0;
	if (closer->has_thread || closer->queued_fds.count == 0)
		return;
	struct id_list *fds = alloc_copy(&closer->queued_fds, sizeof *fds);

	closer->queued_fds = (struct id_list){ 0 };
	closer->has_thread = pthread_create(&closer->thread, NULL, close_all, fds) == 0;
	if (!closer->has_thread) /* The target must not keep the uprobes. */
		close_all(fds);
}

bool uprobe_is_closing(const struct uprobe_closer *closer)
{
	return closer->has_thread || closer->queued_fds.count;
}

static void drain(struct uprobe_closer *closer, bool waits)
{
	for (; uprobe_is_closing(closer); uprobe_start_closing(closer)) {
		if (closer->has_thread && waits)
			pthread_join(closer->thread, NULL);
		else if (closer->has_thread)
			pthread_detach(closer->thread);
		closer->has_thread = false;
	}
}

void uprobe_finish_closing(struct uprobe_closer *closer)
{
	drain(closer, true);
}

void uprobe_detach_closer(struct uprobe_closer *closer)
{
	drain(closer, false);
}
