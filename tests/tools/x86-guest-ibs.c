/* Linux's driver for AMD's instruction-based sampling (IBS) on an imitation of
 * its registers, for the guest of x86-guest only. An operation is a nanosecond
 * outside the idle task. The sampled ones are, in turn: a load that hits level
 * 1, a load from memory that takes 200 cycles, a store, and one without data.
 * The address of the data is the stack pointer. */
#include <asm/apic.h>
#include <asm/irq_regs.h>
#include <linux/pci.h>
#include <linux/sched/clock.h>
#include <linux/syscore_ops.h>

static u64 ibs_read(u32 msr);
static void ibs_write(u32 msr, u64 value);

/* The driver starts when a parameter is written, which is after the module's init. */
#undef rdmsrl
#undef wrmsrl
#undef register_nmi_handler
#undef device_initcall
#undef __init
#define rdmsrl(msr, to) ((to) = ibs_read(msr))
#define wrmsrl ibs_write
#define register_nmi_handler(...) 0
#define device_initcall(function)
#define __init __maybe_unused
#include "amd/ibs.c"

struct sampler {
	union ibs_op_ctl control;
	union ibs_op_data3 access;
	u64 ip, address, started, samples;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct sampler, samplers);

static u64 period_of(union ibs_op_ctl control)
{
	return (u64)control.opmaxcnt << 4 | (u64)control.opmaxcnt_ext << 20;
}

static u64 ibs_read(u32 msr)
{
	struct sampler *s = this_cpu_ptr(&samplers);

	switch (msr) {
	case MSR_AMD64_IBSOPCTL:
		if (s->control.op_en)
			s->control.opcurcnt = min(sched_clock() - s->started, period_of(s->control));
		return s->control.val;
	case MSR_AMD64_IBSOPRIP:
		return s->ip;
	case MSR_AMD64_IBSOPDATA2:
		return IBS_DATA_SRC_DRAM;
	case MSR_AMD64_IBSOPDATA3:
		return s->access.val;
	case MSR_AMD64_IBSDCLINAD:
		return s->address;
	}
	return 0;
}

static void ibs_write(u32 msr, u64 value)
{
	struct sampler *s = this_cpu_ptr(&samplers);

	if (msr != MSR_AMD64_IBSOPCTL)
		return;
	s->control.val = value;
	s->started = sched_clock();
	if (s->control.op_en)
		hrtimer_start(&s->timer, period_of(s->control), HRTIMER_MODE_REL_PINNED_HARD);
	else
		hrtimer_try_to_cancel(&s->timer);
}

static enum hrtimer_restart sample(struct hrtimer *timer)
{
	static const union ibs_op_data3 accesses[] = {
		{ .ld_op = 1, .dc_lin_addr_valid = 1 },
		{ .ld_op = 1, .dc_lin_addr_valid = 1, .dc_miss = 1, .l2_miss = 1, .dc_miss_lat = 200 },
		{ .st_op = 1, .dc_lin_addr_valid = 1 },
		{},
	};
	struct sampler *s = this_cpu_ptr(&samplers);
	struct pt_regs *regs = get_irq_regs();

	if (!regs || is_idle_task(current)) {
		ibs_write(MSR_AMD64_IBSOPCTL, s->control.val);
		return HRTIMER_NORESTART;
	}
	s->control.op_val = 1;
	s->access = accesses[s->samples++ % ARRAY_SIZE(accesses)];
	s->ip = regs->ip;
	s->address = regs->sp;
	perf_ibs_nmi_handler(NMI_LOCAL, regs);
	return HRTIMER_NORESTART;
}

static int start_ibs(const char *places, const struct kernel_param *parameter)
{
	int cpu;

	perf_ibs_op.pmu.task_ctx_nr = sysfs_streq(places, "cpus") ? perf_invalid_context : perf_hw_context;
	if (ibs_caps)
		return 0;
	for_each_possible_cpu(cpu)
	{
		struct hrtimer *timer = &per_cpu_ptr(&samplers, cpu)->timer;

		hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		timer->function = sample;
	}
	ibs_caps = IBS_CAPS_DEFAULT | IBS_CAPS_RDWROPCNT | IBS_CAPS_OPCNT | IBS_CAPS_OPCNTEXT | IBS_CAPS_RIPINVALIDCHK |
	           (boot_cpu_data.x86_model >= 0x10 ? IBS_CAPS_ZEN4 : 0);
	return perf_event_ibs_init();
}
module_param_call(ibs, start_ibs, NULL, NULL, 0200);
