/*
 * Reads the call instructions in a process's code, to check a return address, and on AArch64 to find out which function
 * has called a leaf function: a leaf keeps its return address in the link register, which /proc does not give.
 */
#pragma once

#include "src/symbols/maps.h"

/* Whether the address is in a binary's code, just after a call instruction. Any address in generated code passes. */
bool call_sites_is_return_address(struct maps *maps, uint64_t address);
/*
 * Whether the call before a return address can have led straight to the function that holds `callee`. Only a direct
 * call of another function of the same binary cannot, although that function may then have jumped there.
 */
bool call_sites_may_lead_to(struct maps *maps, uint64_t return_address, uint64_t callee);

/*
 * For AArch64. Follows the direct call before `return_address` to its function, also through the procedure linkage
 * table and tail calls, and lists the functions so reached that call the function at `leaf`.
 */
struct leaf_callers call_sites_find_leaf_callers(struct maps *maps, uint64_t return_address, uint64_t leaf);
/* The start of the function that holds this address of the process; 0 if it is not known. */
uint64_t call_sites_function_start(struct maps *maps, uint64_t address);
