#include "src/os/sockets.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/os/procfs.h"

enum {
	MAX_TABLE_BYTES = 32 << 20,
	WORDS_BEFORE_INODE = 6, /* In a line of a table, after the remote address. */
	IPV4_OFFSET = 12,
};

bool sockets_read_protocol(struct descriptor descriptor, char *name, size_t size)
{
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/fd/%d", descriptor.pid, descriptor.fd);
	ssize_t length = getxattr(path, "system.sockprotoname", name, size - 1);

	name[length < 0 ? 0 : length] = '\0';
	return length > 0;
}

static const char *next_word(const char *text)
{
	text += strcspn(text, " \n");
	return text + strspn(text, " ");
}

/* Parses "0100007F:1F90". The address is printed as 32-bit words in the machine's own byte order. */
static bool parse_end(const char *text, struct socket_end *end)
{
	size_t digits = strspn(text, "0123456789ABCDEF");
	size_t offset = digits == 8 ? IPV4_OFFSET : 0;

	if ((digits != 8 && digits != 32) || text[digits] != ':')
		return false;
	*end = (struct socket_end){ { [10] = 0xff, [11] = 0xff }, (uint16_t)strtoul(text + digits + 1, NULL, 16) };
	for (; offset < sizeof end->address; offset += 4, text += 8) {
		char word[9] = "";

		memcpy(word, text, 8);
		memcpy(end->address + offset, &(uint32_t){ (uint32_t)strtoul(word, NULL, 16) }, 4);
	}
	return true;
}

void sockets_parse_table(struct socket_table *table, const char *text, bool is_tcp)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		struct socket_entry entry = { .is_tcp = is_tcp };
		const char *local = next_word(text + strspn(text, " "));
		const char *word = next_word(local);

		if (!parse_end(local, &entry.local) || !parse_end(word, &entry.remote))
			continue;
		for (int i = 0; i <= WORDS_BEFORE_INODE; i++)
			word = next_word(word);
		entry.inode = strtoull(word, NULL, 10);
		if (entry.inode)
			ARRAY_PUSH(&table->entries, entry);
	}
}

void sockets_read_table(struct socket_table *table, pid_t pid)
{
	static const char *const files[] = { "tcp", "tcp6", "udp", "udp6" };

	table->entries.count = 0;
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		char *text = procfs_read_whole(MAX_TABLE_BYTES, "%d/net/%s", pid, files[i]);

		if (text)
			sockets_parse_table(table, text, *files[i] == 't');
		free(text);
	}
}

static void format_end(const struct socket_end *end, char text[SOCKET_ADDRESS_SIZE])
{
	struct in6_addr address;
	char host[INET6_ADDRSTRLEN];

	memcpy(&address, end->address, sizeof address);
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&address);

	inet_ntop(is_ipv4 ? AF_INET : AF_INET6, end->address + (is_ipv4 ? IPV4_OFFSET : 0), host, sizeof host);
	snprintf(text, SOCKET_ADDRESS_SIZE, is_ipv4 ? "%s:%u" : "[%s]:%u", host, end->port);
}

static bool is_same_end(const struct socket_end *a, const struct socket_end *b)
{
	return a->port == b->port && memcmp(a->address, b->address, sizeof a->address) == 0;
}

bool sockets_describe_inet(const struct socket_table *table, uint64_t inode, struct socket_facts *facts)
{
	const struct socket_entry *own = NULL;

	for (size_t i = 0; !own && i < table->entries.count; i++)
		own = table->entries.items[i].inode == inode ? &table->entries.items[i] : NULL;
	if (!own)
		return false;
	*facts = (struct socket_facts){ .role = own->remote.port ? SOCKET_CLIENT : SOCKET_UNCONNECTED };
	format_end(own->remote.port ? &own->remote : &own->local, facts->address);
	for (size_t i = 0; own->remote.port && i < table->entries.count; i++) {
		const struct socket_entry *other = &table->entries.items[i];

		if (other->is_tcp != own->is_tcp)
			continue;
		if (!other->remote.port && other->local.port == own->local.port)
			facts->role = SOCKET_ACCEPTED;
		if (is_same_end(&other->local, &own->remote) && is_same_end(&other->remote, &own->local))
			facts->peer_inode = other->inode;
	}
	return true;
}

/* Asks for the name and the peer of one Unix socket. */
static bool ask_unix(int diag, uint64_t inode, char name[SOCKET_ADDRESS_SIZE], uint64_t *peer)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req request;
	} question = { { sizeof question, SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		       { AF_UNIX, .udiag_states = UINT32_MAX, .udiag_ino = (uint32_t)inode,
		         .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
		         .udiag_cookie = { UINT32_MAX, UINT32_MAX } } };
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg message;
		_Alignas(struct rtattr) char attributes[512];
	} answer = { 0 };

	if (send(diag, &question, sizeof question, 0) < 0 || recv(diag, &answer, sizeof answer, MSG_DONTWAIT) <= 0 ||
	    answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY || answer.header.nlmsg_len > sizeof answer)
		return false;
	long left = (long)answer.header.nlmsg_len - (long)NLMSG_LENGTH(sizeof answer.message);

	*name = '\0';
	*peer = 0;
	for (const struct rtattr *attribute = (const struct rtattr *)answer.attributes; RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		const char *data = RTA_DATA(attribute);
		int length = (int)RTA_PAYLOAD(attribute);

		if (attribute->rta_type == UNIX_DIAG_PEER)
			*peer = *(const uint32_t *)RTA_DATA(attribute);
		else if (attribute->rta_type == UNIX_DIAG_NAME && length > 0) /* An abstract name begins with a NUL. */
			snprintf(name, SOCKET_ADDRESS_SIZE, "%c%.*s", *data ? *data : '@', length - 1, data + 1);
	}
	return true;
}

bool sockets_describe_unix(uint64_t inode, struct socket_facts *facts)
{
	int diag = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	uint64_t ignored = 0;

	if (diag < 0)
		return false;
	bool exists = ask_unix(diag, inode, facts->address, &facts->peer_inode);

	if (exists && !facts->peer_inode)
		facts->role = SOCKET_UNCONNECTED;
	else if (exists && *facts->address)
		facts->role = SOCKET_ACCEPTED;
	else if (exists)
		facts->role = ask_unix(diag, facts->peer_inode, facts->address, &ignored) && *facts->address
		                      ? SOCKET_CLIENT
		                      : SOCKET_PAIR;
	close(diag);
	return exists;
}
