#include "filter/selection.h"

#include "base/memory.h"
#include "decode/decode.h"

#include <fnmatch.h>

void selection_init(struct selection *selection)
{
	*selection = (struct selection){.signals.inverted = true, .statuses = STATUS_ANY};
	syscall_set_fill(&selection->calls, true);
}

void selection_release(struct selection *selection)
{
	number_set_release(&selection->signals);
	number_set_release(&selection->descriptors);
	for (size_t i = 0; i < selection->path_count; i++)
		free(selection->paths[i]);
	free(selection->paths);
}

void selection_add_path(struct selection *selection, const char *path)
{
	selection->paths = array_grow(selection->paths, selection->path_count,
				      &selection->path_capacity, sizeof(char *));
	selection->paths[selection->path_count++] = xstrdup(path);
}

struct operand_search {
	struct operand_visitor visitor;
	const struct selection *selection;
	struct source *source;
};

static bool is_wanted_path(struct operand_visitor *visitor, struct bytes path)
{
	const struct selection *selection =
		CONTAINER_OF(visitor, struct operand_search, visitor)->selection;

	for (size_t i = 0; path.length && i < selection->path_count; i++) {
		if (strlen(selection->paths[i]) == path.length &&
		    memcmp(selection->paths[i], path.data, path.length) == 0)
			return true;
	}
	return false;
}

static bool is_wanted_descriptor(struct operand_visitor *visitor, int fd)
{
	struct operand_search *search = CONTAINER_OF(visitor, struct operand_search, visitor);
	struct bytes path;

	if (number_set_has(&search->selection->descriptors, (uint32_t)fd))
		return true;
	if (!search->selection->path_count ||
	    !search->source->fact(search->source, FACT_FD_PATH, (uint64_t)fd, &path))
		return false;
	bytes_remove_suffix(&path, " (deleted)");
	return is_wanted_path(visitor, path);
}

static bool is_hidden_by_lock(const struct selection *selection, const struct call *call)
{
	if (call->lock)
		return selection->hidden_locks & LOCK_BIT(call->lock->kind);
	return (selection->restarts_need_lock && call_is(call, "restart_syscall")) ||
	       (selection->hidden_locks && call->syscall &&
		strncmp(call->syscall->name, "futex", strlen("futex")) == 0);
}

bool selection_wants_entry(const struct selection *selection, const struct event *entry)
{
	const struct call *call = entry->call;
	struct operand_search search = {
		{is_wanted_descriptor, is_wanted_path}, selection, entry->source};

	/* An unknown call might belong to any class, so no set leaves it out. */
	if (call->syscall && !syscall_set_has(&selection->calls, call->abi, call_row(call)))
		return false;
	if (is_hidden_by_lock(selection, call))
		return false;
	return (!selection->path_count && !selection->descriptors_given) ||
	       decode_operands(entry, &search.visitor);
}

static enum call_status status_of(const struct call *call)
{
	switch (call->state) {
	case CALL_RETURNED:
		return call->error ? STATUS_FAILED : STATUS_SUCCESSFUL;
	case CALL_UNAVAILABLE:
		return STATUS_UNAVAILABLE;
	case CALL_DETACHED:
		return STATUS_DETACHED;
	default:
		return STATUS_UNFINISHED;
	}
}

bool selection_wants_outcome(const struct selection *selection, const struct call *call)
{
	return selection->statuses & status_of(call);
}

bool selection_wants_activity(const struct selection *selection, const struct event *event)
{
	if (event->kind == EVENT_SAMPLE)
		return selection->samples;
	if (event->kind == EVENT_PAGE_FAULT)
		return event->fault.major ? selection->major_faults : selection->minor_faults;
	for (size_t i = 0; i < selection->marker_count; i++) {
		if (fnmatch(selection->markers[i], event->marker->name, 0) == 0)
			return true;
	}
	return false;
}
