#include "events/parse/papi.h"

#include <stdio.h>
#include <strings.h>

#include "src/os/cpu_model.h"

const struct papi_preset papi_presets[] = {
	{ "PAPI_TOT_CYC", "total cycles", .event = "cycles" },
	{ "PAPI_TOT_INS", "instructions completed", .event = "instructions" },
	{ "PAPI_REF_CYC", "cycles of the reference clock", .event = "ref-cycles" },
	{ "PAPI_BR_INS", "branches", .event = "branches" },
	{ "PAPI_BR_MSP", "mispredicted branches", .event = "branch-misses" },
	{ "PAPI_BR_PRC", "correctly predicted branches", .formula = "branches - branch-misses" },
	{ "PAPI_STL_ICY", "cycles that issue no instruction", .event = "stalled-cycles-frontend" },
	{ "PAPI_RES_STL", "cycles stalled on a resource", .event = "stalled-cycles-backend" },
	{ "PAPI_L1_DCM", "L1 misses for data", .event = "L1-dcache-load-misses" },
	{ "PAPI_L1_DCA", "L1 accesses for data", .event = "L1-dcache-loads" },
	{ "PAPI_L1_DCH", "L1 hits for data", .formula = "L1-dcache-loads - L1-dcache-load-misses" },
	{ "PAPI_L1_DCR", "L1 reads for data", .event = "L1-dcache-loads" },
	{ "PAPI_L1_DCW", "L1 writes for data", .event = "L1-dcache-stores" },
	{ "PAPI_L1_ICM", "L1 misses for instructions", .event = "L1-icache-load-misses" },
	{ "PAPI_L1_ICA", "L1 accesses for instructions", .event = "L1-icache-loads" },
	{ "PAPI_L1_ICH", "L1 hits for instructions", .formula = "L1-icache-loads - L1-icache-load-misses" },
	{ "PAPI_L1_ICR", "L1 reads for instructions", .event = "L1-icache-loads" },
	{ "PAPI_L1_ICW", .meaning = "L1 writes for instructions" },
	{ "PAPI_L1_TCM", "L1 misses", .formula = "L1-dcache-load-misses + L1-icache-load-misses" },
	{ "PAPI_L1_TCA", "L1 accesses", .formula = "L1-dcache-loads + L1-icache-loads" },
	{ "PAPI_L1_TCH", .meaning = "L1 hits" },
	{ "PAPI_L1_TCR", "L1 reads", .formula = "L1-dcache-loads + L1-icache-loads" },
	{ "PAPI_L1_TCW", "L1 writes", .event = "L1-dcache-stores" },
	{ "PAPI_L1_LDM", "L1 misses on loads", .event = "L1-dcache-load-misses" },
	{ "PAPI_L1_STM", "L1 misses on stores", .event = "L1-dcache-store-misses" },
	{ "PAPI_L2_DCM", .meaning = "L2 misses for data" },
	{ "PAPI_L2_DCA", .meaning = "L2 accesses for data" },
	{ "PAPI_L2_DCH", .meaning = "L2 hits for data" },
	{ "PAPI_L2_DCR", .meaning = "L2 reads for data" },
	{ "PAPI_L2_DCW", .meaning = "L2 writes for data" },
	{ "PAPI_L2_ICM", .meaning = "L2 misses for instructions" },
	{ "PAPI_L2_ICA", .meaning = "L2 accesses for instructions" },
	{ "PAPI_L2_ICH", .meaning = "L2 hits for instructions" },
	{ "PAPI_L2_ICR", .meaning = "L2 reads for instructions" },
	{ "PAPI_L2_ICW", .meaning = "L2 writes for instructions" },
	{ "PAPI_L2_TCM", .meaning = "L2 misses" },
	{ "PAPI_L2_TCA", .meaning = "L2 accesses" },
	{ "PAPI_L2_TCH", .meaning = "L2 hits" },
	{ "PAPI_L2_TCR", .meaning = "L2 reads" },
	{ "PAPI_L2_TCW", .meaning = "L2 writes" },
	{ "PAPI_L2_LDM", .meaning = "L2 misses on loads" },
	{ "PAPI_L2_STM", .meaning = "L2 misses on stores" },
	{ "PAPI_L3_DCM", "L3 misses for data", .event = "LLC-load-misses" },
	{ "PAPI_L3_DCA", "L3 accesses for data", .event = "LLC-loads" },
	{ "PAPI_L3_DCH", "L3 hits for data", .formula = "LLC-loads - LLC-load-misses" },
	{ "PAPI_L3_DCR", "L3 reads for data", .event = "LLC-loads" },
	{ "PAPI_L3_DCW", "L3 writes for data", .event = "LLC-stores" },
	{ "PAPI_L3_ICM", .meaning = "L3 misses for instructions" },
	{ "PAPI_L3_ICA", .meaning = "L3 accesses for instructions" },
	{ "PAPI_L3_ICH", .meaning = "L3 hits for instructions" },
	{ "PAPI_L3_ICR", .meaning = "L3 reads for instructions" },
	{ "PAPI_L3_ICW", .meaning = "L3 writes for instructions" },
	{ "PAPI_L3_TCM", "L3 misses", .event = "LLC-load-misses" },
	{ "PAPI_L3_TCA", "L3 accesses", .event = "LLC-loads" },
	{ "PAPI_L3_TCH", "L3 hits", .formula = "LLC-loads - LLC-load-misses" },
	{ "PAPI_L3_TCR", "L3 reads", .event = "LLC-loads" },
	{ "PAPI_L3_TCW", "L3 writes", .event = "LLC-stores" },
	{ "PAPI_L3_LDM", "L3 misses on loads", .event = "LLC-load-misses" },
	{ "PAPI_L3_STM", "L3 misses on stores", .event = "LLC-store-misses" },
	{ "PAPI_TLB_DM", "data TLB misses", .event = "dTLB-load-misses" },
	{ "PAPI_TLB_IM", "instruction TLB misses", .event = "iTLB-load-misses" },
	{ "PAPI_TLB_TL", "all TLB misses", .formula = "dTLB-load-misses + iTLB-load-misses" },
	{ "PAPI_TLB_SD", .meaning = "TLB shootdowns" },
	{ "PAPI_PRF_DM", .meaning = "data prefetches that miss" },
	{ "PAPI_BTAC_M", .meaning = "misses in the cache of branch targets" },
	{ "PAPI_BR_UCN", .meaning = "unconditional branches" },
	{ "PAPI_BR_CN", .meaning = "conditional branches" },
	{ "PAPI_BR_TKN", .meaning = "conditional branches taken" },
	{ "PAPI_BR_NTK", .meaning = "conditional branches not taken" },
	{ "PAPI_TOT_IIS", .meaning = "instructions issued" },
	{ "PAPI_INT_INS", .meaning = "integer instructions" },
	{ "PAPI_LD_INS", .meaning = "loads" },
	{ "PAPI_SR_INS", .meaning = "stores" },
	{ "PAPI_LST_INS", .meaning = "loads and stores" },
	{ "PAPI_SYC_INS", .meaning = "synchronising instructions" },
	{ "PAPI_VEC_INS", .meaning = "vector instructions" },
	{ "PAPI_VEC_SP", .meaning = "vector instructions in single precision" },
	{ "PAPI_VEC_DP", .meaning = "vector instructions in double precision" },
	{ "PAPI_FP_INS", .meaning = "floating-point instructions" },
	{ "PAPI_FP_OPS", .meaning = "floating-point operations" },
	{ "PAPI_SP_OPS", .meaning = "operations in single precision" },
	{ "PAPI_DP_OPS", .meaning = "operations in double precision" },
	{ "PAPI_FMA_INS", .meaning = "fused multiply-adds" },
	{ "PAPI_FML_INS", .meaning = "floating-point multiplications" },
	{ "PAPI_FAD_INS", .meaning = "floating-point additions" },
	{ "PAPI_FDV_INS", .meaning = "floating-point divisions" },
	{ "PAPI_FSQ_INS", .meaning = "floating-point square roots" },
	{ "PAPI_FNV_INS", .meaning = "floating-point inversions" },
	{ "PAPI_FP_STAL", .meaning = "cycles stalled in floating point" },
	{ "PAPI_MEM_SCY", .meaning = "cycles stalled on memory" },
	{ "PAPI_MEM_RCY", .meaning = "cycles stalled on reads" },
	{ "PAPI_MEM_WCY", .meaning = "cycles stalled on writes" },
	{ "PAPI_FUL_ICY", .meaning = "cycles that issue as much as they can" },
	{ "PAPI_STL_CCY", .meaning = "cycles that complete no instruction" },
	{ "PAPI_FUL_CCY", .meaning = "cycles that complete as much as they can" },
	{ "PAPI_BRU_IDL", .meaning = "idle cycles of the branch units" },
	{ "PAPI_FXU_IDL", .meaning = "idle cycles of the integer units" },
	{ "PAPI_FPU_IDL", .meaning = "idle cycles of the floating-point units" },
	{ "PAPI_LSU_IDL", .meaning = "idle cycles of the load and store units" },
	{ "PAPI_CA_SNP", .meaning = "snoop requests" },
	{ "PAPI_CA_SHR", .meaning = "requests to own a shared cache line" },
	{ "PAPI_CA_CLN", .meaning = "requests to own a clean cache line" },
	{ "PAPI_CA_INV", .meaning = "requests to invalidate a cache line" },
	{ "PAPI_CA_ITV", .meaning = "cache line interventions" },
	{ "PAPI_CSR_FAL", .meaning = "conditional stores that failed" },
	{ "PAPI_CSR_SUC", .meaning = "conditional stores that succeeded" },
	{ "PAPI_CSR_TOT", .meaning = "conditional stores" },
	{ "PAPI_HW_INT", .meaning = "hardware interrupts" },
	{ 0 },
};

