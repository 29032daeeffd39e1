#include "src/waits/endpoints.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/shared_text.h"
#include "src/base/text.h"
#include "src/os/file_locks.h"
#include "src/os/procfs.h"

enum {
	MAX_KNOWN = 4096,
	MAX_SHARERS = 16, /* If more processes than this have a pipe's other end, none of them is named. */
};

/* For how long an answer holds. Files are renamed, and the inode of a deleted one is soon used again. */
static const uint64_t name_lifetime_ns = 100 * NS_PER_MS;
static const uint64_t peer_lifetime_ns = 2 * NS_PER_SECOND;
static const uint64_t index_lifetime_ns = 250 * NS_PER_MS;
static const uint64_t locks_lifetime_ns = 100 * NS_PER_MS;

/* What is known of one file, pipe or socket. */
struct endpoint {
	struct open_file file;
	const char *name; /* A retained shared text; or NULL. */
	uint64_t named_ns;
	bool has_facts; /* For a socket. */
	struct socket_facts facts;
	struct other_party peers[2]; /* The other end, for input and for output. */
	uint64_t peer_found_ns[2];
	struct descriptor holder; /* Through which its lock was last seen to be held; its pid is 0 if it was not. */
	uint64_t holder_sought_ns;
};

void endpoints_open(struct endpoints *endpoints)
{
	endpoints->allowance = (struct allowance){ 0.002, .most_ns = 200.0 * NS_PER_MS };
}

static void forget(struct endpoints *endpoints, struct endpoint *endpoint)
{
	id_map_remove(&endpoints->known, (pid_t)endpoint->file.inode, endpoint);
	shared_text_release(endpoint->name);
	free(endpoint);
}

void endpoints_close(struct endpoints *endpoints)
{
	ID_MAP_EACH (struct endpoint, endpoint, &endpoints->known)
		forget(endpoints, endpoint);
	free(endpoints->sockets.entries.items);
	free(endpoints->index.entries.items);
	free(endpoints->locks);
}

static struct endpoint *find_endpoint(struct endpoints *endpoints, const struct open_file *file)
{
	struct endpoint *endpoint = id_map_find(&endpoints->known, (pid_t)file->inode);

	if (endpoint && endpoint->file.inode == file->inode && endpoint->file.device == file->device)
		return endpoint;
	if (endpoint || id_map_count(&endpoints->known) >= MAX_KNOWN)
		forget(endpoints, endpoint ? endpoint : id_map_oldest(&endpoints->known));
	endpoint = alloc_copy(&(struct endpoint){ .file = *file }, sizeof *endpoint);
	id_map_put(&endpoints->known, (pid_t)file->inode, endpoint);
	return endpoint;
}

void endpoints_classify(const struct awaited_file *awaited, struct wait *wait)
{
	mode_t type = awaited->file.type;

	if (wait->kind == WAIT_LOCK)
		return;
	wait->kind = type == S_IFSOCK                                        ? WAIT_NETWORK
	             : type == S_IFIFO                                       ? WAIT_PIPE
	             : type == S_IFREG || type == S_IFDIR || type == S_IFBLK ? WAIT_DISK
	             : type == S_IFCHR                                       ? WAIT_OTHER
	                                                                     : WAIT_POLL;
	wait->is_idle = !awaited->is_output && wait->kind != WAIT_DISK && wait->kind != WAIT_PIPE;
}

static void set_name(struct endpoint *endpoint, const char *name)
{
	if (!endpoint->name || strcmp(endpoint->name, name) != 0) {
		shared_text_release(endpoint->name);
		endpoint->name = shared_text_create(name);
	}
	endpoint->named_ns = clock_now();
}

static void name_socket(struct endpoints *endpoints, struct endpoint *endpoint, struct descriptor descriptor)
{
	char protocol[32];
	char name[SOCKET_ADDRESS_SIZE];
	uint64_t mark = 0;

	sockets_read_protocol(descriptor, protocol, sizeof protocol);
	if (text_after(protocol, "UNIX")) {
		endpoint->has_facts = sockets_describe_unix(endpoint->file.inode, &endpoint->facts);
	} else if ((text_after(protocol, "TCP") || text_after(protocol, "UDP")) &&
	           allowance_begin(&endpoints->allowance, &mark)) {
		if (!sockets_describe_inet(&endpoints->sockets, endpoint->file.inode, &endpoint->facts) ||
		    endpoint->has_facts)
			sockets_read_table(&endpoints->sockets, descriptor.pid);
		endpoint->has_facts =
			sockets_describe_inet(&endpoints->sockets, endpoint->file.inode, &endpoint->facts);
		allowance_end(&endpoints->allowance, mark);
	}
	snprintf(name, sizeof name, "a %s socket",
	         text_after(protocol, "UNIX") ? "Unix"
	         : *protocol                  ? protocol
	                                      : "closed");
	set_name(endpoint, endpoint->has_facts && *endpoint->facts.address ? endpoint->facts.address : name);
}

