/* A call's arguments and its result, as people read them and as cells for programs. */
#pragma once

#include "src/model/call_detail.h"
#include "ui/table/cell.h"

/* The position after the value at `position` and its members. */
size_t call_arguments_next(const struct call_detail *detail, size_t position);
/* Appends a value without its name, as in `"abc"`, `{x=1, y=?}` or `0x7ffd3c`. */
void call_arguments_append(const struct call_detail *detail, size_t position, char *text, size_t size);
/* Appends all the arguments, as in `fd=3, name="abc"`, or the result. */
void call_arguments_append_all(const struct call_detail *detail, bool of_result, char *text, size_t size);

/* An object with the arguments by name, and the result or else null. Both borrow from the detail. */
struct cell call_arguments_read_all(const struct call_detail *detail);
struct cell call_arguments_read_result(const struct call_detail *detail);
