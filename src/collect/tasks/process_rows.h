/* Turns what was measured of a process into its rows, at the end of an interval. */
#pragma once

#include "src/collect/sessions/process.h"

/* Makes the threads' rows and adds them, with the unattributed rest, to the process's sheet. Returns their bytes. */
size_t process_rows_settle(struct process *process, const struct context *watch);
/* Raises a settled total to `number`, which is known to be complete; the difference is unattributed. */
void process_rows_complete_total(struct process *process, const struct context *watch, size_t slot, double number);
/* Brings `process->sheet.row` up to date. Returns the bytes that this took. */
size_t process_rows_publish(struct process *process, const struct context *watch);

/* Lets the threads that have ended linger or go. Call between intervals. */
void process_rows_expire(struct process *process, struct context *watch, uint64_t now_ns);
void process_rows_zero(struct process *process, struct context *watch, uint64_t now_ns);
