/* Writes and reads an interval's row in the table `machine`, which format 1 lacks. */
#pragma once

#include "src/model/machine.h"
#include "src/store/database.h"

void stored_machine_write(struct database *database, uint64_t interval, const struct machine *machine);
/* Fills in the figures that the table `intervals` does not have. In format 1 they stay as they are. */
bool stored_machine_read(struct database *database, uint64_t interval, struct machine *machine);
