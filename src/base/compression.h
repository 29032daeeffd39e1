/* Compressing and expanding with zlib. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

/* Expands a zlib stream. False unless it fills `to` exactly, or once another thread has set `*is_cancelled`. */
bool compression_expand(const void *from, size_t from_size, void *to, size_t to_size, const atomic_bool *is_cancelled);
/* Makes a zlib stream of `*to_size` bytes, for the caller to free. */
void *compression_shrink(const void *from, size_t from_size, size_t *to_size);
/* Writes fewer than 4 GiB of bytes as a gzip file. */
void compression_write_gzip(FILE *out, const void *bytes, size_t size);
