/*
 * A cache of user names. A lookup may go over the network, so a worker thread makes it, and a user whose name is slow
 * to come is shown as a number until it does. A cache belongs to one thread; zeroed means empty.
 */
#pragma once

#include "src/base/key_map.h"
#include "src/model/row.h"
#include "src/os/worker.h"

struct user_names {
	struct vector entries;
	struct key_map positions; /* From a uid to its position in `entries`, counted from 1. */
	struct worker_pool workers;
};

void user_names_copy(struct user_names *names, uid_t uid, char name[USER_NAME_SIZE]);
void user_names_free(struct user_names *names);
