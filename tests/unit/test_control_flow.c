/* The instructions that capstone 4 does not know. The bytes are those that GNU as gives for the text beside them. */
#include <string.h>

#include "src/base/alloc.h"
#include "src/symbols/code/control_flow.h"
#include "src/symbols/code/x86_encoding.h"
#include "tests/unit/unit.h"

static void every_kind_of_arm_jump_is_known_by_its_bits(void **state)
{
	static const struct {
		uint32_t word;
		enum step_kind kind;
		int distance;
	} cases[] = {
		{ 0xd65f03c0, STEP_RETURN, 0 }, /* ret */
		{ 0xd65f0bff, STEP_RETURN, 0 }, /* retaa */
		{ 0xd65f0fff, STEP_RETURN, 0 }, /* retab */
		{ 0x5500005f, STEP_RETURN, 0 }, /* retaasppc */
		{ 0xd65f0be1, STEP_RETURN, 0 }, /* retaasppcr x1 */
		{ 0xd61f0200, STEP_INDIRECT, 0 }, /* br x16 */
		{ 0xd71f0801, STEP_INDIRECT, 0 }, /* braa x0, x1 */
		{ 0xd61f0c1f, STEP_INDIRECT, 0 }, /* brabz x0 */
		{ 0xd63f0020, STEP_CALL, 0 }, /* blr x1 */
		{ 0xd73f0801, STEP_CALL, 0 }, /* blraa x0, x1 */
		{ 0x97fffffe, STEP_CALL, -8 }, /* bl */
		{ 0x14000003, STEP_JUMP, 12 }, /* b */
		{ 0x54ffffe1, STEP_BRANCH, -4 }, /* b.ne */
		{ 0x54000050, STEP_BRANCH, 8 }, /* bc.eq */
		{ 0xb5ffffc0, STEP_BRANCH, -8 }, /* cbnz x0 */
		{ 0x3607ffe0, STEP_BRANCH, -4 }, /* tbz w0, #0 */
		{ 0xd4207d00, STEP_TRAP, 0 }, /* brk #1000 */
		{ 0xd503233f, STEP_PLAIN, 0 }, /* paciasp */
		{ 0xa540a000, STEP_PLAIN, 0 }, /* ld1w {z0.s}, p0/z, [x0] */
	};
	const int64_t address = 0x1000;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct flow_step step = control_flow_classify_arm((uint64_t)address, cases[i].word, false);

		assert_int_equal(step.kind, cases[i].kind);
		assert_int_equal(step.target, cases[i].distance ? address + cases[i].distance : 0);
	}
	assert_true(control_flow_classify_arm(0, 0xd65f0bff, false).upsets_uprobes);
	assert_false(control_flow_classify_arm(0, 0xd65f03c0, false).upsets_uprobes);
}

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

static void the_length_of_new_x86_code_follows_from_its_encoding(void **state)
{
	static const struct {
		const uint8_t *bytes;
		size_t length;
		bool upsets_uprobes, sets_only_vectors;
	} cases[] = {
		{ BYTES("\xc5\xfb\x93\xc0"), false, false }, /* kmovd %k0, %eax */
		{ BYTES("\x62\xf2\x76\x49\x26\xe1"), false, false }, /* vptestnmb %zmm1, %zmm1, %k4{%k1} */
		{ BYTES("\x62\xf3\x7d\x20\x3f\x47\x01\x00"), true, false }, /* vpcmpeqb 32(%rdi), %ymm16, %k0 */
		{ BYTES("\x62\xf5\x7c\x48\x58\x84\x24\x01\x00\x00\x00"), false,
		  false }, /* vaddph 1(%rsp), %zmm0, %zmm0 */
		{ BYTES("\x62\xe2\x7d\x28\x7a\xc6"), true, true }, /* vpbroadcastb %esi, %ymm16, whose opcode is jp's */
		{ BYTES("\xc5\xfe\x6f\x05\x00\x00\x00\x00"), true, false }, /* vmovdqu 0(%rip), %ymm0 */
		{ BYTES("\xc5\xf9\x7e\xc7"), true, false }, /* vmovd %xmm0, %edi */
		{ BYTES("\xc5\xf8\x77"), true, true }, /* vzeroupper */
		{ BYTES("\x66\x0f\x3a\xce\xc1\x07"), false, false }, /* gf2p8affineqb $7, %xmm1, %xmm0 */
		{ BYTES("\xf3\x48\x0f\xae\xe8"), false, false }, /* incsspq %rax */
		{ BYTES("\x0f\x01\xee"), false, false }, /* rdpkru */
	};
	struct x86_encoding encoding;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		assert_false(x86_encoding_read(cases[i].bytes, cases[i].length - 1, &encoding));
		assert_true(x86_encoding_read(cases[i].bytes, cases[i].length, &encoding));
		assert_int_equal(encoding.length, cases[i].length);
		assert_int_equal(encoding.upsets_uprobes, cases[i].upsets_uprobes);
		assert_int_equal(encoding.sets_only_vectors, cases[i].sets_only_vectors);
	}
	assert_false(x86_encoding_read(BYTES("\x0f\x84\x00\x00\x00\x00"), &encoding)); /* je */
	assert_false(x86_encoding_read(BYTES("\x62\xf4\x7c\x18\x8f\xc3"), &encoding)); /* APX has other rules. */
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_arm_jump_is_known_by_its_bits),
		cmocka_unit_test(the_length_of_new_x86_code_follows_from_its_encoding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
