/* The sizes of frames that are worked out from machine code, against the compiler's own account of them. */
#include <alloca.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/os/procfs.h"
#include "src/symbols/code/control_flow.h"
#include "src/symbols/unwind/call_sites.h"
#include "src/symbols/unwind/frame_size.h"
#include "tests/unit/unit.h"

struct own_process {
	struct dso_cache dso_cache;
	struct maps maps;
};

static int open_own_process(void **state)
{
	struct own_process *own = test_calloc(1, sizeof *own);
	char *text = procfs_read_maps(getpid(), getpid());

	own->dso_cache = dso_cache_create();
	maps_open(&own->maps, &own->dso_cache, getpid(), getpid());
	maps_add_text(&own->maps, text, clock_unix_seconds());
	free(text);
	*state = own;
	return 0;
}

static int close_own_process(void **state)
{
	struct own_process *own = *state;

	maps_close(&own->maps);
	dso_cache_free(&own->dso_cache);
	test_free(own);
	return 0;
}

static struct dso_address locate(struct own_process *own, uintptr_t address)
{
	return maps_resolve_code(&own->maps, maps_find(&own->maps, address), address);
}

/* Where the unwind rules go by the stack pointer, they state the size that is sought. */
static void sizes_in_the_c_library_are_those_of_its_unwind_rules(void **state)
{
	struct dso *libc = locate(*state, (uintptr_t)getppid).dso;
	size_t functions = libc->functions.symbols.count;
	size_t stride = functions / 300 + 1;
	size_t calls = 0;
	size_t known = 0;

	for (size_t i = 0; i < functions; i += stride) {
		const struct elf_symbol *function = &libc->functions.symbols.items[i];
		struct control_flow flow = { 0 };
		bool is_usable = function->size < 2000 && control_flow_add(&flow, libc, function, &(struct error){ 0 });

		for (size_t k = 0; is_usable && k < flow.steps.count; k++) {
			uint64_t address = flow.steps.items[k].address;
			const struct cfi_row *row =
				flow.steps.items[k].kind == STEP_CALL ? cfi_find(&libc->cfi, address) : NULL;
			int32_t stated =
				row && row->base_register == REGISTER_SP && !row->is_outermost ? row->base_offset : -1;
			uint32_t size = 0;

			calls += stated >= 0;
			if (stated < 0 || !frame_size_find(libc, address, &size))
				continue;
			known++;
			assert_int_equal(size, stated);
		}
		free(flow.steps.items);
	}
	assert_true(calls > 100);
	assert_true(known > calls * 8 / 10);
}

__attribute__((noinline)) static uintptr_t own_return_address(volatile char *buffer)
{
	*buffer = 1;
	return (uintptr_t)__builtin_return_address(0);
}

__attribute__((noinline)) static uintptr_t call_after_alloca(size_t bytes)
{
	volatile uintptr_t address = own_return_address(alloca(bytes));

	return address;
}

static void a_frame_with_alloca_has_no_size(void **state)
{
	volatile size_t bytes = 100;
	struct dso_address call = locate(*state, call_after_alloca(bytes) - 1);
	uint32_t size = 0;

	assert_false(frame_size_find(call.dso, call.address, &size));
}

static void only_an_address_after_a_call_is_a_return_address(void **state)
{
	struct own_process *own = *state;
	char byte = 0;
	uintptr_t address = own_return_address(&byte);

	assert_true(call_sites_is_return_address(&own->maps, address));
	assert_false(call_sites_is_return_address(&own->maps, (uintptr_t)&byte));
	assert_false(call_sites_is_return_address(&own->maps, (uintptr_t)own_return_address + 4));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_in_the_c_library_are_those_of_its_unwind_rules),
		cmocka_unit_test(a_frame_with_alloca_has_no_size),
		cmocka_unit_test(only_an_address_after_a_call_is_a_return_address),
	};

	return cmocka_run_group_tests(tests, open_own_process, close_own_process);
}
