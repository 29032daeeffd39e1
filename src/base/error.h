/* An error as a value, on its way up to the caller that prints it. Its message is the cause, "; " and the remedy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct error {
	char message[768];
	int status; /* The exit status that the error calls for. */
	size_t column; /* Where a parser found it in its input, from 1; or 0. */
};

enum {
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_CANNOT_EXECUTE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

/* These set the message and return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool error_set_status(struct error *err, int status, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* A usage error: a name, a formula or a setting that would be wrong on any machine. */
#define error_usage(err, ...) error_set_status(err, STATUS_USAGE, __VA_ARGS__)
/* Puts the formatted text and ": " before the message. The error keeps its status and column. */
bool error_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
