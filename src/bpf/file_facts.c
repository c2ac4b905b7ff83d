#include "bpf/file_facts.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/kernel_version.h"
#include "facts/sockets.h"

#define PIDFS_MAGIC 0x50494446
#define PTMX_MINOR 2

struct file_view {
	const struct chunks *chunks;
	const struct chunk *chunk;
	const struct captured_file *file;
	const struct captured_socket *socket; /* NULL unless it was captured. */
	struct bytes name;                    /* Its last component. */
};

static void add_inode(struct buffer *path, struct bytes kind, uint64_t inode)
{
	buffer_add(path, kind.data, kind.length);
	buffer_add_text(path, ":[");
	buffer_add_unsigned(path, inode);
	buffer_add_char(path, ']');
}

static bool spell_path(const struct file_view *view, struct buffer *path)
{
	const struct captured_file *file = view->file;

	switch (file->magic) {
	case SOCKFS_MAGIC:
	case PIPEFS_MAGIC:
		add_inode(path, bytes_of(file->magic == SOCKFS_MAGIC ? "socket" : "pipe"),
			  file->inode);
		return true;
	case NSFS_MAGIC:
		add_inode(path, view->name, file->inode);
		return true;
	case PIDFS_MAGIC:
		buffer_add_text(path, "anon_inode:[pidfd]");
		return true;
	case ANON_INODE_FS_MAGIC:
		buffer_add_text(path, "anon_inode:");
		buffer_add(path, view->name.data, view->name.length);
		return true;
	case DMA_BUF_MAGIC: /* Its name is kept elsewhere. */
		return false;
	default:
		return chunks_spell_path(view->chunks, view->chunk, file->path_flags, path);
	}
}

static bool spell_device(const struct captured_file *file, struct buffer *value)
{
	dev_t device = device_from_kernel(file->device);

	if (!S_ISCHR(file->mode) && !S_ISBLK(file->mode))
		return false;
	buffer_printf(value, "%s %u:%u", S_ISCHR(file->mode) ? "char" : "block", major(device),
		      minor(device));
	if (device == makedev(TTYAUX_MAJOR, PTMX_MINOR) && file->id >= 0)
		buffer_printf(value, " @/dev/pts/%d", file->id);
	return true;
}

/* The decoders take from this only the lines that fit the kind of file. */
static void spell_info(const struct captured_file *file, struct buffer *value)
{
	buffer_printf(value,
		      "\nPid: %d\nsigmask: %" PRIx64 "\neventfd-count: %" PRIx64
		      "\neventfd-id: %d\n",
		      file->id, file->value, file->value, file->id);
	if (kernel_is_at_least(6, 5))
		buffer_printf(value, "eventfd-semaphore: %d\n", file->is_semaphore);
}

static bool spell_ends(const struct file_view *view, struct buffer *value)
{
	const struct captured_socket *socket = view->socket;
	struct socket_state state = {
		.inode = (uint32_t)view->file->inode,
		.family = socket->family,
		.is_listed = socket->is_bound,
		.local_address = socket->local_address,
		.remote_address = socket->remote_address,
		.local_port = socket->local_port,
		.remote_port = socket->remote_port,
		.peer = socket->peer,
		.name = {socket->name, socket->name_length},
		.netlink_family = (uint8_t)socket->protocol,
	};

	buffer_add(value, view->name.data, view->name.length);
	return socket_ends_spell(&state, value);
}

static bool find_fact(const struct file_view *view, enum fact_kind kind, struct buffer *value)
{
	switch (kind) {
	case FACT_NAMED_DELETED:
		return !view->file->path_flags;
	case FACT_FD_CREATED:
		return view->file->is_created;
	case FACT_FD_DEVICE:
		return spell_device(view->file, value);
	case FACT_FD_INFO:
		spell_info(view->file, value);
		return true;
	case FACT_SOCKET_PROTOCOL:
		buffer_add(value, view->name.data, view->name.length);
		return view->file->magic == SOCKFS_MAGIC;
	case FACT_NETLINK_FAMILY:
		buffer_add_char(value, view->socket ? (char)view->socket->protocol : 0);
		return view->socket && view->socket->family == AF_NETLINK && view->socket->is_bound;
	case FACT_SOCKET_ENDS:
		return view->socket && spell_ends(view, value);
	default:
		return spell_path(view, value);
	}
}

bool file_fact(const struct chunks *chunks, const struct chunk *file, enum fact_kind kind,
	       struct buffer *value)
{
	struct file_view view = {chunks, file, chunk_contents(file), NULL, {0}};
	const struct chunk *part = chunks_next_part(chunks, file);

	if (part && part->kind == CHUNK_SOCKET) {
		view.socket = chunk_contents(part);
		part = chunks_next_part(chunks, part);
	}
	if (part)
		view.name = (struct bytes){chunk_contents(part), part->length};
	value->length = 0;
	return file->length && find_fact(&view, kind, value);
}
