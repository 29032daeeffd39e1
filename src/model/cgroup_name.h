/* The names by which people know services and containers, worked out from the paths of their cgroups alone. */
#pragma once

#include <stddef.h>

/*
 * Writes printable text such as "nginx.service", "docker 3f2a9c1b7d04", "pod 8c1f2d3e/3f2a9c1b7d04" or "lxc web". Any
 * other path stays as it is, but loses its start if it does not fit. NULL gives "(unknown)".
 */
void cgroup_name_shorten(const char *path, char *name, size_t size);
