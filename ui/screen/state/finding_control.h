/* Keeps the verdict on the seconds up to the shown time, and starts and ends the close look that it is best made of. */
#pragma once

#include "ui/screen/state/sampling_control.h"
#include "ui/screen/state/wait_control.h"
#include "ui/table/findings/finding_text.h"

/* Set the first three members, and zero the rest. */
struct finding_control {
	struct wait_control *waits;
	struct sampling_control *sampling;
	struct finding_origin origin;

	struct evidence evidence;
	struct verdict verdict;
	uint64_t sampled_ns; /* The end of the newest profile when the verdict was made. */
	/* The requests that the close look has made; or 0. */
	unsigned wait_request_id, sampling_id;
	uint64_t look_begin_ns; /* When the close look began; 0 without one. */
	/* The last finding that was the worst, while the header has it; or zeros. */
	uint64_t header_key;
	double header_score;
};

void finding_control_free(struct finding_control *control);

/*
 * Brings the verdict up to date. It is a brief one, without texts and for next to no CPU time, unless it is wanted in
 * full.
 */
void finding_control_update(struct finding_control *control, bool in_full);
/* The finding for the header; NULL if there is none, or too little time has been measured. */
const struct finding *finding_control_worst(const struct finding_control *control);
/* For how long the close look has gone on, while that is less than a verdict's span; otherwise negative. */
double finding_control_young_look_ns(const struct finding_control *control);
/* Whether anything that the close look has begun still goes on. */
bool finding_control_is_looking(const struct finding_control *control);
/* Whether the profile that is being taken is the close look's, and none that the user has asked for. */
bool finding_control_takes_samples(const struct finding_control *control);

/*
 * In the present of a live run: reads the whole target's waits closely, and samples it unless a profile is under way.
 */
void finding_control_look(struct finding_control *control);
/* Takes the requests that the run has begun with for a close look. */
void finding_control_adopt(struct finding_control *control);
/* Ends what the close look has begun, as far as nothing else has replaced it. */
void finding_control_end_look(struct finding_control *control);
