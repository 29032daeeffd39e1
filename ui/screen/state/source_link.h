/* The screen's connection to its source: sends it commands, and remembers whether and how the run has ended. */
#pragma once

#include "src/model/source.h"
#include "ui/screen/state/messages.h"

struct source_link {
	struct source *source;
	struct messages *messages; /* Where a command that fails says why. */
	bool is_recorded; /* The run is being written to a file. */
	bool has_ended;
	struct outcome outcome; /* Valid once the run has ended. */
	struct error failure; /* Why the recording cannot be written or read any further; or empty. */
	uint64_t inspected_serial;
};

/* Whether the source has all of these SOURCE_CAN_ bits. */
bool source_link_can(const struct source_link *link, unsigned abilities);
/* Sends a command. Returns false, with a message, if it comes too late because the run has ended. */
bool source_link_send(struct source_link *link, const struct command *command);
/* Has the source report what this thread is doing, with each snapshot. NULL ends those reports. */
void source_link_inspect(struct source_link *link, const struct task *thread);
void source_link_take_update(struct source_link *link, const struct update *update);
