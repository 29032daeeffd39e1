/*
 * Runs another program for what it prints. The program gets no terminal, leaves no mount in /sys, and dies with pfmtop.
 * Main thread only.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "src/base/error.h"

struct subprocess_stream {
	int fd; /* -1 after the end. */
	char *text; /* What has been printed so far. */
	size_t length;
};

/* Zeroed means that no program has been started. */
struct subprocess {
	pid_t pid; /* 0 once it has ended. */
	struct subprocess_stream output, errors;
	bool has_failed; /* It has ended by a signal, or with a status other than 0. */
	uint64_t waited_ns; /* The time spent in subprocess_wait(). */
};

/* The first program of this name in an absolute folder of PATH, for the caller to free; or NULL. */
char *subprocess_find(const char *name);
/* False if pfmtop runs as root, and another user could have replaced the program. */
bool subprocess_is_trusted(const char *path);

/* `arguments[0]` is the program's path. Free the process even after a failure. */
bool subprocess_start(struct subprocess *process, const char *const *arguments, const char *const *environment,
                      struct error *err);
/* Collects what the program prints, for at most this long. True once it has ended. One that prints 64 MiB is killed. */
bool subprocess_wait(struct subprocess *process, uint64_t timeout_ns);
/* Kills the program and its children, if it still runs. */
void subprocess_free(struct subprocess *process);
