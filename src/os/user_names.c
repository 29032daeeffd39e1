#include "src/os/user_names.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/text.h"

/* Shared between the cache and a lookup that is under way, which may outlive the cache. */
struct user_entry {
	atomic_uint references;
	atomic_bool is_looked_up;
	uid_t uid;
	char name[USER_NAME_SIZE]; /* Empty if the uid has none. */
};

static void release(struct user_entry *entry)
{
	if (atomic_fetch_sub(&entry->references, 1) == 1)
		free(entry);
}

static void run_lookup(void *data)
{
	struct user_entry *entry = *(struct user_entry **)data;
	struct passwd record;
	struct passwd *found = NULL;
	char strings[16384];

	getpwuid_r(entry->uid, &record, strings, sizeof strings, &found);
	if (found)
		text_copy_clean(entry->name, sizeof entry->name, found->pw_name);
	entry->is_looked_up = true;
}

static void discard_lookup(void *data)
{
	release(*(struct user_entry **)data);
}

static void look_up(struct user_names *names, struct user_entry *entry)
{
	struct worker_job job = { .pid = (pid_t)entry->uid,
		                  .patience_ns = 100 * NS_PER_MS,
		                  .run = run_lookup,
		                  .discard = discard_lookup,
		                  .data = &entry,
		                  .size = sizeof(struct user_entry *) };

	entry->references++;
	if (worker_run(&names->workers, &job))
		entry->references--;
}

void user_names_copy(struct user_names *names, uid_t uid, char name[USER_NAME_SIZE])
{
	uint32_t position = key_map_find(&names->positions, uid);

	if (!position) {
		vector_push(&names->entries,
		            alloc_copy(&(struct user_entry){ .references = 1, .uid = uid }, sizeof(struct user_entry)));
		position = key_map_add(&names->positions, uid, names->entries.count);
	}
	struct user_entry *entry = names->entries.items[position - 1];

	if (!entry->is_looked_up && entry->references == 1)
		look_up(names, entry);
	if (entry->is_looked_up && *entry->name)
		memcpy(name, entry->name, USER_NAME_SIZE);
	else
		snprintf(name, USER_NAME_SIZE, "%u", uid);
}

void user_names_free(struct user_names *names)
{
	VECTOR_EACH (struct user_entry, entry, &names->entries)
		release(entry);
	vector_free(&names->entries);
	key_map_free(&names->positions);
	worker_close_pool(&names->workers);
}
