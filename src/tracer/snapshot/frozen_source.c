#include "tracer/snapshot/frozen_source.h"

#include "base/files.h"
#include "base/memory.h"
#include "facts/facts.h"
#include "proc/entry.h"
#include "proc/memory.h"
#include "proc/residency.h"

#include <fcntl.h>
#include <unistd.h>

#define PAGE 4096
/* The kernel pins all that a read asks for, and most stacks are smaller than this. */
#define PIECE ((size_t)8 * PAGE)
/* Lengths are the program's to choose. */
#define MAX_KEPT_PAGES 65536

static struct frozen_source *frozen_of(struct source *source)
{
	return CONTAINER_OF(source, struct frozen_source, source);
}

static void keep_pages(struct frozen_source *frozen, remote_ptr start, const char *bytes,
		       size_t length)
{
	for (size_t done = 0; done + PAGE <= length; done += PAGE) {
		char *page = map_get(&frozen->pages, start + done);

		if (!page)
			map_put(&frozen->pages, start + done, page = xreallocarray(NULL, 1, PAGE));
		memcpy(page, bytes + done, PAGE);
	}
}

void frozen_source_keep(struct frozen_source *frozen, remote_ptr address, size_t limit)
{
	remote_ptr start = address - address % PAGE;
	char *bytes = buffer_reserve(&frozen->scratch, PIECE);

	for (size_t done = 0; done < limit && frozen->pages.count < MAX_KEPT_PAGES; done += PIECE) {
		size_t wanted = min_u64(PIECE, (limit - done + PAGE - 1) / PAGE * PAGE);
		/* All of a stack is there, and what follows it may be any file. */
		size_t length = remote_read(
			frozen->tid, start + done, bytes,
			limit > PAGE ? resident_length(frozen->tid, start + done, wanted) : wanted);

		keep_pages(frozen, start + done, bytes, length);
		if (length < wanted)
			break;
	}
}

/* Unlike a tid, the file outlasts a thread and does not lead into the next program. */
static size_t read_as_it_is_now(const struct frozen_source *frozen, remote_ptr address, void *into,
				size_t length)
{
	if (frozen->memory_fd < 0 || residency_server_needed(frozen->tid, address, length))
		return remote_read(frozen->tid, address, into, length);

	ssize_t count = pread(frozen->memory_fd, into, length, (off_t)address);
	return count > 0 ? (size_t)count : 0;
}

static size_t read_memory(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct frozen_source *frozen = frozen_of(source);
	size_t done = 0;

	while (done < length) {
		remote_ptr at = address + done;
		size_t part = min_u64(PAGE - at % PAGE, length - done);

		if (frozen->held && !map_get(&frozen->pages, at - at % PAGE))
			frozen_source_keep(frozen, at, PAGE);

		const char *page = map_get(&frozen->pages, at - at % PAGE);
		if (page)
			memcpy((char *)into + done, page + at % PAGE, part);
		else if (read_as_it_is_now(frozen, at, (char *)into + done, part) < part)
			break;
		done += part;
	}
	return done;
}

static bool find_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	struct frozen_source *frozen = frozen_of(source);
	const char *path = kind == FACT_FD_PATH ? map_get(&frozen->fd_paths, key) : NULL;

	if (path) {
		*value = (struct bytes){(const uint8_t *)path, strlen(path)};
		return true;
	}
	if (!fact_look_up(frozen->tid, kind, key, &frozen->fact))
		return false;
	if (kind == FACT_FD_PATH && frozen->held)
		map_put(&frozen->fd_paths, key, xstrdup(buffer_string(&frozen->fact)));
	*value = buffer_bytes(&frozen->fact);
	return true;
}

static size_t read_uncached(struct source *source, remote_ptr address, void *into, size_t length)
{
	return remote_read(CONTAINER_OF(source, struct frozen_source, uncached)->tid, address, into,
			   length);
}

static size_t read_live(struct source *source, remote_ptr address, void *into, size_t length)
{
	return block_cache_read(&CONTAINER_OF(source, struct frozen_source, live)->heap, address,
				into, length);
}

static bool find_live_fact(struct source *source, enum fact_kind kind, uint64_t key,
			   struct bytes *value)
{
	return find_fact(&CONTAINER_OF(source, struct frozen_source, live)->source, kind, key,
			 value);
}

void frozen_source_init(struct frozen_source *frozen)
{
	*frozen = (struct frozen_source){
		.source = {.read = read_memory, .fact = find_fact},
		.live = {.read = read_live, .fact = find_live_fact},
		.uncached = {.read = read_uncached},
		.heap.memory = &frozen->uncached,
		.held = true,
		.memory_fd = -1,
	};
}

void frozen_source_aim(struct frozen_source *frozen, pid_t tid)
{
	frozen->tid = tid;
	if (frozen->memory_fd < 0 && frozen->held)
		frozen->memory_fd = proc_open(tid, "mem", O_RDONLY);
}

void frozen_source_forget_heap(struct frozen_source *frozen)
{
	frozen->heap.fetched = 0;
}

void frozen_source_release(struct frozen_source *frozen)
{
	close_variable(&frozen->memory_fd);
	block_cache_release(&frozen->heap);
	map_release(&frozen->pages, free);
	map_release(&frozen->fd_paths, free);
	buffer_release(&frozen->fact);
	buffer_release(&frozen->scratch);
}
