/* cmocka, with the headers that it expects to come first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define assert_count(got, expected_state, expected_number)                                                             \
	do {                                                                                                           \
		struct count asserted = got;                                                                           \
		assert_int_equal(asserted.state, expected_state);                                                      \
		assert_float_equal((float)asserted.number, (float)(expected_number), 0.001F);                          \
	} while (0)