static void name_file(struct endpoint *endpoint, const struct awaited_file *awaited)
{
	char link[PATH_MAX];
	struct open_file now;

	/* The descriptor may have been closed and used again since the thread was seen to wait on it. */
	if (open_files_read_link(awaited->descriptor, link, sizeof link) &&
	    open_files_identify(awaited->descriptor, &now) && now.inode == awaited->file.inode)
		set_name(endpoint, text_after(link, "anon_inode:") ? text_after(link, "anon_inode:") : link);
}

void endpoints_describe(struct endpoints *endpoints, const struct awaited_file *awaited, struct wait *wait)
{
	struct endpoint *endpoint = find_endpoint(endpoints, &awaited->file);
	bool is_stale = clock_now() - endpoint->named_ns > name_lifetime_ns;

	/* All eventfds and their like share one inode. */
	if (awaited->file.type != S_IFSOCK && (is_stale || wait->kind == WAIT_POLL))
		name_file(endpoint, awaited);
	else if (awaited->file.type == S_IFSOCK && is_stale && !endpoint->has_facts)
		name_socket(endpoints, endpoint, awaited->descriptor);
	wait->object = endpoint->name;
	/* A client that reads waits for an answer, and a server for the next request. */
	if (endpoint->has_facts && endpoint->facts.role == SOCKET_CLIENT)
		wait->is_idle = false;
	/* Some files of the kernel, such as its log, are read by waiting for news. */
	if (wait->kind == WAIT_DISK && wait->object &&
	    (text_after(wait->object, "/proc/") || text_after(wait->object, "/sys/") || *wait->object == '[')) {
		wait->kind = WAIT_OTHER;
		wait->is_idle = !awaited->is_output;
	}
}

/* Adds the descriptors with this link that `is_wanted` takes. The index is made anew if it knows of none. */
static void search(struct endpoints *endpoints, const char *link, pid_t except, bool (*is_wanted)(struct descriptor),
                   struct descriptors *wanted)
{
	for (int attempt = 0; attempt < 2 && wanted->all.count == 0; attempt++) {
		struct descriptors found = { 0 };
		uint64_t mark = 0;

		if (!allowance_begin(&endpoints->allowance, &mark))
			return;
		if (attempt > 0 && clock_now() - endpoints->indexed_ns > index_lifetime_ns) {
			open_files_scan(&endpoints->index);
			endpoints->indexed_ns = clock_now();
		}
		open_files_find(&endpoints->index, link, &found);
		for (size_t i = 0; i < found.all.count; i++)
			if (found.all.items[i].pid != except && (!is_wanted || is_wanted(found.all.items[i])))
				ARRAY_PUSH(&wanted->all, found.all.items[i]);
		free(found.all.items);
		allowance_end(&endpoints->allowance, mark);
	}
}

/* Of the processes that share a descriptor, the one that is no parent of another: a shell keeps what it hands down. */
static struct other_party choose_party(const struct descriptors *sharers, struct descriptor *chosen)
{
	struct id_list parents = { 0 };
	struct other_party party = { 0 };
	size_t count = sharers->all.count <= MAX_SHARERS ? sharers->all.count : 0;
	bool is_ambiguous = false;

	for (size_t i = 0; i < count; i++) {
		pid_t pid = 0;
		pid_t parent = 0;

		if (procfs_lineage(sharers->all.items[i].pid, &pid, &parent))
			id_list_push(&parents, parent);
	}
	id_list_sort(&parents);
	for (const struct descriptor *sharer = sharers->all.items; sharer < sharers->all.items + count; sharer++) {
		party.is_inferred |= sharer->pid != sharers->all.items->pid;
		if (id_list_contains(&parents, sharer->pid))
			continue;
		is_ambiguous |= party.pid && party.pid != sharer->pid;
		party.pid = sharer->pid;
		*chosen = *sharer;
	}
	id_list_free(&parents);
	return is_ambiguous ? (struct other_party){ 0 } : party;
}

static bool is_read_only(struct descriptor descriptor)
{
	return !open_files_is_writable(descriptor);
}

struct other_party endpoints_find_peer(struct endpoints *endpoints, pid_t pid, const struct awaited_file *awaited)
{
	struct endpoint *endpoint = find_endpoint(endpoints, &awaited->file);
	bool is_pipe = awaited->file.type == S_IFIFO;
	struct descriptors sharers = { 0 };
	struct descriptor chosen;
	char link[PATH_MAX];

