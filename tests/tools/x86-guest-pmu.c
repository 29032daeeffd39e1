/* An imitation of the x86 PMU's registers, for the guest of x86-guest only.
 * A cycle is a nanosecond in which the CPU is not idle, and each event code
 * advances at a fixed rate per cycle, whatever the CPU does. */
#include <asm/irq_regs.h>
#include <linux/nmi.h>
#include <linux/sched/clock.h>
#include <trace/events/sched.h>

#define FIXED 8 /* index of the first fixed counter */
#define COUNTERS 12
#define WRAP BIT_ULL(48)
#define PER 4000 /* rates are in quarters of an event per 1,000 cycles */
#define RETRY_NS 20000

/* clang-format off */
static const struct model {
	const char *name;
	u8 version, general, fixed, width; /* width: slots a cycle */
	u64 metrics;			   /* PERF_METRICS: a byte each, in 255ths */
	bool amd, hybrid;
} models[] = {
	{ "skylake", 4, 4, 3, 4 },
	{ "icelake", 5, 8, 4, 5, 0x4c331a66 },
	{ "sapphirerapids", 5, 8, 4, 6, 0x331f141a4c331a66 },
	{ "alderlake", 5, 6, 3, 6, 0x331f141a4c331a66, .hybrid = true },
	{ "zen", 1, 6, .amd = true },
	{ "zen4", 2, 6, .amd = true },
}, *model;

/* Events per 1,000 cycles, by umask << 8 | event. Each list ends with a zero. */
static const struct rate {
	u16 rate, codes[5];
} intel_rates[] = {
	{ 1000, { 0x003c } },		      /* cycles */
	{ 2000, { 0x00c0, 0x01c0 } },	      /* instructions */
	{ 800, { 0x013c } },		      /* reference cycles */
	{ 400, { 0x00c4 } },		      /* branches */
	{ 20, { 0x00c5 } },		      /* branch misses */
	{ 40, { 0x4f2e } },		      /* cache references */
	{ 10, { 0x412e } },		      /* cache misses */
	{ 600, { 0x81d0 } },		      /* loads */
	{ 200, { 0x82d0 } },		      /* stores */
	{ 30, { 0x0151, 0xe124 } },	      /* L1 load misses */
	{ 3, { 0x0e08, 0x0e12 } },	      /* dTLB load misses */
	{ 1, { 0x0e85, 0x0e11, 0x0481 } },    /* iTLB misses */
	{ 1600, { 0x02c2 } }, { 1800, { 0x010e } }, { 800, { 0x019c } }, /* Skylake's top-down */
	{ 2000, { 0x00c2 } }, { 500, { 0x0073 } }, { 1000, { 0x0071 } }, { 1500, { 0x0074 } }, /* E-core's */
	{}
}, amd_rates[] = {
	{ 1000, { 0x0076 } }, { 2000, { 0x00c0 } }, { 400, { 0x00c2 } }, { 20, { 0x00c3 } },
	{ 40, { 0xff60 } }, { 10, { 0x0964 } }, { 600, { 0x0040 } }, { 30, { 0xc860 } },
	{ 60, { 0xff45 } }, { 3, { 0xf045 } }, { 1, { 0xff85 } },
	{ 200, { 0x00a9 } },		      /* cycles stalled in the front end */
	{}
};
/* clang-format on */

struct counter {
	u64 select, value, rate, remainder;
	bool user, kernel, interrupts;
};

struct unit {
	struct counter counter[COUNTERS];
	u64 control, status, fixed_control, offcore[2], latency, frontend;
	u64 precise, record_format; /* PEBS */
	u64 updated, alarm, pending; /* pending: a bit a counter */
	bool idle;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct unit, units);
nmi_handler_t driver_interrupt;
extern int watchdog_hardlockup_available, watchdog_hardlockup_user_enabled;

static char *name = "";
static bool watchdog;
module_param(name, charp, 0);
module_param(watchdog, bool, 0);

/* Codes whose counters run but never move. */
static unsigned short filtered[8];
static int filtered_count;
module_param_array(filtered, ushort, &filtered_count, 0644);

static bool on_small_core(void)
{
	return model->hybrid && smp_processor_id() % 2;
}
static u64 global_bit(int i)
{
	return BIT_ULL(i < FIXED ? i : 32 + i - FIXED);
}
u8 fake_core_type(void)
{
	return on_small_core() ? 0x20 : 0x40;
}

static u64 rate_of(struct unit *u, u64 select)
{
	u32 event = (select & 0xff) | (model->amd ? select >> 24 & 0xf00 : 0);
	u32 code = select & 0xffff, umask = code >> 8, cmask = select >> 24 & 0xff;

	for (int i = 0; i < filtered_count; i++)
		if (filtered[i] == code)
			return 0;
	if (model->amd && (select >> 40 & 3) == 1) /* only in guests */
		return 0;
	if (!model->amd && !cmask) {
		if (event == 0xb7 || event == 0xbb || event == 0x2a || event == 0x2b) {
			u64 response = u->offcore[event == 0xbb || event == 0x2b || code == 0x02b7];

			return !response ? 0 : response & BIT(16) ? 20 : 5;
		}
		if (code == 0x01a4)
			return 1000 * model->width;
		if (code == 0x00c0 && on_small_core())
			return 1000;
	}
	if (!model->amd && code == 0x010d && cmask == 1) /* Skylake's recovery cycles */
		return 50;
	for (const struct rate *r = model->amd ? amd_rates : intel_rates; r->rate; r++)
		for (const u16 *c = r->codes; *c; c++)
			if (*c == code && !cmask && event < 0x100)
				return r->rate;
	return event + umask + cmask;
}

