/*
 * What the fuzz targets share. Each is linked with libFuzzer or with seeded_driver.c, and runs in a folder that
 * seeds.py has prepared, where it may write.
 */
#pragma once

#include <stdint.h>

#include "src/base/error.h"

/* Each target defines this. It aborts if a property does not hold. */
void fuzz_one(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) REQUIRE_OF("", condition)
/* Shows `text` if it fails. */
#define REQUIRE_OF(text, condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition, text))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition, const char *text);

/* Valid UTF-8 that cannot steer a terminal. */
void fuzz_require_clean(const char *text);
/* Clean, of the form "cause; remedy", and with a status that tells of failure. */
void fuzz_require_error(const struct error *err);
/* Whole lines, each clean, and with `is_json` each a record. Frees the text. */
void fuzz_require_lines(char *text, size_t size, bool is_json);

/* The input up to its first zero, in an allocation that ends with it. */
char *fuzz_text(const uint8_t *data, size_t size);
/* `mode` is that of fopen(). */
void fuzz_write_file(const char *path, const char *mode, const void *data, size_t size);
/* For the caller to free. A zero follows it. */
void *fuzz_read_file(const char *path, size_t *size);

/* What is left of a binary input. */
struct input {
	const uint8_t *data;
	size_t size;
};

/* Little-endian, with zeros past the end. */
uint64_t fuzz_take(struct input *input, size_t bytes);
