/* What the kernel's texts and the functions of a stack say about a wait. */
#include <stdlib.h>

#include "src/base/alloc.h"
#include "src/base/shared_text.h"
#include "src/model/wait_rules.h"
#include "src/os/blocked_call.h"
#include "src/os/file_locks.h"
#include "src/os/sockets.h"
#include "tests/unit/unit.h"

static void a_blocked_call_is_parsed(void **state)
{
	struct blocked_call call;

	assert_false(blocked_call_parse("running\n", &call));
	assert_true(blocked_call_parse("202 0x601040 0x80 0x2 0x0 0x0 0x0 0x7ffc00001000 0x7f0000002000\n", &call));
	assert_true(call.number == 202 && call.arguments[2] == 2 && call.program_counter == 0x7f0000002000);
	assert_true(blocked_call_parse("-1 0x7ffc00001000 0x401000\n", &call));
	assert_true(call.number < 0 && call.stack_pointer == 0x7ffc00001000 && !blocked_call_name(&call));
	assert_true(blocked_call_parse("0 0x0 0x0 0x0 0x0 0x0 0x0 0x0 0x0\n", &call));
	assert_null(blocked_call_name(&call));
	assert_true(blocked_call_parse("3 0x0 0x0 0x0 0x0 0x0 0x0 0xffd01000 0xf7f00549\n", &call));
	assert_null(blocked_call_name(&call));
}

static void the_holder_of_a_range_is_the_one_that_the_request_stands_under(void **state)
{
	static const char table[] = "1: POSIX  ADVISORY  WRITE 10 fe:01:77 0 9\n"
				    "1: -> POSIX  ADVISORY  WRITE 11 fe:01:77 0 9\n"
				    "2: POSIX  ADVISORY  WRITE 20 fe:01:77 10 19\n"
				    "2: -> POSIX  ADVISORY  WRITE 21 fe:01:77 10 19\n"
				    "2:  -> POSIX  ADVISORY  WRITE 22 fe:01:77 10 19\n"
				    "3: OFDLCK ADVISORY  WRITE -1 00:1a:88 0 EOF\n"
				    "3: -> OFDLCK ADVISORY  WRITE -1 00:1a:88 0 EOF\n";
	struct lock_conflict conflict;

	assert_true(file_locks_find_conflict(table, 11, 77, &conflict) && conflict.taker == 10);
	assert_true(file_locks_find_conflict(table, 22, 0, &conflict) && conflict.taker == 20 && conflict.inode == 77);
	assert_true(file_locks_find_conflict(table, 30, 88, &conflict) && conflict.taker == 0);
	assert_false(file_locks_find_conflict(table, 10, 0, &conflict));
}

static void assert_socket(const struct socket_table *table, uint64_t inode, enum socket_role role, const char *address,
                          uint64_t peer)
{
	struct socket_facts facts;

	assert_true(sockets_describe_inet(table, inode, &facts));
	assert_int_equal(facts.role, role);
	assert_string_equal(facts.address, address);
	assert_int_equal(facts.peer_inode, peer);
}

static void an_ipv4_client_is_matched_with_its_ipv6_server(void **state)
{
#define REST " 00000000:00000000 00:00000000 00000000  1000        0 "
	struct socket_table table = { 0 };

	sockets_parse_table(
		&table,
		"  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"
		"   0: 0100007F:C350 0100007F:1538 01" REST "101 1\n",
		true);
	sockets_parse_table(
		&table,
		"   0: 00000000000000000000000000000000:1538 00000000000000000000000000000000:0000 0A" REST "102 1\n"
		"   1: 0000000000000000FFFF00000100007F:1538 0000000000000000FFFF00000100007F:C350 01" REST "103 1\n",
		true);
	assert_socket(&table, 101, SOCKET_CLIENT, "127.0.0.1:5432", 103);
	assert_socket(&table, 102, SOCKET_UNCONNECTED, "[::]:5432", 0);
	assert_socket(&table, 103, SOCKET_ACCEPTED, "127.0.0.1:50000", 101);
	free(table.entries.items);
}

