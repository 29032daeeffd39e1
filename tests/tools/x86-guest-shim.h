/* Included before each of the kernel's arch/x86/events sources, which are built
 * unchanged as a guest module: sends their hardware accesses to x86-guest-pmu.c. */
#include <asm/cpu.h>
#include <asm/intel_ds.h>
#include <asm/nmi.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/perf_event.h>

int fake_rdmsr(u32 msr, u64 *value);
int fake_wrmsr(u32 msr, u64 value);
u64 fake_rdpmc(u32 index);
void fake_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx);
u8 fake_core_type(void);
extern nmi_handler_t driver_interrupt;
int driver_start(void);

/* The kernel's headers hide these from modules. */
bool nmi_uaccess_okay(void);
void flush_tlb_kernel_range(unsigned long start, unsigned long end);

#undef rdmsrl
#undef rdpmcl
#undef wrmsrl_safe
#undef register_nmi_handler
#undef cpu_feature_enabled
#define rdmsrl(msr, to)                                                                                                \
	({                                                                                                             \
		u64 v_;                                                                                                \
		fake_rdmsr(msr, &v_);                                                                                  \
		(to) = v_;                                                                                             \
	})
#define rdmsrl_safe fake_rdmsr
#define wrmsrl fake_wrmsr
#define wrmsrl_safe fake_wrmsr
#define rdpmcl(index, to) ((to) = fake_rdpmc(index))
#define cpuid fake_cpuid
#define cpuid_ebx(leaf)                                                                                                \
	({                                                                                                             \
		u32 r_[4];                                                                                             \
		fake_cpuid(leaf, r_, r_ + 1, r_ + 2, r_ + 3);                                                          \
		r_[1];                                                                                                 \
	})
#define get_this_hybrid_cpu_type fake_core_type
#define register_nmi_handler(type, handler, ...) (driver_interrupt = (handler))
#define cpu_feature_enabled boot_cpu_has /* the other is fixed before our init runs */

/* Built-in code in a module: one entry point, no exports, the kernel's own DS page. */
#undef early_initcall
#undef subsys_initcall
#undef EXPORT_SYMBOL
#undef EXPORT_SYMBOL_GPL
#undef DEFINE_PER_CPU_PAGE_ALIGNED
#define early_initcall(function)                                                                                       \
	int __init driver_start(void)                                                                                  \
	{                                                                                                              \
		int cpu;                                                                                               \
		for_each_possible_cpu(cpu) /* a module's per-CPU data is not relocated */                              \
			per_cpu(cpu_hw_events, cpu)                                                                    \
				.pmu = &pmu;                                                                           \
		return function();                                                                                     \
	}
#define subsys_initcall(function)
#define EXPORT_SYMBOL(symbol)
#define EXPORT_SYMBOL_GPL(symbol)
#define DEFINE_PER_CPU_PAGE_ALIGNED DECLARE_PER_CPU_PAGE_ALIGNED
