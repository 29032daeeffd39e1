/* Callers that are read after the sample, here from a handler on this program's own alternate signal stack. */
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"
#include "src/symbols/unwind/late_callers.h"
#include "tests/unit/unit.h"

#define KEPT __attribute__((noinline))

static struct dso_cache dso_cache;
static struct maps maps;
static struct late_callers late;
static struct callchain chain;
static unsigned char other_stack[1 << 18] __attribute__((aligned(16)));
static uint64_t call_of_raise; /* The return address of the last call of interrupt(). */

/* The handler may call anything, since only raise() runs it. ThreadSanitizer looks for this function. */
const char *sanitizer_options(void) __asm__("__tsan_default_options");

const char *sanitizer_options(void)
{
	return "report_signal_unsafe=0";
}

static void take_sample(int signal)
{
	struct sample sample = { 0 };
	ucontext_t context;

	getcontext(&context);
#ifdef __x86_64__
	registers_set(&sample.registers, REGISTER_PC, (uint64_t)context.uc_mcontext.gregs[REG_RIP]);
	registers_set(&sample.registers, REGISTER_SP, (uint64_t)context.uc_mcontext.gregs[REG_RSP]);
	registers_set(&sample.registers, REGISTER_FP, (uint64_t)context.uc_mcontext.gregs[REG_RBP]);
#elif defined(__aarch64__)
	registers_set(&sample.registers, REGISTER_PC, context.uc_mcontext.regs[30]);
	registers_set(&sample.registers, REGISTER_SP, context.uc_mcontext.sp);
	registers_set(&sample.registers, REGISTER_FP, context.uc_mcontext.regs[REGISTER_FP]);
#endif
	size_t offset = sample.registers.values[REGISTER_SP] - (uintptr_t)other_stack;
	unsigned char *copy = alloc_zeroed(1, sizeof other_stack - offset);
	int memory_fd = procfs_open("self/mem"); /* A sanitizer would object to a plain copy of the stack. */

	sample.ip = sample.registers.values[REGISTER_PC];
	sample.stack = copy;
	sample.stack_bytes =
		(size_t)pread(memory_fd, copy, sizeof other_stack - offset, (off_t)(uintptr_t)(other_stack + offset));
	close(memory_fd);
	unwind(&maps, &sample, &chain);
	late_callers_add(&late, &maps, gettid(), clock_now(), &chain);
	free(copy);
}

KEPT static void interrupt(void)
{
	call_of_raise = (uintptr_t)__builtin_return_address(0);
	raise(SIGUSR1);
	__asm__ volatile("");
}

/* Takes a sample under one of two calls that leave the same stack pointer. Returns whether it has callers. */
KEPT static bool sample_under(bool first_call)
{
	size_t late_at = 0;
	size_t call_at = 0;

	if (first_call) {
		interrupt();
		__asm__ volatile("nop");
	} else {
		interrupt();
		__asm__ volatile("nop; nop");
	}
	for (size_t i = 0; i < chain.depth; i++) {
		late_at = chain.addresses[i] == LATE_CALLERS ? i : late_at;
		call_at = chain.addresses[i] == (call_of_raise & CODE_ADDRESS_MASK) - 1 ? i : call_at;
	}
	assert_true(chain.cut.depth > 0);
	assert_int_equal(chain.completeness, late_at ? STACK_COMPLETE : STACK_BROKEN);
	assert_true(late_at ? call_at > late_at : chain.depth == chain.cut.depth);
	return late_at;
}

static void callers_that_have_changed_must_stay_the_same_ever_longer(void **state)
{
	static const struct {
		bool first_call, has_callers;
	} turns[] = {
		{ true, true },  { true, true },  { false, false }, { false, true },  { true, false },  { true, false },
		{ true, false }, { true, false }, { true, true },   { false, false }, { false, false },
	};

	if (!REGISTERS_MASK)
		skip();
	dso_cache = dso_cache_create();
	maps_open(&maps, &dso_cache, getpid(), gettid());
	sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = sizeof other_stack }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = take_sample, .sa_flags = SA_ONSTACK }, NULL);
	/* The count is volatile so that the loop is not unrolled into calls from different places. */
	for (volatile size_t i = 0; i < COUNT_OF(turns); i++)
		assert_int_equal(sample_under(turns[i].first_call), turns[i].has_callers);
	late_callers_free(&late);
	maps_close(&maps);
	dso_cache_free(&dso_cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(callers_that_have_changed_must_stay_the_same_ever_longer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