	if (clock_now() - endpoint->peer_found_ns[awaited->is_output] < peer_lifetime_ns)
		return endpoint->peers[awaited->is_output];
	snprintf(link, sizeof link, "socket:[%" PRIu64 "]", endpoint->facts.peer_inode);
	if (is_pipe && open_files_read_link(awaited->descriptor, link, sizeof link))
		search(endpoints, link, 0, awaited->is_output ? is_read_only : open_files_is_writable, &sharers);
	else if (!is_pipe && endpoint->has_facts && endpoint->facts.peer_inode)
		search(endpoints, link, 0, NULL, &sharers);
	/* If the process has the other end itself, one of its own threads may be using it. */
	for (size_t i = 0; i < sharers.all.count; i++)
		sharers.all.count = sharers.all.items[i].pid == pid ? 0 : sharers.all.count;
	endpoint->peers[awaited->is_output] = choose_party(&sharers, &chosen);
	endpoint->peer_found_ns[awaited->is_output] = clock_now();
	free(sharers.all.items);
	return endpoint->peers[awaited->is_output];
}

/* Reads the table of locks anew if it is too old to be trusted. False if there is none that can be. */
static bool read_locks(struct endpoints *endpoints)
{
	uint64_t mark = 0;

	if (clock_now() - endpoints->locks_read_ns < locks_lifetime_ns)
		return endpoints->locks;
	if (!allowance_begin(&endpoints->allowance, &mark))
		return false;
	free(endpoints->locks);
	endpoints->locks = file_locks_read();
	endpoints->locks_read_ns = clock_now();
	allowance_end(&endpoints->allowance, mark);
	return endpoints->locks;
}

static bool holds_lock_on(struct descriptor descriptor, uint64_t inode)
{
	struct open_file file;

	return descriptor.pid && open_files_identify(descriptor, &file) && file.inode == inode &&
	       open_files_holds_lock(descriptor);
}

/* Whether the process that took a lock has it still. If its descriptors are hidden, that it lives has to do. */
static bool still_holds(struct endpoint *endpoint, pid_t taker)
{
	struct descriptors own = { 0 };
	bool holds = endpoint->holder.pid == taker && holds_lock_on(endpoint->holder, endpoint->file.inode);
	uid_t owner = 0;

	if (!holds && !open_files_list(taker, endpoint->file.inode, &own))
		return procfs_owner(taker, &owner);
	for (size_t i = 0; !holds && i < own.all.count; i++) {
		holds = open_files_holds_lock(own.all.items[i]);
		endpoint->holder = own.all.items[i];
	}
	free(own.all.items);
	return holds;
}

struct other_party endpoints_find_holder(struct endpoints *endpoints, pid_t pid, const struct awaited_file *awaited)
{
	struct endpoint *endpoint = find_endpoint(endpoints, &awaited->file);
	struct lock_conflict conflict = { 0 };
	struct descriptors holders = { 0 };
	char link[PATH_MAX];

	if (read_locks(endpoints) && file_locks_find_conflict(endpoints->locks, pid, awaited->file.inode, &conflict) &&
	    conflict.taker && still_holds(endpoint, conflict.taker))
		return (struct other_party){ .pid = conflict.taker };
	/*
	 * The lock has changed hands since the table was read, it has been handed down with its descriptor, or the
	 * kernel does not name the taker. Whoever has a lock on the file is then the likeliest.
	 */
	if (endpoint->holder.pid != pid && holds_lock_on(endpoint->holder, awaited->file.inode))
		return (struct other_party){ endpoint->holder.pid, true };
	if (clock_now() - endpoint->holder_sought_ns > locks_lifetime_ns &&
	    open_files_read_link(awaited->descriptor, link, sizeof link)) {
		search(endpoints, link, pid, open_files_holds_lock, &holders);
		endpoint->holder_sought_ns = clock_now();
	}
	struct other_party holder = { choose_party(&holders, &endpoint->holder).pid, true };

	endpoint->holder.pid = holder.pid;
	free(holders.all.items);
	return holder;
}

bool endpoints_find_locked_file(struct endpoints *endpoints, pid_t pid, struct awaited_file *awaited)
{
	struct lock_conflict conflict;
	struct descriptors own = { 0 };

	if (!read_locks(endpoints) || !file_locks_find_conflict(endpoints->locks, pid, 0, &conflict))
		return false;
	*awaited = (struct awaited_file){ { pid, -1 }, .file = { .inode = conflict.inode } };
	if (open_files_list(pid, conflict.inode, &own) && own.all.count) {
		awaited->descriptor = own.all.items[0];
		open_files_identify(awaited->descriptor, &awaited->file);
	}
	free(own.all.items);
	return true;
}
