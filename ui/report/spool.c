#include "ui/report/spool.h"

#include <errno.h>
#include <stdlib.h>

enum {
	MEMORY_LIMIT = 1 << 20
};

void spool_open(struct spool *spool)
{
	spool->file = NULL;
	sink_open(&spool->sink, -1, "the file in /tmp that holds the totals of exited tasks", -1);
}

bool spool_settle(struct spool *spool)
{
	if (ftell(spool->sink.text) < MEMORY_LIMIT)
		return true;
	if (!spool->file)
		spool->file = tmpfile();
	if (spool->file)
		spool->sink.fd = fileno(spool->file);
	else
		spool->sink.failure = errno;
	return sink_flush(&spool->sink);
}

void spool_drain(struct spool *spool, struct sink *to)
{
	char *line = NULL;
	size_t size = 0;

	if (spool->file) {
		rewind(spool->file);
		while (getline(&line, &size, spool->file) > 0) {
			fputs(line, to->text);
			if (ftell(to->text) >= MEMORY_LIMIT)
				sink_flush(to);
		}
		free(line);
	}
	fflush(spool->sink.text);
	fwrite(spool->sink.bytes, 1, spool->sink.size, to->text);
}

bool spool_close(struct spool *spool, struct error *err)
{
	rewind(spool->sink.text);
	bool written = sink_close(&spool->sink, err);

	if (spool->file)
		fclose(spool->file);
	return written;
}
