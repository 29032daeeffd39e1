#include "events/parse/errata.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/os/cpu_model.h"

static const uint64_t event_and_umask = 0xffff;
static const uint64_t counter_mask = 0xff000000;
static const uint64_t invert = 0x800000;

#define GOLDEN_COVE " spr emr gnr adl_glc "
#define HASWELL " hsw hsw_ep bdw bdw_ep "
#define SKYLAKE " skl skx clx "

/*
 * Where libpfm4 4.13, or a later snapshot, counts something else than Intel's event lists say. perf is built from those
 * lists, and `make check-names` compares every name that it has.
 */
static const struct erratum {
	const char *tables; /* The names of libpfm4's tables, each between spaces. */
	const char *name; /* After libpfm4 has expanded an alias. */
	uint32_t wrong, right;
	uint32_t right_config1; /* 0 leaves it alone. */
	bool has_stray_config1;
} errata[] = {
	{ " icl icx spr emr gnr ", "TOPDOWN:BACKEND_BOUND_SLOTS", 0x200, .right = 0x2a4 },
	{ " icl icx spr emr gnr ", "TOPDOWN:BR_MISPREDICT_SLOTS", 0x800, .right = 0x8a4 },
	{ " spr gnr ", "TOPDOWN:BAD_SPEC_SLOTS", 0x400, .right = 0x4a4 },
	{ " spr emr gnr ", "TOPDOWN:MEMORY_BOUND_SLOTS", 0x1000, .right = 0x10a4 },
	{ " icl icx ", "MEM_LOAD_MISC_RETIRED:UC", 0x4c4, .right = 0x4d4 },
	{ " spr emr gnr ", "CPU_CLK_UNHALTED:THREAD", 0x200, .right = 0x3c },
	{ GOLDEN_COVE, "INST_RETIRED:ANY", 0x1c0, .right = 0xc0 },
	{ GOLDEN_COVE, "MEM_TRANS_RETIRED:STORE_SAMPLE", 0x3cd, .right = 0x2cd },
	{ GOLDEN_COVE, "UOPS_RETIRED:MS", 0x8c2, 0x4c2, .right_config1 = 8 },
	{ GOLDEN_COVE, "INT_MISC:UNKNOWN_BRANCH_CYCLES", 0x7ad, 0x40ad, .right_config1 = 7 },
	{ GOLDEN_COVE, "ARITH:IDIV_ACTIVE", 0x8b0, .right = 0x10008b0 },
	{ GOLDEN_COVE, "ARITH:INT_DIVIDER_ACTIVE", 0x8b0, .right = 0x10008b0 },
	{ " spr emr ", "EXE:AMX_BUSY", 0x2b7, .right = 0x2b7, .has_stray_config1 = true },
	{ " gnr ", "EXE:AMX_BUSY", 0x1b7, .right = 0x2b7, .has_stray_config1 = true },
	{ " gnr ", "FRONTEND_RETIRED:MISP_ANT", 0x3c6, .right = 0x2c6 },
	{ " adl_glc ", "CPU_CLK_UNHALTED:THREAD", 0x23c, .right = 0x3c },
	{ " adl_glc ", "CPU_CLK_UNHALTED:REF_TSC", 0x33c, .right = 0x300 },
	{ " adl_glc ", "CPU_CLK_UNHALTED:DISTRIBUTED", 0x23c, .right = 0x2ec },
	{ " adl_glc ", "CPU_CLK_UNHALTED:C01", 0x103c, .right = 0x10ec },
	{ " adl_glc ", "CPU_CLK_UNHALTED:C02", 0x203c, .right = 0x20ec },
	{ " adl_glc ", "CPU_CLK_UNHALTED:C0_WAIT", 0x703c, .right = 0x70ec },
	{ " adl_glc ", "CPU_CLK_UNHALTED:PAUSE", 0x403c, .right = 0x40ec },
	{ " adl_glc ", "CPU_CLK_UNHALTED:PAUSE_INST", 0x403c, .right = 0x40ec },
	{ " adl_glc ", "INST_RETIRED:PREC_DIST", 0x1c0, .right = 0x100 },
	{ " adl_glc ", "MEM_TRANS_RETIRED:LOAD_LATENCY_GT_512", 0x1cd, 0x1cd, .right_config1 = 512 },
	{ SKYLAKE, "UOPS_RETIRED:ALL", 0x18001c2, .right = 0x18002c2 }, /* STALL_CYCLES */
	{ SKYLAKE, "UOPS_RETIRED:ALL", 0xa8001c2, .right = 0x108002c2 }, /* TOTAL_CYCLES */
	{ HASWELL, "L2_RQSTS:DEMAND_DATA_RD_HIT", 0x4124, .right = 0xc124 },
	{ HASWELL, "L2_RQSTS:DEMAND_RFO_HIT", 0x4224, .right = 0xc224 },
	{ HASWELL, "L2_RQSTS:CODE_RD_HIT", 0x4424, .right = 0xc424 },
	{ HASWELL, "L2_RQSTS:PF_MISS", 0x3824, .right = 0x3024 },
	{ HASWELL, "L2_RQSTS:PF_HIT", 0xd824, .right = 0xd024 },
	{ " ivb ivb_ep ", "MOVE_ELIMINATION:INT_NOT_ELIMINATED", 0x158, .right = 0x458 },
	{ " ivb ivb_ep ", "MOVE_ELIMINATION:INT_ELIMINATED", 0x458, .right = 0x158 },
	{ " ivb_ep ", "MEM_LOAD_UOPS_LLC_MISS_RETIRED:LOCAL_DRAM", 0x1d3, .right = 0x3d3 },
	{ " glm ", "CPU_CLK_UNHALTED:CORE", 0x200, .right = 0x3c },
	{ " glm ", "CPU_CLK_UNHALTED:CORE_P", 0, .right = 0x3c },
	{ " glm ", "CPU_CLK_UNHALTED:REF", 0x100, .right = 0x13c },
};

