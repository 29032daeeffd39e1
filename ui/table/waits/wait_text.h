/* Puts waits and their culprits into words, for the screen and for text reports. */
#pragma once

#include "ui/table/waits/wait_list.h"

enum {
	WAIT_TEXT_SIZE = 1024
};

/* These add to a text of WAIT_TEXT_SIZE. */
/* Such as "poster x3" or "flusher". */
void wait_text_threads(char *text, const struct wait_row *row);
/* Such as "exporter (4213)". */
void wait_text_culprit(char *text, const struct culprit *culprit);
/* Such as "export_ledger (ledger.c:88)". */
void wait_text_frame(char *text, const struct wait_frame *frame);
/* What a thread does, such as "sleeps in export_ledger (ledger.c:88)" or "waits for the lock ledger_lock". */
void wait_text_activity(char *text, const struct wait *wait, const char *object);

/* These add lines or phrases to a vector, for the caller to free. */
/* The row in full: a sentence for the wait, and one for each culprit of its chain. */
void wait_text_tell(const struct wait_row *row, struct vector *sentences);
/* A line for each frame, from the innermost out. A mark stands before the user's own function. */
void wait_text_stack(const struct wait_stack *stack, struct vector *lines);
/* What the list covers and leaves out. */
void wait_text_summarise(const struct wait_list *list, struct vector *phrases);