/* Bring the counters up to the present. */
static void advance(struct unit *u)
{
	u64 now = sched_clock(), cycles = u->idle ? 0 : now - u->updated;

	u->updated = now;
	for (int i = 0; i < COUNTERS; i++) {
		struct counter *c = &u->counter[i];

		if (!c->rate)
			continue;
		c->remainder += c->rate * cycles;
		c->value += c->remainder / PER;
		c->remainder %= PER;
		if (c->value >= WRAP) {
			c->value %= WRAP;
			u->status |= global_bit(i);
			u->pending |= (u64)c->interrupts << i;
		}
	}
}

/* Set the timer for the next overflow, unless it will ring before that anyway. */
static void set_alarm(struct unit *u)
{
	u64 wait = u->pending ? RETRY_NS : U64_MAX;

	for (struct counter *c = u->counter; c < u->counter + COUNTERS; c++)
		if (c->rate && c->interrupts && WRAP - c->value < BIT_ULL(40))
			wait = min(wait, (WRAP - c->value) * PER / c->rate + 1);
	if (u->idle || wait == U64_MAX || u->updated + wait >= u->alarm)
		return;
	u->alarm = u->updated + wait;
	hrtimer_start(&u->timer, wait, HRTIMER_MODE_REL_PINNED_HARD);
}

/* Work out from the control registers what each counter does. */
static void decode(struct unit *u)
{
	static const u16 fixed_codes[] = { 0x00c0, 0x003c, 0x013c, 0x01a4 };

	for (int i = 0; i < COUNTERS; i++) {
		struct counter *c = &u->counter[i];
		u64 select = c->select;

		if (i >= FIXED) {
			u64 bits = u->fixed_control >> 4 * (i - FIXED);

			select = fixed_codes[i - FIXED] | BIT(22) | (bits & 1) << 17 | (bits & 2) << 15 |
			         (bits & 8) << 17;
		}
		c->user = select & BIT(16);
		c->kernel = select & BIT(17);
		c->interrupts = select & BIT(20) || u->precise & global_bit(i);
		c->rate = 0;
		if (select & BIT(22) && (model->version < 2 || u->control & global_bit(i)))
			c->rate = rate_of(u, select) * (3 * c->user + c->kernel);
	}
}

/* Write a PEBS record and reload counter i. True if the buffer asks for an interrupt. */
static bool record(struct unit *u, int i, struct pt_regs *r)
{
	struct debug_store *ds = this_cpu_ptr(&cpu_debug_store);
	u64 *start = (u64 *)ds->pebs_index, *end = start + 4, groups = u->record_format & 3;
	u64 latency = model->width >= 6 ? 100ULL << 32 : 100; /* from Golden Cove on, in the upper half */
	u64 memory[] = { r->sp, 1, latency, 0 }; /* address, source, latency, TSX */
	u64 registers[] = { r->flags, r->ip, r->ax, r->cx,  r->dx,  r->bx,  r->sp,  r->bp,  r->si,
		            r->di,    r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15 };
	u64 reload = ds->pebs_event_reset[i] % WRAP, *value = &u->counter[i].value;

	*value = reload + *value < WRAP ? reload + *value : reload;
	u->status &= ~global_bit(i);
	if (ds->pebs_index + 32 + sizeof(memory) + sizeof(registers) <= ds->pebs_absolute_maximum) {
		if (groups & 1)
			end = memcpy(end, memory, sizeof(memory)) + sizeof(memory);
		if (groups & 2)
			end = memcpy(end, registers, sizeof(registers)) + sizeof(registers);
		start[0] = (u64)(end - start) * 8 << 48 | groups;
		start[1] = r->ip;
		start[2] = global_bit(i);
		start[3] = rdtsc();
		ds->pebs_index = (u64)end;
	}
	if (ds->pebs_index < ds->pebs_interrupt_threshold)
		return false;
	u->status |= BIT_ULL(62);
	return true;
}

/* The overflow interrupt. It waits until the CPU is in a mode that was counted. */
static enum hrtimer_restart ring(struct hrtimer *timer)
{
	struct unit *u = this_cpu_ptr(&units);
	struct pt_regs *regs = get_irq_regs();
	bool due = false;

	advance(u);
	for (int i = 0; regs && i < COUNTERS; i++) {
		struct counter *c = &u->counter[i];

		if (!c->rate)
			u->pending &= ~BIT(i);
		if (!(u->pending & BIT(i)) || !(user_mode(regs) ? c->user : c->kernel))
			continue;
		u->pending &= ~BIT(i);
		due |= !(u->precise & global_bit(i)) || record(u, i, regs);
	}
	if (due)
		driver_interrupt(NMI_LOCAL, regs);
	u->alarm = U64_MAX;
	advance(u);
	set_alarm(u);
	return HRTIMER_NORESTART;
}

