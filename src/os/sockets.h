/*
 * The addresses of another process's sockets, found by their inodes without touching the sockets themselves. TCP and
 * UDP come from the tables in /proc/PID/net, and Unix sockets from sock_diag. No privilege is needed.
 */
#pragma once

#include "src/os/open_files.h"

enum {
	SOCKET_ADDRESS_SIZE = 112
};

enum socket_role {
	SOCKET_UNCONNECTED, /* It listens, or takes datagrams from anybody. */
	SOCKET_ACCEPTED, /* It is the server's end of a connection. */
	SOCKET_CLIENT,
	SOCKET_PAIR, /* A Unix socket of which neither end has a name. */
};

struct socket_facts {
	enum socket_role role;
	/* The peer's address, or its own if it has no peer with an address; such as "10.0.0.7:5432". May be empty. */
	char address[SOCKET_ADDRESS_SIZE];
	uint64_t peer_inode; /* The other end, if that is in the same network namespace; or 0. */
};

struct socket_end {
	unsigned char address[16]; /* An IPv4 address is mapped into IPv6. */
	uint16_t port;
};

struct socket_entry {
	uint64_t inode;
	struct socket_end local, remote;
	bool is_tcp;
};

/* The TCP and UDP sockets of one network namespace. Zeroed means empty; free() the items. */
struct socket_table {
	ARRAY(struct socket_entry) entries;
};

/* The kernel's name for the socket's protocol, such as "TCP", "UNIX-STREAM" or "NETLINK". */
bool sockets_read_protocol(struct descriptor descriptor, char *name, size_t size);

/* Reads the table of a process's network namespace. That takes milliseconds, and longer with many sockets. */
void sockets_read_table(struct socket_table *table, pid_t pid);
/* Adds the sockets in the text of /proc/PID/net/tcp, tcp6, udp or udp6. */
void sockets_parse_table(struct socket_table *table, const char *text, bool is_tcp);
bool sockets_describe_inet(const struct socket_table *table, uint64_t inode, struct socket_facts *facts);
/* False if the socket is gone or in another network namespace, or if the kernel lacks unix_diag. */
bool sockets_describe_unix(uint64_t inode, struct socket_facts *facts);
