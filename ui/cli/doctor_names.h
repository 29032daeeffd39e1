/* The checks of pfmtop doctor that say which CPU this is, and where the names of its events come from. */
#pragma once

#include "events/parse/vendor/vendor_names.h"

/* As in struct doctor_check, `result` holds the details on success, and the cause and the remedy on failure. */
bool doctor_names_check_cpu(struct error *result);
bool doctor_names_check_libpfm(struct error *result);
/* Call it after doctor_names_check_libpfm(), which starts libpfm4. */
bool doctor_names_check_source(struct vendor_names *names, enum vendor_source source, struct error *result);