static void switched(void *data, bool preempt, struct task_struct *from, struct task_struct *to, unsigned int state)
{
	struct unit *u = this_cpu_ptr(&units);

	advance(u);
	u->idle = is_idle_task(to);
	set_alarm(u);
}

/* The storage behind an MSR, or NULL. */
static u64 *find(struct unit *u, u32 msr)
{
	struct counter *c = u->counter;

	switch (msr) {
	case 0x186 ... 0x18d:
		return &c[msr - 0x186].select;
	case 0x4c1 ... 0x4c8:
		return &c[msr - 0x4c1].value;
	case 0x309 ... 0x30c:
		return &c[FIXED + msr - 0x309].value;
	case 0x1a6 ... 0x1a7:
		return &u->offcore[msr - 0x1a6];
	case 0x3f1:
		return &u->precise;
	case 0x3f2:
		return &u->record_format;
	case 0x3f6:
		return &u->latency;
	case 0x3f7:
		return &u->frontend;
	case 0x38d:
		return &u->fixed_control;
	case 0x38e:
	case 0xc0000300:
		return &u->status;
	case 0x38f:
	case 0xc0000301:
		return &u->control;
	case 0xc0010200 ... 0xc001020b:
		c += (msr - 0xc0010200) / 2;
		return msr % 2 ? &c->value : &c->select;
	}
	return NULL;
}

int fake_rdmsr(u32 msr, u64 *value)
{
	guard(irqsave)();
	struct unit *u = this_cpu_ptr(&units);
	u64 *reg = find(u, msr);

	advance(u);
	*value = reg ? *reg : 0;
	if (msr == 0x345) /* capabilities: full-width writes, adaptive PEBS, PERF_METRICS */
		*value =
			BIT(13) | (model->version >= 5 ? 0x44c0 : 0) | (model->metrics && !model->hybrid ? BIT(15) : 0);
	return reg || *value ? 0 : -EIO;
}

int fake_wrmsr(u32 msr, u64 value)
{
	guard(irqsave)();
	struct unit *u = this_cpu_ptr(&units);
	u64 *reg = find(u, msr);

	advance(u);
	if (msr == 0x390 || msr == 0xc0000302) /* acknowledge overflows */
		u->status &= ~value;
	if (!reg)
		return -EIO;
	*reg = value;
	for (int i = 0; i < COUNTERS; i++)
		u->counter[i].value %= WRAP;
	decode(u);
	set_alarm(u);
	return 0;
}

u64 fake_rdpmc(u32 index)
{
	guard(irqsave)();
	struct unit *u = this_cpu_ptr(&units);

	advance(u);
	if (index & BIT(29))
		return model->metrics;
	return u->counter[((index & BIT(30) ? FIXED : 0) + (index & 0xff)) % COUNTERS].value;
}

void fake_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	*eax = *ebx = *ecx = *edx = 0;
	if (leaf == 0x80000022)
		*ebx = model->general;
	if (leaf != 0xa)
		return;
	*eax = (model->fixed > 3 ? 8 : 7) << 24 | 48 << 16 | model->general << 8 | model->version;
	if (model->version >= 5)
		*ecx = BIT(model->fixed) - 1;
	*edx = (model->version >= 5) << 15 | 48 << 5 | model->fixed;
}

static int __init start(void)
{
	int cpu, error;

	for (int i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcmp(name, models[i].name))
			model = &models[i];
	if (!model)
		return -EINVAL;
	for_each_possible_cpu(cpu)
	{
		struct unit *u = per_cpu_ptr(&units, cpu);

		u->alarm = U64_MAX;
		hrtimer_init(&u->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		u->timer.function = ring;
	}
	set_cpu_cap(&boot_cpu_data, model->amd ? X86_FEATURE_PERFCTR_CORE : X86_FEATURE_ARCH_PERFMON);
	if (!model->amd)
		set_cpu_cap(&boot_cpu_data, X86_FEATURE_PDCM);
	if (model->amd && model->version >= 2)
		set_cpu_cap(&boot_cpu_data, X86_FEATURE_PERFMON_V2);
	if (model->version >= 5) {
		set_cpu_cap(&boot_cpu_data, X86_FEATURE_DTES64);
		set_cpu_cap(&boot_cpu_data, X86_FEATURE_PEBS);
	}
	if (model->hybrid)
		set_cpu_cap(&boot_cpu_data, X86_FEATURE_HYBRID_CPU);
	error = driver_start() ?: driver_interrupt ? register_trace_sched_switch(switched, NULL) : -ENODEV;
	if (!error && watchdog) {
		watchdog_hardlockup_available = watchdog_hardlockup_user_enabled = 1;
		lockup_detector_reconfigure();
	}
	return error;
}
module_init(start);
MODULE_DESCRIPTION("The x86 PMU drivers on imitated registers");
MODULE_LICENSE("Dual MIT/GPL");
