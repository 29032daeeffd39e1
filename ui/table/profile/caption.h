/* The words of a profile's row, the same on the screen and in print. */
#pragma once

#include "ui/table/profile/hotspots.h"

struct caption {
	char self[NUMBER_SIZE], total[NUMBER_SIZE], amount[NUMBER_SIZE];
	char name[NAME_SIZE + 32];
	char place[NAME_SIZE +
	           32]; /* Its module; a line's function; a thread's process; the code that touched a datum. */
};

void caption_titles(const struct profile *profile, enum profile_grouping by, struct caption *caption);
/* `touches` is needed for data only. A recent share has no amount. */
void caption_row(const struct profile *profile, const struct profile_query *query, const struct hotspots *list,
                 const struct hotspots *touches, const struct hotspot *row, struct caption *caption);
/* Empty if there is no sample. */
void caption_share(const struct profile_query *query, const struct weights *part, const struct weights *whole,
                   char text[NUMBER_SIZE]);
