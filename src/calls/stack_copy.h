/*
 * Copies of a probed thread's registers and stack, on their way from the stack events to the analyser thread. The
 * collector thread makes them. A copy does not change, and any thread may hold a reference.
 */
#pragma once

#include "src/base/vector.h"
#include "src/calls/probed_code.h"

/* The memory that one request's copies take. It lasts until it is closed and they have all been released. */
struct copy_account;

struct stack_copy {
	atomic_uint references;
	struct copy_account *account;
	struct perf_record *record; /* A sample. */
};

struct copy_account *stack_copy_open_account(void);
/* Accepts NULL. */
void stack_copy_close_account(struct copy_account *account);
/* Whether the copies take so much memory that they should be unwound and released soon. */
bool stack_copy_is_crowded(const struct copy_account *account);

/* Takes over the record. The copy has one reference; it is NULL if the account is at its limit. */
struct stack_copy *stack_copy_create(struct copy_account *account, struct perf_record *record);
/* These two accept NULL. */
struct stack_copy *stack_copy_retain(struct stack_copy *copy);
void stack_copy_release(struct stack_copy *copy);

/* The records of stack events that wait for the hits which came before them. Zeroed means empty. */
struct copy_queue {
	struct vector records;
	size_t next;
};

/*
 * Takes over the records, and scrubs them with probed_code_scrub(). With `keeps_arguments`, those of entries stay as
 * they are. `code` is NULL if calls get no details, and no record is kept then.
 */
void stack_copy_enqueue(struct copy_queue *queue, struct vector *records, const struct probed_code *code,
                        bool keeps_arguments);
/* Removes the earliest record, for the caller to free; NULL if there is none up to that time. */
struct perf_record *stack_copy_dequeue(struct copy_queue *queue, uint64_t until_ns);
void stack_copy_clear_queue(struct copy_queue *queue);