/* Intel's generic cache events for loads leave out stores, while those of AMD and Arm include them. */
static const struct papi_preset on_intel[] = {
	{ "PAPI_L1_DCA", "L1 accesses for data", .formula = "L1-dcache-loads + L1-dcache-stores" },
	{ "PAPI_L3_DCM", "L3 misses for data", .formula = "LLC-load-misses + LLC-store-misses" },
	{ "PAPI_L3_DCA", "L3 accesses for data", .formula = "LLC-loads + LLC-stores" },
	{ "PAPI_L3_TCM", "L3 misses", .event = "cache-misses" },
	{ "PAPI_L3_TCA", "L3 accesses", .event = "cache-references" },
	{ "PAPI_L3_TCH", "L3 hits", .formula = "cache-references - cache-misses" },
	{ "PAPI_TLB_DM", "data TLB misses", .formula = "dTLB-load-misses + dTLB-store-misses" },
	{ "PAPI_TLB_TL", "all TLB misses", .formula = "dTLB-load-misses + dTLB-store-misses + iTLB-load-misses" },
	{ 0 },
};

static const struct papi_preset *find(const struct papi_preset *table, const char *name)
{
	for (const struct papi_preset *preset = table; preset->name; preset++)
		if (strcasecmp(preset->name, name) == 0)
			return preset;
	return NULL;
}

const struct papi_preset *papi_find(const char *name)
{
	const struct papi_preset *own = find(on_intel, name);

	return own && cpu_model_identify().vendor == VENDOR_INTEL ? own : find(papi_presets, name);
}

void papi_describe(const struct papi_preset *preset, char *text, size_t size)
{
	snprintf(text, size, "%s%s%s", preset->meaning, preset->event ? ", counted as " : "",
	         preset->event ? preset->event : "");
}
