/* The key that asks a running JVM to write its perf map. That takes a signal, so the user confirms it first. */
#pragma once

#include "ui/screen/view.h"

/* The `run` function of a `struct action`. It chooses the process with the most samples in a JVM's or generated code.
 */
void jvm_request_ask(struct view *view, int key);
