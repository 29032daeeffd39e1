#include "events/encode.h"

/* The kernel's header must come first, or libpfm declares an older copy of it. */
#include <linux/perf_event.h>

#include <perfmon/pfmlib_perf_event.h>

static int encode(const char *name, int default_levels, struct perf_event_attr *attributes, int *index)
{
	pfm_perf_encode_arg_t request = { .attr = attributes, .size = sizeof request };

	*attributes = (struct perf_event_attr){ 0 };
	int result = pfm_get_os_event_encoding(name, default_levels, PFM_OS_PERF_EVENT, &request);

	*index = request.idx;
	return result;
}

bool encode_event(const char *name, struct encoding *encoding, struct error *err)
{
	struct perf_event_attr attributes;
	struct perf_event_attr narrow;
	pfm_event_info_t info = { .size = sizeof info };
	int index = 0;
	int result = pfm_initialize(); /* Only the first call does any work. */

	if (result != PFM_SUCCESS)
		return error_set(err, "libpfm4 cannot start (%s); unset the LIBPFM_* variables", pfm_strerror(result));
	result = encode(name, PFM_PLM0 | PFM_PLM3, &attributes, &index);
	if (result == PFM_ERR_NOTFOUND)
		return error_set_status(err, STATUS_USAGE,
		                        "unknown event '%s'; use a name that libpfm4 knows, such as page-faults, "
		                        "context-switches or cycles",
		                        name);
	if (result != PFM_SUCCESS)
		return error_set_status(err, STATUS_USAGE,
		                        "cannot encode the event '%s' (%s); write it as EVENT[:UMASK][:u][:k]", name,
		                        pfm_strerror(result));
	if (attributes.exclude_user && attributes.exclude_kernel)
		return error_set_status(err, STATUS_USAGE,
		                        "the event '%s' leaves out both user and kernel mode; add :u or :k", name);
	/* A scope was given if another default does not change it. */
	encode(name, PFM_PLM3, &narrow, &index);
	*encoding = (struct encoding){
		.code = { attributes.type, attributes.config, attributes.config1, attributes.config2,
		          attributes.exclude_guest, attributes.exclude_host },
		.scope = (attributes.exclude_user ? 0 : SCOPE_USER) | (attributes.exclude_kernel ? 0 : SCOPE_KERNEL),
		.scope_was_given = narrow.exclude_kernel == attributes.exclude_kernel,
		.description = pfm_get_event_info(index, PFM_OS_PERF_EVENT, &info) == PFM_SUCCESS ? info.desc : "",
	};
	return true;
}
