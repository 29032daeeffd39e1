/* Reads and parses files in /proc. Paths are printf formats relative to /proc. Failures leave errno set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/base/vector.h"

/* The fields of a stat file, as proc(5) numbers them. */
enum {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_CHILDREN_MINOR_FAULTS = 11,
	STAT_MAJOR_FAULTS = 12,
	STAT_CHILDREN_MAJOR_FAULTS = 13,
	STAT_USER_TIME = 14,
	STAT_KERNEL_TIME = 15,
	STAT_CHILDREN_USER_TIME = 16,
	STAT_CHILDREN_KERNEL_TIME = 17,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_RESIDENT_PAGES = 24,
	STAT_PROCESSOR = 39,
	STAT_IO_WAIT = 42,
};

/* Reads the start of a file as a string. */
bool procfs_read(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* The first opens a file, and returns its descriptor or -1. The second reads the start of such a file anew. */
int procfs_open(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool procfs_reread(int fd, char *text, size_t size);
bool procfs_read_link(char *text, size_t size, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The value on the line "KEY: value" or "KEY   : value", running to the end of `text`; or NULL. */
const char *procfs_field(const char *text, const char *key);
/* Parses the number on the line "KEY: value". */
bool procfs_number(const char *text, const char *key, uint64_t *number);

/* All of a file that may be long, for the caller to free; NULL if it cannot be read. It is cut after `limit` bytes. */
char *procfs_read_whole(size_t limit, const char *format, ...) __attribute__((format(printf, 2, 3)));
/*
 * All of a process's maps file, for the caller to free; or NULL. It is read through thread `tid`, because the process's
 * own file is empty once the main thread has exited.
 */
char *procfs_read_maps(pid_t pid, pid_t tid);
/* The number in /proc/sys/kernel/NAME, or `otherwise`. */
int procfs_setting(const char *name, int otherwise);
/* Parses a stat file's fields after the state, by their numbers in proc(5). Returns the name's end, or NULL. */
char *procfs_parse_stat(char *text, uint64_t *fields, size_t count);

/* These add ids to the list, and sort it. */
bool procfs_list_processes(struct id_list *list);
bool procfs_list_threads(pid_t pid, struct id_list *list);
/* The children of all the process's threads. A kernel without CONFIG_PROC_CHILDREN lists none. */
bool procfs_list_children(pid_t pid, struct id_list *list);

/* Counts a process's threads without listing them; 0 if it has gone. */
unsigned procfs_count_threads(pid_t pid);

/* The id that was last given to a task in our PID namespace, or 0 if that is not known. */
pid_t procfs_last_id(void);

/* The threads of the machine that run or wait for a CPU, our own included. */
unsigned procfs_count_runnable(void);
/* A task's process and that process's parent. */
bool procfs_lineage(pid_t tid, pid_t *pid, pid_t *parent);
/* How many PID namespaces below ours a task is. */
size_t procfs_namespace_depth(pid_t tid);
/* A task's id in the PID namespace that is `depth` below ours; 0 if it has none there. */
pid_t procfs_inner_id(pid_t tid, size_t depth);
/* The name of any task: /proc has a folder for each thread, though it lists only processes. */
bool procfs_read_name(pid_t tid, char *name, size_t size);
/* The effective user of a process. */
bool procfs_owner(pid_t pid, uid_t *uid);
/*
 * Whether the kernel has given a non-root process's /proc files to root, as it does once the process has changed its
 * privileges or has no memory any more.
 */
bool procfs_is_guarded(pid_t pid);

/* Whether /proc is mounted and numbers tasks as our system calls do. */
bool procfs_is_ours(void);
/* Whether we are in the first PID namespace, where every task has an id. */
bool procfs_sees_whole_machine(void);
/* Whether /proc's mount options hide other users' processes from us. */
bool procfs_hides_tasks(void);
