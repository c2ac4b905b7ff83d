/* Waits inside the kernel: where they sleep, and for which file system. */
#include "model/call_files.h"
#include "proc/descriptors.h"
#include "waits/search.h"

#include "proc/threads.h"
#include <stdlib.h>

struct mount {
	const char *point, *type;
	unsigned long device_minor;
	size_t fuse_count; /* Of all the mounts. */
};

struct first_file {
	struct file_visitor visitor;
	struct buffer path;
};

static bool keep_file(struct file_visitor *visitor, struct bytes path, UNUSED int fd)
{
	if (!path.length || *path.data != '/')
		return false;
	buffer_add(&CONTAINER_OF(visitor, struct first_file, visitor)->path, path.data,
		   path.length);
	return true;
}

static bool is_fuse(const char *type)
{
	return strncmp(type, "fuse", strlen("fuse")) == 0 && strcmp(type, "fusectl") != 0;
}

/* Blanks in it are in octal. */
static char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;

		*to = (char)(is_escape
				     ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0')
				     : *from);
		from += is_escape ? 4 : 1;
	}
	*to = '\0';
	return text;
}

/* By the text of PATH, since following its links could block. The result points into TABLE. */
static struct mount mount_of(pid_t tid, const char *path, struct buffer *table)
{
	struct mount best = {0};

	proc_read(tid, "mountinfo", table);
	buffer_string(table);
	for (char *rest = table->data, *line; (line = strtok_r(rest, "\n", &rest));) {
		char *type = strstr(line, " - "), *words[5];

		for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
			words[i] = strtok_r(line, " ", &line);
		if (!type || !words[4] || !strchr(words[2], ':') ||
		    !(type = strtok_r(type + 3, " ", &line)))
			continue;

		const char *point = unescape(words[4]);
		size_t length = strcmp(point, "/") == 0 ? 0 : strlen(point);

		best.fuse_count += is_fuse(type);
		if (strncmp(path, point, length) == 0 && (!path[length] || path[length] == '/') &&
		    (!best.point || strlen(point) >= strlen(best.point)))
			best = (struct mount){point, type,
					      strtoul(strchr(words[2], ':') + 1, NULL, 10),
					      best.fuse_count};
	}
	return best;
}

static bool has_argument(pid_t pid, const char *point)
{
	AUTO_BUFFER struct buffer line = {0};

	proc_read(pid, "cmdline", &line);
	buffer_string(&line);
	for (size_t at = 0; at < line.length; at += strlen(line.data + at) + 1) {
		if (strcmp(line.data + at, point) == 0)
			return true;
	}
	return false;
}

/* Only since Linux 6.16 does a descriptor of /dev/fuse say which mount it serves. */
static void add_servers(struct search *search, struct resource *resource, const struct mount *mount)
{
	AUTO_BUFFER struct buffer text = {0};

	for (const struct holding *each = census_files_like(search->census, "/dev/fuse"); each;
	     each = each->next) {
		pid_t viewer = each->process->viewer;

		if (!proc_fd_path(viewer, each->fd, &text) ||
		    strcmp(buffer_string(&text), "/dev/fuse") != 0 ||
		    !proc_fd_info(viewer, each->fd, &text))
			continue;

		const char *connection = proc_field(&text, "fuse_connection");

		if (connection ? strtoul(connection, NULL, 10) == mount->device_minor
			       : (mount->fuse_count == 1 &&
				  proc_same_namespace(viewer, search->waiter->tid, "ns/mnt")) ||
					 has_argument(viewer, mount->point))
			resource_add_holder(search, resource, each->process->is.pid);
		resource->escapes |= connection ? 0 : ESCAPE_ANYONE;
	}
	resource->escapes |= resource->holder_count ? 0 : ESCAPE_UNSEEN_HOLDER;
}

static void find_mount(struct search *search, const char *path, bool sleeps_for_fuse)
{
	AUTO_BUFFER struct buffer table = {0};
	struct mount mount = mount_of(search->waiter->tid, path, &table);

	/* A link has led it elsewhere. */
	if (!mount.point || (sleeps_for_fuse && !is_fuse(mount.type)))
		return;

	struct resource *resource = search_add(search, RESOURCE_MOUNT, -1, mount.point, mount.type);

	if (is_fuse(mount.type))
		add_servers(search, resource, &mount);
	resource->escapes |= sleeps_for_fuse ? 0 : ESCAPE_ANYONE;
}

void find_kernel_wait(struct search *search)
{
	const struct waiter *waiter = search->waiter;
	struct first_file first = {{.file = keep_file}, {0}};
	AUTO_BUFFER struct buffer place = {0};

	if (search->found->count || (waiter->state != 'D' && waiter->state != 'S'))
		return;
	if (waiter->call && !call_has(waiter->call, CALL_POLLS))
		call_visit_files(&(struct event){.kind = EVENT_CALL_ENTRY,
						 .tid = waiter->tid,
						 .abi = waiter->call->abi,
						 .source = waiter->source,
						 .call = waiter->call},
				 &first.visitor);
	if (first.path.length || waiter->state == 'D')
		proc_read(waiter->tid, "wchan", &place);

	const char *function = buffer_string(&place);

	if (first.path.length &&
	    (strstr(function, "wait_for_partner") || strstr(function, "fifo_open"))) {
		search_add(search, RESOURCE_FIFO_OPENER, -1, buffer_string(&first.path), NULL)
			->escapes = ESCAPE_ANYONE;
	} else if (first.path.length || waiter->state == 'D') {
		if (first.path.length)
			find_mount(search, buffer_string(&first.path),
				   strstr(function, "request_wait_answer") ||
					   strstr(function, "fuse"));
		search_add(search, RESOURCE_KERNEL_CODE, -1,
			   *function && *function != '0' ? function : NULL, NULL);
	}
	buffer_release(&first.path);
}