static bool applies(const struct erratum *erratum, const char *full_name, uint64_t config)
{
	const char *colons = strstr(full_name, "::");
	const char *rest = colons ? text_after(colons + strlen("::"), erratum->name) : NULL;
	uint64_t fields = event_and_umask | (erratum->wrong & counter_mask ? counter_mask | invert : 0);
	char table[64];

	if (!rest || (*rest && *rest != ':') || ((config ^ erratum->wrong) & fields))
		return false;
	snprintf(table, sizeof table, " %.*s ", (int)(colons - full_name), full_name);
	return strstr(erratum->tables, table);
}

void errata_correct_libpfm(const char *full_name, uint64_t *config, uint64_t *config1)
{
	for (const struct erratum *erratum = errata; erratum < errata + COUNT_OF(errata); erratum++) {
		if (!applies(erratum, full_name, *config))
			continue;
		bool has_own_counter_mask = (*config ^ erratum->wrong) & counter_mask;
		uint64_t fields = event_and_umask | (has_own_counter_mask ? 0 : counter_mask);

		*config = (*config & ~fields) | (erratum->right & fields);
		if (erratum->right_config1 || erratum->has_stray_config1)
			*config1 = erratum->right_config1;
		return;
	}
}

/* Intel has added a counter mask to this event since perf 6.1. */
void errata_correct_perf(const char *name, struct event_code *code)
{
	if (strcmp(name, "arith.idiv_active") == 0 && code->config == 0x8b0)
		code->config = 0x10008b0;
}

static bool is_zen2_or_later(struct cpu_model processor)
{
	bool is_first_zen = processor.model < 0x30 || (processor.model >= 0x50 && processor.model < 0x60);

	return processor.vendor == VENDOR_AMD &&
	       (processor.family > 0x17 || (processor.family == 0x17 && !is_first_zen));
}

static bool means(const char *name, struct event_code code, const char *generic_name, uint64_t generic_config)
{
	return code.type == PERF_TYPE_HARDWARE ? code.config == generic_config
	                                       : code.type == PERF_TYPE_RAW && strcasestr(name, generic_name);
}

/* Before Linux 6.8, the kernel maps both stall events to the first Zen's event 0x87, which later Zens lack. */
bool errata_correct_kernel(const char *name, struct encoding *encoding, struct error *err)
{
	struct event_code *code = &encoding->code;
	bool is_front = means(name, *code, "stalled-cycles-frontend", PERF_COUNT_HW_STALLED_CYCLES_FRONTEND);
	bool is_back = means(name, *code, "stalled-cycles-backend", PERF_COUNT_HW_STALLED_CYCLES_BACKEND);
	char definition[64];

	if ((!is_front && !is_back) || !is_zen2_or_later(cpu_model_identify()) ||
	    !sysfs_read_pmu_file(definition, sizeof definition, "cpu", "events/stalled-cycles-frontend") ||
	    !text_after(definition, "event=0x87"))
		return true;
	if (is_back)
		return error_set(err,
		                 "this CPU has no such counter, though the kernel offers one; choose another event");
	code->type = PERF_TYPE_RAW;
	code->config = 0xa9;
	return true;
}
