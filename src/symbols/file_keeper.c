#include "src/symbols/file_keeper.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/base/vector.h"
#include "src/os/fd_limit.h"
#include "src/symbols/safe_file.h"

enum {
	MAX_FILES = 256, /* Beyond that, the file that was mapped the longest ago is closed. */
	MAX_REQUESTS = 1024,
};

static const uint64_t keeping_ns = 5 * NS_PER_SECOND;

struct kept_file {
	uint64_t device, inode; /* As in the mmap record. */
	uint64_t until_ns;
	int fd;
	struct stat root; /* Zeroed if the process's root is pfmtop's own. */
	char root_path[];
};

struct file_keeper {
	pthread_mutex_t lock; /* Guards all that follows. It is never held across a call that may block. */
	pthread_cond_t has_news;
	struct vector requests; /* Copies of mmap records. */
	struct vector files; /* In the order of `until_ns`. */
	bool has_thread, is_quitting;
	pthread_t thread;
};

struct file_keeper *file_keeper_create(void)
{
	struct file_keeper *keeper = alloc_zeroed(1, sizeof *keeper);

	pthread_mutex_init(&keeper->lock, NULL);
	pthread_cond_init(&keeper->has_news, NULL);
	return keeper;
}

static void free_keeper(struct file_keeper *keeper)
{
	VECTOR_EACH (const struct kept_file, file, &keeper->files)
		close(file->fd);
	vector_free_items(&keeper->files);
	vector_free_items(&keeper->requests);
	pthread_cond_destroy(&keeper->has_news);
	pthread_mutex_destroy(&keeper->lock);
	free(keeper);
}

static struct kept_file *find(const struct file_keeper *keeper, const struct mmap_info *mmap)
{
	VECTOR_EACH (struct kept_file, file, &keeper->files)
		if (file->inode == mmap->inode && file->device == mmap->device)
			return file;
	return NULL;
}

/* The root is noted by its path, since a descriptor of it would keep its file system from being unmounted. */
static struct kept_file *open_file(const struct perf_record *record)
{
	double age = (double)delta_u64(record->time_ns, clock_now()) / NS_PER_SECOND;
	struct mapped_file mapped = { record->mmap, record->text, clock_unix_seconds() - age, record->tid,
		                      safe_file_open_root(record->tid) };
	struct stat status;
	struct kept_file model = { record->mmap.device, record->mmap.inode, .fd = mapped_file_open(&mapped, &status) };
	char root_path[PATH_MAX] = "";
	char link[32];

	snprintf(link, sizeof link, "/proc/self/fd/%d", mapped.root_fd);
	if (mapped.root_fd != HOST_ROOT && fstat(mapped.root_fd, &model.root) == 0 &&
	    readlink(link, root_path, sizeof root_path - 1) < 0)
		*root_path = '\0';
	safe_file_close_root(mapped.root_fd);
	if (model.fd < 0)
		return NULL;
	struct kept_file *file = alloc_zeroed(1, sizeof *file + strlen(root_path) + 1);

	*file = model;
	file->fd = safe_file_release_mount(model.fd);
	strcpy(file->root_path, root_path);
	return file;
}

/* These two are called with the lock, and give it up for a while. */
static void keep_next(struct file_keeper *keeper)
{
	struct perf_record *record = vector_shift(&keeper->requests);
	struct kept_file *file = find(keeper, &record->mmap);

	if (!file) {
		pthread_mutex_unlock(&keeper->lock);
		file = open_file(record);
		pthread_mutex_lock(&keeper->lock);
	}
	if (file) {
		file->until_ns = clock_now() + keeping_ns;
		vector_remove(&keeper->files, file);
		vector_push(&keeper->files, file);
	}
	free(record);
}

static void close_oldest(struct file_keeper *keeper)
{
	struct kept_file *file = vector_shift(&keeper->files);

	pthread_mutex_unlock(&keeper->lock);
	close(file->fd);
	free(file);
	pthread_mutex_lock(&keeper->lock);
}

