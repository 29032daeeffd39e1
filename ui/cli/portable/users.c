/*
 * Users' names in the portable build. A static program cannot use the modules that ask LDAP, SSSD or systemd, so those
 * who are not in /etc/passwd are looked up by the machine's getent.
 */
#include <fcntl.h>
#include <nss.h>
#include <pwd.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ui/cli/portable/portable.h"

int find_by_id(uid_t uid, struct passwd *entry, char *strings, size_t size, struct passwd **found) REPLACES(getpwuid_r);
int find_by_name(const char *name, struct passwd *entry, char *strings, size_t size, struct passwd **found)
	REPLACES(getpwnam_r);

struct user_search {
	const char *name; /* NULL to go by `uid`. */
	uid_t uid;
	struct passwd *entry;
	char *strings;
	size_t size;
};

/* getent's line for our own user, who is the one that a started command runs as. Constant once there are threads. */
static char own_line[4096];

/* Closes the file, which may be NULL. */
static bool search_file(FILE *file, const struct user_search *search)
{
	struct passwd *next = NULL;
	bool is_found = false;

	while (file && !is_found && fgetpwent_r(file, search->entry, search->strings, search->size, &next) == 0)
		is_found = search->name ? strcmp(next->pw_name, search->name) == 0 : next->pw_uid == search->uid;
	if (file)
		fclose(file);
	return is_found;
}

/* Leaves `line` empty if there is no such user, or no getent. */
static void ask_getent(const struct user_search *search, char line[sizeof own_line])
{
	char number[16];
	char *words[] = { "/usr/bin/getent", "passwd", search->name ? (char *)search->name : number, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t child = 0;

	*line = '\0';
	snprintf(number, sizeof number, "%u", search->uid);
	if (*words[2] == '-' || pipe2(ends, O_CLOEXEC) < 0)
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	bool has_started = posix_spawn(&child, words[0], &actions, NULL, words, environ) == 0;

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	ssize_t length = read(ends[0], line, sizeof own_line - 1);

	line[length > 0 ? length : 0] = '\0';
	close(ends[0]);
	if (has_started)
		waitpid(child, NULL, 0);
}

static struct passwd *find(const struct user_search *search)
{
	char line[sizeof own_line];
	int has_command = 0;

	if (search_file(fopen("/etc/passwd", "re"), search) ||
	    (*own_line && search_file(fmemopen(own_line, strlen(own_line), "r"), search)))
		return search->entry;
	/* While pfmtop runs a command, each child of ours would be counted as a part of that command. */
	prctl(PR_GET_CHILD_SUBREAPER, &has_command);
	if (has_command)
		return NULL;
	ask_getent(search, line);
	return *line && search_file(fmemopen(line, strlen(line), "r"), search) ? search->entry : NULL;
}

int find_by_id(uid_t uid, struct passwd *entry, char *strings, size_t size, struct passwd **found)
{
	*found = find(&(struct user_search){ NULL, uid, entry, strings, size });
	return 0;
}

int find_by_name(const char *name, struct passwd *entry, char *strings, size_t size, struct passwd **found)
{
	*found = find(&(struct user_search){ name, 0, entry, strings, size });
	return 0;
}

void portable_users_init(void)
{
	char strings[sizeof own_line];
	struct user_search self = { NULL, geteuid(), &(struct passwd){ 0 }, strings, sizeof strings };

	__nss_configure_lookup("passwd", "files"); /* For the C library's own lookups, such as that of ~NAME. */
	if (!search_file(fopen("/etc/passwd", "re"), &self))
		ask_getent(&self, own_line);
}
