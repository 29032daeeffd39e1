/*
 * All DWARF of one dso but its unwind rules: that of the binary or of its debug file, of the supplementary file that
 * dwz has made, and of the package of split units. It is set up in three steps, of which the slow second one may run
 * in the background.
 */
#pragma once

#include "src/symbols/background_job.h"
#include "src/symbols/dwarf/split_units.h"

struct dso_dwarf {
	struct background_job reading;
	struct error failure; /* Why the reading has failed; or empty. */
	struct elf_file shared_file, package_file; /* Each is closed if there is none. */
	struct debug_sections own, shared, package;
	bool has_standard_link; /* It names its supplementary file in .debug_sup, as DWARF 5 does. */
	uint64_t total_bytes;
	struct dwarf_image own_image, shared_image;
	struct split_units split_units;
};

/* What a dso lends to its DWARF, for as long as that exists. */
struct dwarf_origin {
	const struct elf_file *file; /* The binary, or its debug file. */
	struct dso_path where;
	uint64_t *budget; /* The memory that is left for the DWARF of all dsos. */
	struct error *remark;
};

/*
 * Finds the files and the sections, and takes their size off the budget. On failure it returns NULL and sets the
 * remark, and `missing` too if the supplementary file is what is lacking.
 */
struct dso_dwarf *dso_dwarf_find(const struct dwarf_origin *origin, struct build_id *missing);
/* Reads the sections. It has the form of a background job, whose data is the `struct dso_dwarf`. */
void dso_dwarf_read(struct background_job *reading);
/* Hands the sections to libdw. On failure it returns NULL and sets the remark. */
Dwarf *dso_dwarf_open(struct dso_dwarf *dwarf);
/* Reads where variables are, which only the arguments of calls need. */
void dso_dwarf_read_locations(struct dso_dwarf *dwarf);
/* `dwarf` may be NULL. */
void dso_dwarf_free(struct dso_dwarf *dwarf);