static void *keep_files(void *argument)
{
	struct file_keeper *keeper = argument;

	pthread_setname_np(pthread_self(), "pfmtop-keep");
	pthread_mutex_lock(&keeper->lock);
	while (!keeper->is_quitting) {
		const struct kept_file *oldest = keeper->files.count ? keeper->files.items[0] : NULL;
		struct timespec deadline = clock_to_timespec(oldest ? oldest->until_ns : 0);

		if (oldest && (keeper->files.count > MAX_FILES || oldest->until_ns <= clock_now()))
			close_oldest(keeper);
		else if (keeper->requests.count)
			keep_next(keeper);
		else if (oldest)
			pthread_cond_clockwait(&keeper->has_news, &keeper->lock, CLOCK_MONOTONIC, &deadline);
		else
			pthread_cond_wait(&keeper->has_news, &keeper->lock);
	}
	pthread_mutex_unlock(&keeper->lock);
	free_keeper(keeper);
	return NULL;
}

void file_keeper_destroy(struct file_keeper *keeper)
{
	struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + 200 * NS_PER_MS);
	pthread_t thread = keeper->thread;

	if (!keeper->has_thread) {
		free_keeper(keeper);
		return;
	}
	pthread_mutex_lock(&keeper->lock);
	keeper->is_quitting = true;
	pthread_cond_signal(&keeper->has_news);
	pthread_mutex_unlock(&keeper->lock);
	if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
		pthread_detach(thread);
}

void file_keeper_add(struct file_keeper *keeper, const struct perf_record *record)
{
	if (!keeper || record->kind != RECORD_MMAP || !record->mmap.executable || !record->mmap.inode ||
	    record->tid <= 0)
		return;
	if (!keeper->has_thread)
		keeper->has_thread = pthread_create(&keeper->thread, NULL, keep_files, keeper) == 0;
	pthread_mutex_lock(&keeper->lock);
	const struct kept_file *known = find(keeper, &record->mmap);
	/* Nearly every process maps the C library, which is not worth waking the thread each time. */
	bool is_wanted = keeper->has_thread && keeper->requests.count < MAX_REQUESTS &&
	                 (!known || known->until_ns < clock_now() + keeping_ns - NS_PER_SECOND);

	if (is_wanted)
		vector_push(&keeper->requests, alloc_copy(record, sizeof *record + strlen(record->text) + 1));
	pthread_mutex_unlock(&keeper->lock);
	if (is_wanted)
		pthread_cond_signal(&keeper->has_news);
}

static int open_root(const char *path, const struct stat *wanted)
{
	int fd = fd_limit_admit(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && status.st_dev == wanted->st_dev && status.st_ino == wanted->st_ino &&
	    strcmp(path, "/") != 0)
		return fd;
	if (fd >= 0)
		close(fd);
	return HOST_ROOT;
}

int file_keeper_open(struct file_keeper *keeper, const struct mapped_file *file, struct stat *status,
                     struct kept_root *root)
{
	*root = (struct kept_root){ false, HOST_ROOT };
	if (!keeper)
		return -1;
	pthread_mutex_lock(&keeper->lock);
	const struct kept_file *found = find(keeper, &file->mmap);
	struct kept_file *kept = found ? alloc_copy(found, sizeof *found + strlen(found->root_path) + 1) : NULL;
	int fd = kept ? fcntl(kept->fd, F_DUPFD_CLOEXEC, 0) : -1;

	pthread_mutex_unlock(&keeper->lock);
	fd = fd_limit_admit(fd);
	if (fd >= 0 && (fstat(fd, status) < 0 || !mapped_file_is_unchanged(file, status))) {
		close(fd);
		fd = -1;
	}
	if (fd >= 0 && kept && kept->root.st_ino)
		*root = (struct kept_root){ true, open_root(kept->root_path, &kept->root) };
	free(kept);
	return fd;
}
