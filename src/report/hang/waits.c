/* "Who waits for whom": a line for each lock or resource that a thread waits for. */
#include "report/additions.h"
#include "report/hang/parts.h"

#define SHOWN_RESOURCES 10
#define SHOWN_HOLDERS 8

struct wording {
	const char *key, *awaited, *holders;
	struct {
		const char *key, *before, *after;
	} figures[FIGURE_COUNT];
};

#define PIPE_FIGURES                                                                               \
	{                                                                                          \
		{"queued", ", which holds ", ""},                                                  \
		{                                                                                  \
			"capacity", " of ", " bytes"                                               \
		}                                                                                  \
	}
#define SOCKET_FIGURES                                                                             \
	{                                                                                          \
		{"unread", ", ", " bytes unread"}, {"unsent", ", ", " unsent"},                    \
			{"peer_unread", "; its peer has ", " unread"},                             \
		{                                                                                  \
			"peer_unsent", ", ", " unsent"                                             \
		}                                                                                  \
	}

/* clang-format off */
static const struct wording wordings[RESOURCE_KIND_COUNT] = {
	[RESOURCE_CHILD] = {"child", "for a process", ": ", {{0}}},
	[RESOURCE_PIPE_DATA] = {"pipe_data", "for data in", "; open for writing in ", PIPE_FIGURES},
	[RESOURCE_PIPE_ROOM] = {"pipe_room", "for room in", "; open for reading in ", PIPE_FIGURES},
	[RESOURCE_FIFO_OPENER] = {"fifo_opener", "for someone to open the other end of", "", {{0}}},
	[RESOURCE_SOCKET_DATA] = {"socket_data", "for data on", "; the peer is ", SOCKET_FIGURES},
	[RESOURCE_SOCKET_ROOM] = {"socket_room", "for room in", "; the peer is ", SOCKET_FIGURES},
	[RESOURCE_CONNECTION] = {"connection", "for a connection on", "", {{0}}},
	[RESOURCE_FILE_LOCK] = {"file_lock", "for a lock on", ", held by ", {{0}}},
	[RESOURCE_SEMAPHORE] = {"semaphore", "for a SysV semaphore", "; last used by ",
		{{"semid", ", set ", ""}, {"number", ", number ", ""}, {"value", ", value ", ""}}},
	[RESOURCE_SHARED_FUTEX] = {"shared_futex", "on a shared futex in", ", mapped by ", {{0}}},
	[RESOURCE_DESCRIPTOR] = {"descriptor", "for", "", {{0}}},
	[RESOURCE_MOUNT] = {"mount", "for the file system at", ", served by ", {{0}}},
	[RESOURCE_KERNEL_CODE] = {"kernel", "in the kernel", "", {{0}}},
};
/* clang-format on */

void describe_holder(struct fields out, const struct holder *holder)
{
	static const char *const keys[] = {NULL, "exited", "unseen", "unreadable"};
	static const char *const words[] = {"", ", which has ended", "", ", which may not be read"};

	fields_open(out, NULL, '{');
	field_signed(out, "process", "", holder->pid);
	field_text(out, "comm", " (", *holder->name ? holder->name : NULL);
	fields_words(out, "%s", *holder->name ? ")" : "");
	if (holder->state)
		field_choice(out, "state", keys[holder->state], words[holder->state]);
	fields_close(out, '}');
}

static void describe_holders(const struct hang_page *page, const struct resource *resource)
{
	struct fields out = page->out;
	size_t shown = out.as_json || page->threads->is_full
			       ? resource->holder_count
			       : min_u64(resource->holder_count, SHOWN_HOLDERS);

	fields_open(out, "holders", '[');
	for (size_t i = 0; i < shown; i++) {
		fields_words(out, "%s",
			     !i ? wordings[resource->kind].holders
			     : i == 1 && resource->kind == RESOURCE_SEMAPHORE
				     ? "; perhaps also used by "
				     : ", ");
		describe_holder(out, &resource->holders[i]);
	}
	fields_close(out, ']');
	if (shown < resource->holder_count)
		fields_words(out, " and %zu more", resource->holder_count - shown);
	field_flag(out, "unseen_holders",
		   resource->holder_count ? ", and perhaps others that cannot be seen"
					  : "; who could end that cannot be seen",
		   resource->escapes & ESCAPE_UNSEEN_HOLDER);
}

