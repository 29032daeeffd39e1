/* The report of findings: one verdict on the whole run, at its end. */
#pragma once

#include "src/model/source.h"
#include "ui/table/findings/finding_text.h"

/* The evidence of a run so far. Zeroed means empty. */
struct run_evidence {
	struct history history;
	struct evidence evidence;
	double first_time; /* Of a recording. */
	struct error unsampled;
	struct vector kept_notices; /* Owned: those that matter only to some findings. */
};

/* Takes each update of the source. */
void finding_report_add(struct run_evidence *state, const struct update *update, const struct source *source);
/* Makes the verdict with its texts, which borrows from the evidence. False if nothing was measured. */
bool finding_report_judge(struct run_evidence *state, struct finding_origin origin, struct verdict *verdict);
void finding_report_free(struct run_evidence *state);
