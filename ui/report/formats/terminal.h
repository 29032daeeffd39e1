/* Text that is fitted to a terminal. No option names this format: printer_fit() puts it in the place of plain text. */
#pragma once

#include "ui/report/format.h"

extern const struct format terminal_format;
