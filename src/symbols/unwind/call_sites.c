#include "src/symbols/unwind/call_sites.h"

#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"

enum {
	LONGEST_X86_CALL = 7, /* Without prefixes. */
	MAX_TAIL_CALLS = 2, /* In a row. */
	LARGEST_CALLER = 64 << 10,
	LARGEST_WRAPPER = 256, /* A larger function is not searched for a tail call of the leaf. */
};

/* AArch64 instructions, without their operands. */
static const uint32_t branch_mask = 0xfc000000, b = 0x14000000, bl = 0x94000000;
static const uint32_t blr_mask = 0xfeff0000, blr = 0xd63f0000; /* With or without pointer authentication. */
static const uint32_t bti_c = 0xd503245f;
static const uint32_t adrp_mask = 0x9f00001f, adrp_x16 = 0x90000010;
static const uint32_t ldr_mask = 0xffc003ff, ldr_x17_at_x16 = 0xf9400211;

static struct dso_address locate(struct maps *maps, uint64_t address)
{
	struct mapping *mapping = maps_find(maps, address);

	return mapping && mapping->mmap.executable ? maps_resolve_code(maps, mapping, address)
	                                           : (struct dso_address){ 0 };
}

static bool read_code(struct maps *maps, uint64_t address, void *bytes, size_t size)
{
	struct dso_address location = locate(maps, address);

	return location.has_address && elf_file_read(&location.dso->file, location.address, bytes, size);
}

/* The length of an indirect call, FF /2, from its ModRM and SIB bytes. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6;
	bool has_sib = mode != 3 && (modrm & 7) == 4;
	bool is_far = mode == 2 || (mode == 0 && ((has_sib ? sib : modrm) & 7) == 5);

	return 2U + has_sib + (is_far ? 4 : mode == 1);
}

static bool ends_in_x86_call(const uint8_t bytes[LONGEST_X86_CALL + 1])
{
	for (size_t length = 2; length <= LONGEST_X86_CALL; length++) {
		const uint8_t *start = bytes + LONGEST_X86_CALL - length;

		if ((start[0] == 0xe8 && length == 5) || (start[0] == 0xff && (start[1] >> 3 & 7) == 2 &&
		                                          indirect_call_length(start[1], start[2]) == length))
			return true;
	}
	return false;
}

bool call_sites_is_return_address(struct maps *maps, uint64_t address)
{
	const struct mapping *mapping = maps_find(maps, address - 1);
	uint8_t bytes[LONGEST_X86_CALL + 1] = { 0 };
	uint32_t word = 0;

	if (!mapping || !mapping->mmap.executable)
		return false;
	if (!locate(maps, address - 1).has_address)
		return true;
	if (FRAME_RECORD_IS_ON_TOP)
		return read_code(maps, address - LONGEST_X86_CALL, bytes, LONGEST_X86_CALL) && ends_in_x86_call(bytes);
	return read_code(maps, address - sizeof word, &word, sizeof word) &&
	       ((word & branch_mask) == bl || (word & blr_mask) == blr);
}

/* The function at an address of the process, with its address in the process too. */
static bool find_function(struct maps *maps, uint64_t address, struct elf_symbol *function)
{
	struct dso_address location = locate(maps, address);

	if (!location.has_address || !dso_find_function(location.dso, location.address, function))
		return false;
	function->address += address - location.address;
	return true;
}

uint64_t call_sites_function_start(struct maps *maps, uint64_t address)
{
	struct elf_symbol function;

	return find_function(maps, address, &function) ? function.address : 0;
}

struct leaf_search {
	struct maps *maps;
	uint64_t leaf;
	int memory_fd;
	struct leaf_callers found;
};

static int64_t sign_extend(uint32_t field, unsigned bits)
{
	int64_t sign = INT64_C(1) << (bits - 1);

	return ((field & (2 * sign - 1)) ^ sign) - sign;
}

/* The target of the direct call before a return address; 0 if no such call is there. */
static uint64_t direct_call_target(struct maps *maps, uint64_t return_address)
{
	uint32_t word = 0;
	uint8_t opcode = 0;

	if (!read_code(maps, return_address - sizeof word, &word, sizeof word))
		return 0;
	if (!FRAME_RECORD_IS_ON_TOP)
		return (word & branch_mask) == bl ? return_address - sizeof word + (uint64_t)(4 * sign_extend(word, 26))
		                                  : 0;
	return read_code(maps, return_address - sizeof word - 1, &opcode, 1) && opcode == 0xe8
	               ? return_address + (uint64_t)sign_extend(word, 32)
	               : 0;
}

