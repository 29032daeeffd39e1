#include "src/symbols/elf/debuginfod.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/symbols/shared_library.h"

/* The functions of <elfutils/debuginfod.h>, whose client is opaque. All have been there since version 0.179. */
struct debuginfod_library {
	void *(*begin)(void);
	void (*end)(void *client);
	void (*set_progress)(void *client, int (*report)(void *client, long done, long total));
	void (*set_data)(void *client, void *data);
	void *(*get_data)(void *client);
	const char *(*get_url)(void *client);
	int (*find)(void *client, const unsigned char *id, int length, char **path);
};

static void *find_function(const char *name, struct error *why)
{
	static const struct shared_library library = { "libdebuginfod.so.1",
		                                       "libdebuginfod1 (elfutils-debuginfod-client on Fedora)" };

	return shared_library_function(&library, name, why);
}

static bool load_library(struct debuginfod_library *library, struct error *why)
{
	return (library->begin = find_function("debuginfod_begin", why)) &&
	       (library->end = find_function("debuginfod_end", why)) &&
	       (library->set_progress = find_function("debuginfod_set_progressfn", why)) &&
	       (library->set_data = find_function("debuginfod_set_user_data", why)) &&
	       (library->get_data = find_function("debuginfod_get_user_data", why)) &&
	       (library->get_url = find_function("debuginfod_get_url", why)) &&
	       (library->find = find_function("debuginfod_find_debuginfo", why));
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* These are the rules of debuginfod_find_debuginfo(3). */
bool debuginfod_cache_path(const struct build_id *id, char path[PATH_MAX])
{
	const char *home = variable("HOME") ? variable("HOME") : "";
	char text[BUILD_ID_TEXT_SIZE];

	snprintf(path, PATH_MAX, "%s/.debuginfod_client_cache", home);
	if (variable("DEBUGINFOD_CACHE_PATH"))
		snprintf(path, PATH_MAX, "%s", variable("DEBUGINFOD_CACHE_PATH"));
	else if (access(path, F_OK) < 0 && variable("XDG_CACHE_HOME"))
		snprintf(path, PATH_MAX, "%s/debuginfod_client", variable("XDG_CACHE_HOME"));
	else if (access(path, F_OK) < 0)
		snprintf(path, PATH_MAX, "%s/.cache/debuginfod_client", home);
	bool exists = access(path, F_OK) == 0;

	build_id_format(id, text);
	text_append(path, PATH_MAX, "/%s/debuginfo", text);
	return exists && id->length;
}

bool debuginfod_check_servers(struct error *err)
{
	const char *urls = variable("DEBUGINFOD_URLS");

	return (urls && urls[strspn(urls, TEXT_SPACE)]) ||
	       error_set(err,
	                 "DEBUGINFOD_URLS names no server; set it to the address of your distribution's debuginfod "
	                 "server, and keep it through sudo with --preserve-env=DEBUGINFOD_URLS");
}

static int take_progress(void *client, long done, long total)
{
	struct debuginfod_library library;

	if (!load_library(&library, &(struct error){ 0 }))
		return 0;
	struct debuginfod_fetch *fetch = library.get_data(client);

	/* Without a URL, the numbers count the files of the cache that it is cleaning, or its rounds of waiting. */
	if (library.get_url(client)) {
		fetch->received_bytes = done;
		fetch->total_bytes = total > 0 ? total : 0;
	}
	return fetch->job.is_cancelled;
}

/* ENOENT also comes if the cache cannot be created, as for a user without a home folder. */
static void explain(const struct build_id *id, int error_number, struct error *why)
{
	char path[PATH_MAX];
	bool has_cache = debuginfod_cache_path(id, path);

	if (error_number == ENOENT && has_cache)
		error_set(why,
		          "no server in DEBUGINFOD_URLS has its debug file; install its debug package, or build it "
		          "with -g");
	else if (error_number == EFBIG)
		error_set(why, "its debug file is larger than DEBUGINFOD_MAXSIZE; raise that");
	else if (!has_cache || error_number == EACCES || error_number == EROFS || error_number == ENOSPC)
		error_set(why,
		          "its debug file cannot be put into the cache (%s); name another folder in "
		          "DEBUGINFOD_CACHE_PATH",
		          strerror(error_number));
	else
		error_set(why, "its debug file could not be fetched (%s); check DEBUGINFOD_URLS and the network",
		          strerror(error_number));
}

static void run_fetch(struct background_job *job)
{
	struct debuginfod_fetch *fetch = (struct debuginfod_fetch *)job;
	struct debuginfod_library library;

	if (!load_library(&library, &fetch->failure))
		return;
	void *client = alloc_check(library.begin());

	library.set_data(client, fetch);
	library.set_progress(client, take_progress);
	int fd = library.find(client, fetch->id.bytes, (int)fetch->id.length, NULL);

	if (fd < 0)
		explain(&fetch->id, -fd, &fetch->failure);
	else
		close(fd);
	library.end(client);
}

struct debuginfod_fetch *debuginfod_start(const struct build_id *id)
{
	struct debuginfod_fetch *fetch = alloc_zeroed(1, sizeof *fetch);

	fetch->id = *id;
	if (debuginfod_check_servers(&fetch->failure))
		background_job_start(&fetch->job, run_fetch);
	else
		fetch->job.is_done = true;
	return fetch;
}
