/* `pfmtop events`, when it prints. */
#pragma once

#include "ui/cli/setup.h"

bool inventory_print(const struct options *options, struct setup *setup, struct error *err);
