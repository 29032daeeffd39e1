/* Works out for each kind of finding whether it was found, is ruled out, came near, or could not be checked. */
#pragma once

#include "ui/table/findings/finding_text.h"

void finding_checks_make(struct verdict *verdict, const struct finding_origin *origin);
