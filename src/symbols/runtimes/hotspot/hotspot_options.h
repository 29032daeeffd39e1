/* Looks for an option of a running HotSpot JVM without reading its memory. The call may block. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Whether this text, such as "+PreserveFramePointer", is in the JVM's command line or environment, or in its file of
 * counters, which also lists the options that came from files.
 */
bool hotspot_options_have(pid_t pid, int root_fd, const char *option);