#define OWN_FRAME(...)                                                                                                 \
	wait_rules_own_frame((const struct wait_frame[]){ __VA_ARGS__ },                                               \
	                     COUNT_OF(((const struct wait_frame[]){ __VA_ARGS__ })))
#define FRAME(name, in)                                                                                                \
	{                                                                                                              \
		name, in, .address = 1                                                                                 \
	}

static void the_user_s_own_function_lies_beyond_libraries_and_runtimes(void **state)
{
	assert_int_equal(OWN_FRAME(FRAME("libc.so.6+0x85f16", "libc.so.6"), FRAME("std::mutex::lock()", "app"),
	                           FRAME("Ledger::post()", "app")),
	                 2);
	assert_int_equal(
		OWN_FRAME(FRAME("read", "static"), FRAME("_IO_file_underflow", "static"), FRAME("main", "static")), 2);
	assert_int_equal(OWN_FRAME(FRAME("syscall.Syscall6", "app"), FRAME("os.(*File).Sync", "app"),
	                           FRAME("main.flush", "app")),
	                 2);
	assert_int_equal(OWN_FRAME(FRAME("poll", "libc.so.6"), FRAME("os::PlatformEvent::park()", "libjvm.so"),
	                           FRAME("clone3", "libc.so.6")),
	                 1);
	assert_int_equal(
		OWN_FRAME(FRAME("poll", "libc.so.6"), FRAME("[callers not found]", NULL), FRAME("main", "app")), -1);
}

static void a_jvm_s_stubs_are_not_the_user_s_and_its_sleep_is_one(void **state)
{
	static const char *const stubs[] = { "monitorenter_nofpu Runtime1 stub",
		                             "_complete_monitor_locking_Java",
		                             "C2 Runtime complete_monitor_locking",
		                             "I2C/C2I adapters",
		                             "vtable chunks",
		                             "SafepointBlob" };
	const char *const texts[] = { shared_text_create("JVM_Sleep"), shared_text_create("libjvm.so") };
	struct wait_stack *stack = wait_stack_create(&(struct wait_frame)FRAME(texts[0], texts[1]), 1, 0);

	for (size_t i = 0; i < COUNT_OF(stubs); i++)
		assert_int_equal(OWN_FRAME(FRAME(stubs[i], "[jit]"), FRAME("App.slow", "[jit]")), 1);
	assert_int_equal(OWN_FRAME(FRAME("resolve_host_call", "app"), FRAME("main", "app")), 0);
	assert_int_equal(wait_rules_for_stack(stack)->kind, WAIT_SLEEP);
	wait_stack_release(stack);
	shared_text_release(texts[0]);
	shared_text_release(texts[1]);
}

static void a_kernel_function_tells_the_kind_where_the_call_is_hidden(void **state)
{
	static const struct {
		const char *function;
		enum wait_kind kind;
	} cases[] = { { "futex_do_wait", WAIT_OTHER },
		      { "ep_poll", WAIT_POLL },
		      { "hrtimer_nanosleep", WAIT_SLEEP },
		      { "anon_pipe_read", WAIT_PIPE },
		      { "do_wait", WAIT_CHILD },
		      { "jbd2_log_wait_commit", WAIT_DISK },
		      { "sk_wait_data", WAIT_NETWORK },
		      { "do_signal_stop", WAIT_STOPPED },
		      { "locks_lock_inode_wait", WAIT_LOCK } };

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_int_equal(wait_rules_for_kernel_function(cases[i].function)->kind, cases[i].kind);
	assert_null(wait_rules_for_kernel_function("wait_woken"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_blocked_call_is_parsed),
		cmocka_unit_test(the_holder_of_a_range_is_the_one_that_the_request_stands_under),
		cmocka_unit_test(an_ipv4_client_is_matched_with_its_ipv6_server),
		cmocka_unit_test(the_user_s_own_function_lies_beyond_libraries_and_runtimes),
		cmocka_unit_test(a_jvm_s_stubs_are_not_the_user_s_and_its_sleep_is_one),
		cmocka_unit_test(a_kernel_function_tells_the_kind_where_the_call_is_hidden),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
