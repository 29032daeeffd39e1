/* Puts hardware events into groups, whose members the kernel counts at the same times. */
#pragma once

#include "src/model/event.h"

/*
 * Joins the groups of the events with these ids, and passes over those that need no counter of the core. False, with
 * nothing changed, if the PMU cannot run so many at once.
 */
bool grouping_join(struct event_list *list, const unsigned *ids, size_t count);
