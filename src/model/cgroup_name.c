#include "src/model/cgroup_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

#define HEX_DIGITS "0123456789abcdef"

enum {
	PATH_SIZE = 1024,
	CONTAINER_ID_LENGTH = 64,
	SHORT_ID_LENGTH = 12, /* As docker ps and crictl ps print it. */
	POD_ID_LENGTH = 32, /* Without the dashes that most have. */
	SHORT_POD_ID_LENGTH = 8,
};

/* What a path has told so far, from the root down. */
struct cgroup_naming {
	char name[PATH_SIZE];
	const char *parent; /* The folder above the present one. */
	const char *pod; /* The id of the Kubernetes pod; or NULL. */
	bool is_in_kubernetes;
	bool is_in_container; /* What lies below is the container's own business. */
};

/* systemd writes a byte that a unit's name may not have as \xNN. */
static void unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		if (from[0] == '\\' && from[1] == 'x' && strspn(from + 2, HEX_DIGITS) >= 2) {
			long byte = strtol((char[]){ from[2], from[3], '\0' }, NULL, 16);

			*to = (char)(byte ? byte : '?');
			from += strlen("\\x2d");
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) > strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* The first run of exactly as many hexadecimal digits as a container's id has; or NULL. */
static const char *find_container_id(const char *folder)
{
	for (; *(folder += strcspn(folder, HEX_DIGITS)); folder += strspn(folder, HEX_DIGITS))
		if (strspn(folder, HEX_DIGITS) == CONTAINER_ID_LENGTH)
			return folder;
	return NULL;
}

/* The id in "podID" or "kubepods-burstable-podID.slice"; or NULL. */
static const char *find_pod_id(const char *folder)
{
	for (; (folder = strstr(folder, "pod")); folder++)
		if (strspn(folder + strlen("pod"), HEX_DIGITS "-_") >= POD_ID_LENGTH)
			return folder + strlen("pod");
	return NULL;
}

/* With systemd's driver the runtime is in the container's folder, and with the cgroupfs driver in the one above. */
static const char *runtime_of(const char *folder, const char *parent)
{
	static const char *const runtimes[][2] = {
		{ "libpod-conmon", "conmon" }, { "crio-conmon", "conmon" }, { "docker", "docker" },
		{ "libpod", "podman" },        { "crio", "cri-o" },         { "containerd", "containerd" },
		{ "nerdctl", "containerd" },   { "moby", "docker" },        { "k8s.io", "containerd" },
	};

	for (size_t i = 0; i < 2 * COUNT_OF(runtimes); i++)
		if (strstr(i < COUNT_OF(runtimes) ? folder : parent, runtimes[i % COUNT_OF(runtimes)][0]))
			return runtimes[i % COUNT_OF(runtimes)][1];
	return strcmp(parent, "default") == 0 ? "containerd" : "container";
}

static bool name_container(struct cgroup_naming *naming, const char *folder)
{
	const char *id = find_container_id(folder);
	const char *lxc = text_after(folder, "lxc.payload.");
	const char *machine = ends_with(folder, ".scope") ? text_after(folder, "machine-") : NULL;

	if (id && naming->pod)
		snprintf(naming->name, PATH_SIZE, "pod %.*s/%.*s%s", SHORT_POD_ID_LENGTH, naming->pod, SHORT_ID_LENGTH,
		         id, strstr(folder, "conmon") ? " conmon" : "");
	else if (id)
		snprintf(naming->name, PATH_SIZE, "%s %.*s", runtime_of(folder, naming->parent), SHORT_ID_LENGTH, id);
	else if (lxc || strcmp(naming->parent, "lxc") == 0 || strcmp(naming->parent, "lxc.payload") == 0)
		snprintf(naming->name, PATH_SIZE, "lxc %s", lxc ? lxc : folder);
	else if (machine)
		snprintf(naming->name, PATH_SIZE, "machine %.*s", (int)(strlen(machine) - strlen(".scope")), machine);
	else
		return false;
	return true;
}

static void take_folder(struct cgroup_naming *naming, const char *folder)
{
	bool is_unit = ends_with(folder, ".service") || ends_with(folder, ".scope") || ends_with(folder, ".slice") ||
	               ends_with(folder, ".socket") || ends_with(folder, ".mount");

	naming->is_in_kubernetes |= strstr(folder, "kubepods") != NULL;
	const char *pod = naming->is_in_kubernetes ? find_pod_id(folder) : NULL;

	naming->pod = pod ? pod : naming->pod;
	if (naming->is_in_container) {
		if (ends_with(folder, ".service") || ends_with(folder, ".scope"))
			text_append(naming->name, PATH_SIZE, "/%s", folder);
	} else if (name_container(naming, folder)) {
		naming->is_in_container = true;
	} else if (pod) {
		snprintf(naming->name, PATH_SIZE, "pod %.*s", SHORT_POD_ID_LENGTH, pod);
	} else if (is_unit) {
		snprintf(naming->name, PATH_SIZE, "%s", folder);
	} else {
		text_append(naming->name, PATH_SIZE, "/%s", folder);
	}
	naming->parent = folder;
}

void cgroup_name_shorten(const char *path, char *name, size_t size)
{
	struct cgroup_naming naming = { .parent = "" };
	char copy[PATH_SIZE];

	snprintf(copy, sizeof copy, "%s", path ? path : "");
	for (char *rest = copy, *folder; (folder = strsep(&rest, "/"));) {
		unescape(folder);
		if (*folder)
			take_folder(&naming, folder);
	}
	const char *start = *naming.name ? naming.name : path ? "/" : "(unknown)";

	/* The end of a path says most. */
	while (*naming.name == '/' && strlen(start) >= size && strchr(start + 1, '/'))
		start = strchr(start + 1, '/') + 1;
	text_copy_clean(name, size, start);
}
