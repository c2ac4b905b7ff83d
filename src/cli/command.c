#include "cli/command.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "tracer/foreign.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

static char *search_path(const char *name)
{
	struct buffer candidate = {0};
	struct stat file;

	for (const char *folder = getenv("PATH"); folder && *folder;) {
		size_t length = strcspn(folder, ":");
		AUTO_FREE char *here = length ? NULL : getcwd(NULL, 0);

		candidate.length = 0;
		buffer_add(&candidate, here ? here : folder, here ? strlen(here) : length);
		if (candidate.length && candidate.data[candidate.length - 1] != '/')
			buffer_add_char(&candidate, '/');
		buffer_add_text(&candidate, name);
		if (stat(buffer_string(&candidate), &file) == 0 && S_ISREG(file.st_mode) &&
		    (file.st_mode & 0111))
			return candidate.data;
		folder += length + (folder[length] == ':');
	}
	die("Cannot find executable '%s'", name);
}

static const char *find_program(const char *name)
{
	struct stat file;

	if (!strchr(name, '/'))
		return search_path(name);
	if (stat(name, &file) < 0)
		die_error(errno, "Cannot stat '%s'", name);
	return name;
}

/* CHANGE is "NAME=VALUE" or "NAME". ENVIRONMENT has room for one more. */
static void change_environment(char **environment, const char *change)
{
	size_t length = strcspn(change, "=");
	bool placed = !change[length];
	char **kept = environment;

	for (char **entry = environment; *entry; entry++) {
		if (strncmp(*entry, change, length) != 0 || (*entry)[length] != '=') {
			*kept++ = *entry;
		} else if (!placed) {
			*kept++ = (char *)change;
			placed = true;
		}
	}
	if (!placed)
		*kept++ = (char *)change;
	*kept = NULL;
}

static char **make_environment(const struct settings *settings)
{
	size_t count = 0;

	if (!settings->environment_change_count)
		return environ;
	while (environ[count])
		count++;

	char **environment =
		xcalloc(count + settings->environment_change_count + 1, sizeof(char *));
	memcpy(environment, environ, count * sizeof(char *));
	for (size_t i = 0; i < settings->environment_change_count; i++)
		change_environment(environment, settings->environment_changes[i]);
	return environment;
}

static void parse_id_pair(struct identity *identity, const char *pair)
{
	size_t length = strcspn(pair, ":");
	AUTO_FREE char *user = xstrndup(pair, length);
	int64_t uid = parse_number(user, UINT32_MAX - 1);
	int64_t gid = parse_number(pair + length + 1, UINT32_MAX - 1);

	if (uid < 0 || gid < 0)
		die("Invalid UID:GID pair '%s'", pair);
	identity->uid = (uid_t)uid;
	identity->gid = (gid_t)gid;
}

static void look_up_user(struct identity *identity, const char *name)
{
	const struct passwd *user = getpwnam(name);
	int count = 0;

	if (!user)
		die("Cannot find user '%s'", name);
	identity->uid = user->pw_uid;
	identity->gid = user->pw_gid;
	while (getgrouplist(name, identity->gid, identity->groups, &count) < 0)
		identity->groups = xreallocarray(identity->groups, (size_t)count, sizeof(gid_t));
	identity->group_count = (size_t)count;
}

static struct identity *find_identity(const char *user)
{
	if (getuid() != 0 || geteuid() != 0)
		die("You must be root to use the -u/--username option");

	struct identity *identity = xcalloc(1, sizeof *identity);
	if (strchr(user, ':'))
		parse_id_pair(identity, user);
	else
		look_up_user(identity, user);
	return identity;
}

void command_prepare(struct settings *settings)
{
	struct command *command = &settings->run.command;

	if (settings->user)
		command->identity = find_identity(settings->user);
	if (!*settings->command)
		return;
	command->path = find_program(*settings->command);
	if (foreign_refuse_file(command->path))
		exit(EXIT_FAILURE);
	command->argv = settings->command;
	if (settings->argv0)
		command->argv[0] = (char *)settings->argv0;
	command->environment = make_environment(settings);
}
