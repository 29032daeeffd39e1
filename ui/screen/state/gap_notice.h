/* Tells the user when a move in time has passed over, or aimed at, a time in which nothing was measured. */
#pragma once

#include "src/model/history.h"
#include "ui/screen/state/messages.h"

/* A move in time that is under way. */
struct time_move {
	bool is_pending;
	double from_time; /* The end of the interval that was shown when the move began. */
	uint64_t from_ns;
	double aim; /* The time that was asked for; or 0. */
	bool must_go_back; /* If the aim leads to no earlier interval, a step back follows. */
};

/* Adds to the present message. `arrival` is the interval at which the move has ended. */
void gap_notice_give(struct messages *messages, const struct history *history, const struct time_move *move,
                     const struct snapshot *arrival);
