/* A failure on its way up to the caller that prints it: the cause, then "; " and the remedy. */
#pragma once

#include <stdbool.h>

struct error {
	char message[512];
	int status; /* The exit status that it calls for. */
};

enum {
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool error_set_status(struct error *err, int status, const char *format, ...) __attribute__((format(printf, 3, 4)));