bool call_sites_may_lead_to(struct maps *maps, uint64_t return_address, uint64_t callee)
{
	uint64_t target = direct_call_target(maps, return_address);

	return !target || locate(maps, target).dso != locate(maps, callee).dso ||
	       target == call_sites_function_start(maps, callee);
}

/* Where a B or BL leads. An entry of the procedure linkage table leads on to the address in its slot. */
static uint64_t target_of(const struct leaf_search *search, uint64_t address, uint32_t branch)
{
	uint64_t target = address + (uint64_t)(4 * sign_extend(branch, 26));
	uint32_t words[3];

	if (!read_code(search->maps, target, words, sizeof words))
		return 0;
	const uint32_t *stub = words + (words[0] == bti_c);

	if ((stub[0] & adrp_mask) != adrp_x16 || (stub[1] & ldr_mask) != ldr_x17_at_x16)
		return target;
	int64_t pages = sign_extend((stub[0] >> 5 << 2) | (stub[0] >> 29 & 3), 21);
	uint64_t slot = ((target + 4 * (uint64_t)(stub - words)) & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096) +
	                UINT64_C(8) * (stub[1] >> 10 & 0xfff);

	if (slot > INT64_MAX || pread(search->memory_fd, &target, sizeof target, (off_t)slot) != sizeof target)
		return 0;
	return target & CODE_ADDRESS_MASK;
}

/* The instructions of the function that starts here, for the caller to free; NULL if there is none up to that size. */
static uint32_t *read_function(struct maps *maps, uint64_t start, size_t largest, size_t *count)
{
	struct elf_symbol function;

	*count = 0;
	if (!find_function(maps, start, &function) || function.address != start || function.size > largest)
		return NULL;
	uint32_t *words = alloc_zeroed(function.size / sizeof *words + 1, sizeof *words);

	if (read_code(maps, start, words, function.size))
		*count = function.size / sizeof *words;
	return words;
}

/* The target of the instruction at `index` if it is a jump out of its function; otherwise 0. */
static uint64_t tail_call_at(const struct leaf_search *search, uint64_t start, const uint32_t *words, size_t count,
                             size_t index)
{
	bool leaves = (words[index] & branch_mask) == b && index + (uint64_t)sign_extend(words[index], 26) >= count;

	return leaves ? target_of(search, start + 4 * index, words[index]) : 0;
}

static bool leads_to_leaf(const struct leaf_search *search, uint64_t start, int tail_calls_left)
{
	bool leads = start == search->leaf;
	size_t count = 0;
	uint32_t *words =
		!leads && tail_calls_left ? read_function(search->maps, start, LARGEST_WRAPPER, &count) : NULL;

	for (size_t i = 0; i < count && !leads; i++) {
		uint64_t next = tail_call_at(search, start, words, count, i);

		leads = next && leads_to_leaf(search, next, tail_calls_left - 1);
	}
	free(words);
	return leads;
}

static void add_caller(struct leaf_callers *found, struct leaf_caller caller)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->callers[i].call == caller.call)
			return;
	found->has_more |= found->count == COUNT_OF(found->callers);
	if (!found->has_more)
		found->callers[found->count++] = caller;
}

static void search_function(struct leaf_search *search, uint64_t start, int tail_calls_left)
{
	struct leaf_caller caller = { 0 };
	size_t count = 0;
	uint32_t *words = read_function(search->maps, start, LARGEST_CALLER, &count);

	for (size_t i = 0; i < count; i++) {
		uint64_t address = start + 4 * i;
		uint64_t next = tail_calls_left ? tail_call_at(search, start, words, count, i) : 0;

		if (next)
			search_function(search, next, tail_calls_left - 1);
		/* Like any caller's address, these lie on the last byte of the call. */
		if ((words[i] & branch_mask) == bl &&
		    leads_to_leaf(search, target_of(search, address, words[i]), MAX_TAIL_CALLS))
			caller = (struct leaf_caller){ address + 3, caller.call ? start : address + 3 };
	}
	if (caller.call)
		add_caller(&search->found, caller);
	free(words);
}

struct leaf_callers call_sites_find_leaf_callers(struct maps *maps, uint64_t return_address, uint64_t leaf)
{
	struct leaf_search search = { maps, .leaf = leaf };
	uint64_t address = return_address - 4;
	uint32_t call = 0;

	if (!read_code(maps, address, &call, sizeof call) || (call & branch_mask) != bl)
		return search.found;
	search.memory_fd = procfs_open("%d/task/%d/mem", maps->pid, maps->tid);
	search_function(&search, target_of(&search, address, call), MAX_TAIL_CALLS);
	if (search.memory_fd >= 0)
		close(search.memory_fd);
	return search.found;
}
