/* The command that shows more of a finding. Any word that comes from outside is quoted for the shell. */
#pragma once

#include "ui/table/findings/finding_text.h"

/* For the caller to free. */
char *next_command_for(const struct finding *finding, const struct evidence *evidence,
                       const struct finding_origin *origin);
