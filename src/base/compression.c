#include "src/base/compression.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"

enum {
	CHUNK_BYTES = 8 << 20, /* How much is expanded between two looks for a cancellation. */
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
};

bool compression_expand(const void *from, size_t from_size, void *to, size_t to_size, const atomic_bool *is_cancelled)
{
	z_stream stream = { .next_in = from, .avail_in = (uInt)from_size, .next_out = to };
	int result = inflateInit(&stream);

	while (result == Z_OK && !*is_cancelled) {
		stream.avail_out = (uInt)min_u64(to_size - stream.total_out, CHUNK_BYTES);
		result = inflate(&stream, Z_NO_FLUSH);
	}
	bool is_whole = result == Z_STREAM_END && stream.total_out == to_size;

	inflateEnd(&stream);
	return is_whole;
}

void *compression_shrink(const void *from, size_t from_size, size_t *to_size)
{
	uLongf size = compressBound(from_size);
	Bytef *to = alloc_resize(NULL, size, 1);

	/* Only a lack of memory makes this fail. */
	alloc_check(compress(to, &size, from, from_size) == Z_OK ? to : NULL);
	*to_size = size;
	return to;
}

void compression_write_gzip(FILE *out, const void *bytes, size_t size)
{
	z_stream stream = { .next_in = bytes, .avail_in = (uInt)size };

	/* Only a lack of memory makes this fail. */
	deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
	alloc_check(stream.state);
	stream.avail_out = (uInt)deflateBound(&stream, size);
	Bytef *packed = alloc_zeroed(stream.avail_out, 1);

	stream.next_out = packed;
	deflate(&stream, Z_FINISH);
	fwrite(packed, 1, stream.total_out, out);
	deflateEnd(&stream);
	free(packed);
}
