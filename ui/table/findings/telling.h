/* The phrases that the sentences of all kinds of finding are made of. */
#pragma once

#include "ui/table/findings/finding_text.h"
#include "ui/table/waits/wait_text.h"

_Static_assert((int)FINDING_TEXT_SIZE == (int)WAIT_TEXT_SIZE, "wait_text adds to the same texts");

/* A finding while it is being told. Its first sentence becomes the summary. */
struct telling {
	struct finding *finding;
	const struct evidence *evidence;
	const struct finding_origin *origin;
	bool is_plural;
	char text[FINDING_TEXT_SIZE];
};

/* A number in a buffer of its own, so that several can be arguments of one call. */
struct number_text {
	char text[NUMBER_SIZE];
};

struct number_text telling_spell(double number, enum unit unit);
/* Such as "~71%", or "much" if the finding is rough. It goes before "of the time". */
struct number_text telling_percent(const struct finding *finding);
/* The ending of a verb whose subject is the finding's. */
const char *telling_verb_s(const struct telling *telling);
/* False for a function that is known only by its address, or only as some code of its module. */
bool telling_is_named(const struct wait_frame *frame);

/* These add to the sentence. */
__attribute__((format(printf, 2, 3))) void telling_say(struct telling *telling, const char *format, ...);
void telling_subject(struct telling *telling);
/* Says nothing if `frame` is NULL. A function without a name is told by its module. */
void telling_frame(struct telling *telling, const char *before, const struct wait_frame *frame);
void telling_culprit(struct telling *telling, const struct culprit *culprit);
/* Leaves out callers without names, and the frames of a runtime between the user's own. */
void telling_callers(struct telling *telling, const struct wait *wait);
void telling_end_sentence(struct telling *telling);

/* These make whole sentences. */
/* The summary of a wait, such as "flusher (7) waits for the disk 71% of the time, in flush_log". */
void telling_wait(struct telling *telling, const char *what);
void telling_unsampled(struct telling *telling);
/* How to get names for the frame's module, if the frame has none and a profile knows why. */
void telling_unnamed(struct telling *telling, const struct wait_frame *frame);
