/* The sentences of the findings about using a CPU, and about not getting one. */
#pragma once

#include "ui/table/findings/telling.h"

void cpu_text_throttled(struct telling *telling);
void cpu_text_steal(struct telling *telling);
void cpu_text_contention(struct telling *telling);
void cpu_text_bound(struct telling *telling);