static void begin_wait(struct fields out, const char *type, const struct blocked_thread *waiter,
		       bool is_timed)
{
	fields_begin_line(out, type);
	field_signed(out, "pid", "  ", waiter->tid);
	describe_thread_name(out, waiter);
	fields_words(out, is_timed ? " waits, with a time-out, " : " waits ");
}

static void write_resource(const struct hang_page *page, const struct blocked_thread *waiter,
			   const struct resource *resource)
{
	const struct wording *wording = &wordings[resource->kind];
	struct fields out = page->out;

	begin_wait(out, "hang_resource", waiter, resource->escapes & ESCAPE_TIMEOUT);
	field_choice(out, "kind", wording->key, wording->awaited);
	if (resource->fd >= 0)
		field_signed(out, "fd", " fd ", resource->fd);
	field_text(out, "name", resource->kind == RESOURCE_KERNEL_CODE ? ", in " : " ",
		   resource->name);
	field_text(out, "detail", " (", resource->detail);
	fields_words(out, "%s", resource->detail ? ")" : "");
	for (size_t i = 0; i < FIGURE_COUNT && wording->figures[i].key && resource->figures[i] >= 0;
	     i++) {
		field_signed(out, wording->figures[i].key, wording->figures[i].before,
			     resource->figures[i]);
		fields_words(out, "%s", wording->figures[i].after);
	}
	describe_holders(page, resource);
	field_flag(out, "timed", JSON_ONLY, resource->escapes & ESCAPE_TIMEOUT);
	field_flag(out, "open_to_others", JSON_ONLY, resource->escapes & ESCAPE_ANYONE);
	field_flag(out, "signal_may_end", JSON_ONLY, resource->escapes & ESCAPE_SIGNAL);
	field_flag(out, "progressing", "; this may be over already",
		   resource->escapes & ESCAPE_PROGRESS);
	fields_end_line(out);
}

static void write_lock(struct fields out, const struct blocked_thread *waiter)
{
	bool joins = waiter->lock.kind == LOCK_JOIN;

	begin_wait(out, "hang_wait", waiter, waiter->timed);
	describe_lock(out, joins ? JSON_ONLY : "for ", &waiter->lock);
	if (joins)
		fields_words(out, "to join %d", waiter->lock.holder);
	field_flag(out, "timed", JSON_ONLY, waiter->timed);
	if (waiter->absence == HOLDER_EXITED)
		field_choice(out, "holder_state", "exited",
			     ", which has exited or was left behind by fork");
	else if (waiter->absence == HOLDER_UNSEEN)
		field_choice(out, "holder_state", "unseen", ", which is not among these threads");
	else if (!waiter->awaited || waiter->awaited == waiter)
		fields_words(out, waiter->awaited ? " itself" : ", whose holder is not known");
	else
		describe_thread_name(out, waiter->awaited);
	fields_end_line(out);
}

void hang_write_waits_of(const struct hang_page *page, const struct blocked_thread *waiter)
{
	size_t count = waiter->awaited ? 0 : waiter->resources.count;
	size_t shown = page->out.as_json || page->threads->is_full
			       ? count
			       : min_u64(count, SHOWN_RESOURCES);

	if (waits_for_holder(waiter))
		write_lock(page->out, waiter);
	for (size_t i = 0; i < shown; i++) {
		if (waiter->resources.items[i].kind != RESOURCE_DESCENDANTS)
			write_resource(page, waiter, &waiter->resources.items[i]);
	}
	if (shown < count)
		fields_words(page->out, "  %d watches %zu more, which -k lists\n", waiter->tid,
			     count - shown);
}

void hang_write_waits(const struct hang_page *page)
{
	bool has_heading = false;

	for (struct blocked_thread **thread = page->graph.threads; *thread; thread++) {
		const struct resources *resources = &(*thread)->resources;

		if (!waits_for_holder(*thread) &&
		    !(resources->count && resources->items[0].kind != RESOURCE_DESCENDANTS))
			continue;
		if (!has_heading)
			fields_words(page->out, "\nWho waits for whom:\n");
		has_heading = true;
		hang_write_waits_of(page, *thread);
		output_commit(page->output);
	}
}
