/*
 * Says what a thread waits on when it waits on a descriptor: a file's path, a peer's address or a pipe, and which
 * process has the other end or holds the lock. The searches of the whole machine that this needs keep to an allowance,
 * and their answers are cached. It belongs to the thread that reads waits.
 */
#pragma once

#include "src/base/id_map.h"
#include "src/model/wait.h"
#include "src/os/sockets.h"
#include "src/waits/allowance.h"

/* To set one up, zero it and call endpoints_open(). */
struct endpoints {
	struct allowance allowance;
	struct id_map known; /* A `struct endpoint` for each inode, by its lower bits. */
	struct socket_table sockets;
	struct open_files_index index;
	uint64_t indexed_ns;
	char *locks; /* The text of /proc/locks; or NULL. */
	uint64_t locks_read_ns;
};

/* A descriptor of a blocked thread. `file` tells later whether it is still the same. */
struct awaited_file {
	struct descriptor descriptor; /* Its pid is a thread's id, since the main thread may have exited. */
	struct open_file file;
	bool is_output;
};

/* A process that a descriptor leads to. */
struct other_party {
	pid_t pid; /* 0 if there is none, or it is not known. */
	bool is_inferred;
};

void endpoints_open(struct endpoints *endpoints);
void endpoints_close(struct endpoints *endpoints);

/* Sets the wait's kind by the type of the file alone. */
void endpoints_classify(const struct awaited_file *awaited, struct wait *wait);
/* Sets the wait's object, which stays valid until the next call, and whether it is a wait for work. */
void endpoints_describe(struct endpoints *endpoints, const struct awaited_file *awaited, struct wait *wait);

/* The process at the other end of a pipe or a connection. */
struct other_party endpoints_find_peer(struct endpoints *endpoints, pid_t pid, const struct awaited_file *awaited);
/* The process that holds the file lock that `pid` waits for. */
struct other_party endpoints_find_holder(struct endpoints *endpoints, pid_t pid, const struct awaited_file *awaited);
/* For a thread whose system call is hidden: finds the file whose lock its process waits for. */
bool endpoints_find_locked_file(struct endpoints *endpoints, pid_t pid, struct awaited_file *awaited);
