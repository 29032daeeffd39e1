#include "src/symbols/dwarf/dso_dwarf.h"

#include <inttypes.h>
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/symbols/dwarf/supplementary_forms.h"

static bool find_sections(struct dso_dwarf *dwarf, const struct dwarf_origin *origin, struct build_id *missing)
{
	const unsigned wanted = SECTIONS_OF_LINES | SECTIONS_OF_LOCATIONS;

	if (debuginfo_needs_shared(origin->file) &&
	    !debuginfo_open_shared(origin->file, origin->where, &dwarf->shared_file, missing))
		return error_set(origin->remark, "its debug information needs a shared (dwz) file that is missing, so "
		                                 "it has no lines; install all of its debug package");
	dwarf->has_standard_link = elf_file_section(origin->file, ".debug_sup");
	debuginfo_open_package(origin->file, origin->where, &dwarf->package_file);
	debug_sections_list(&dwarf->own, origin->file, wanted, false);
	debug_sections_list(&dwarf->shared, &dwarf->shared_file, SECTIONS_OF_LINES, false);
	debug_sections_list(&dwarf->package, &dwarf->package_file, wanted, true);
	dwarf->total_bytes = dwarf->own.total_bytes + dwarf->shared.total_bytes + dwarf->package.total_bytes;
	return dwarf->total_bytes <= *origin->budget ||
	       error_set(origin->remark,
	                 "its debug information takes %" PRIu64 "M and only %" PRIu64
	                 "M are left for that, so it has no lines; build it with -g1",
	                 dwarf->total_bytes >> 20, *origin->budget >> 20);
}

struct dso_dwarf *dso_dwarf_find(const struct dwarf_origin *origin, struct build_id *missing)
{
	struct dso_dwarf *dwarf = alloc_zeroed(1, sizeof *dwarf);

	if (!find_sections(dwarf, origin, missing)) {
		dso_dwarf_free(dwarf);
		return NULL;
	}
	*origin->budget -= dwarf->total_bytes;
	dwarf->split_units = (struct split_units){ origin->where, &dwarf->own, &dwarf->package, origin->budget,
		                                   .remark = origin->remark };
	return dwarf;
}

void dso_dwarf_read(struct background_job *reading)
{
	struct dso_dwarf *dwarf = (struct dso_dwarf *)reading;
	struct section_bytes *own = dwarf->own.sections;

	if (debug_sections_read(&dwarf->own, SECTIONS_OF_LINES, &reading->is_cancelled, &dwarf->failure))
		debug_sections_read(&dwarf->shared, SECTIONS_OF_LINES, &reading->is_cancelled, &dwarf->failure);
	if (!*dwarf->failure.message && dwarf->has_standard_link &&
	    !supplementary_forms_replace(own[SECTION_INFO], &own[SECTION_ABBREV]))
		debug_sections_refuse_damage(&dwarf->failure);
	/* Without its package the dso still has lines, and its .dwo files may be there. */
	if (!debug_sections_read(&dwarf->package, ~0U, &reading->is_cancelled, &(struct error){ 0 }))
		debug_sections_free(&dwarf->package);
}

Dwarf *dso_dwarf_open(struct dso_dwarf *dwarf)
{
	struct section_bytes *shared = dwarf->shared.sections;
	struct error *remark = dwarf->split_units.remark;

	background_job_end(&dwarf->reading);
	if (*dwarf->failure.message) {
		*remark = dwarf->failure;
		return NULL;
	}
	/* dwz may have found only strings to share. libdw refuses such a file, unless it seems to have lines too. */
	if (!shared[SECTION_LINE].bytes)
		shared[SECTION_LINE] = (struct section_bytes){ alloc_zeroed(1, 1), 1 };
	if ((dwarf->shared_file.elf && !dwarf_image_open(&dwarf->shared_image, &dwarf->shared.header, shared)) ||
	    !dwarf_image_open(&dwarf->own_image, &dwarf->own.header, dwarf->own.sections)) {
		debug_sections_refuse_damage(remark);
		return NULL;
	}
	if (dwarf->shared_image.dwarf)
		dwarf_setalt(dwarf->own_image.dwarf, dwarf->shared_image.dwarf);
	return dwarf->own_image.dwarf;
}

void dso_dwarf_read_locations(struct dso_dwarf *dwarf)
{
	debug_sections_read(&dwarf->own, SECTIONS_OF_LOCATIONS, NULL, &(struct error){ 0 });
}

void dso_dwarf_free(struct dso_dwarf *dwarf)
{
	if (!dwarf)
		return;
	background_job_end(&dwarf->reading);
	split_units_free(&dwarf->split_units);
	dwarf_image_close(&dwarf->own_image);
	dwarf_image_close(&dwarf->shared_image);
	debug_sections_free(&dwarf->own);
	debug_sections_free(&dwarf->shared);
	debug_sections_free(&dwarf->package);
	elf_file_close(&dwarf->shared_file);
	elf_file_close(&dwarf->package_file);
	free(dwarf);
}
