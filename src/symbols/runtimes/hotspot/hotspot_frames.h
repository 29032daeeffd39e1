/*
 * Unwinds the frames of a HotSpot JVM's generated code, on x86-64 and AArch64. Its compilers use the frame pointer as
 * an ordinary register, but give each method a frame of a fixed size. Its interpreter keeps a frame pointer, and near
 * that the method and the place in its bytecode.
 */
#pragma once

#include "src/symbols/runtimes/hotspot/hotspot_code.h"

/* These are step() and find_frames() of `struct runtime`. */
enum runtime_step hotspot_frames_step(struct hotspot_code *code, uint64_t address, bool is_innermost,
                                      struct unwind_frame *frame, uint64_t *shown);
size_t hotspot_frames_find(struct hotspot_code *code, uint64_t address, struct runtime_frame frames[MAX_INLINE_DEPTH]);
