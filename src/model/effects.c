#include "model/effects.h"

#include "base/memory.h"
#include "generated/files.h"
#include "generated/process.h"
#include "model/addresses.h"
#include "model/call_files.h"
#include "model/parts.h"

#include <stdlib.h>

void model_release(struct model *model)
{
	passed_files_release(model);
}

/* Threads */

static struct descriptor_table *share(struct descriptor_table *table)
{
	table->references++;
	return table;
}

static const struct traced_thread *find_sibling(const struct model *model,
						const struct traced_thread *thread)
{
	MAP_FOR_EACH(model->threads, const struct traced_thread, other) {
		if (other->process == thread->process && other->effects)
			return other;
	}
	return NULL;
}

static struct descriptor_table *first_table(const struct model *model, const struct event *attached)
{
	const struct traced_thread *thread = attached->thread;
	const struct traced_thread *kin =
		map_get(model->threads, (uint64_t)attached->attached.parent);

	if (!kin && (thread->process != thread->tid || attached->attached.origin == ORIGIN_NAMED))
		kin = find_sibling(model, thread);
	if (!kin || !kin->effects)
		return descriptors_copy(NULL, false);
	return kin->process == thread->process || kin->effects->flags & K_CLONE_FILES
		       ? share(kin->effects->descriptors)
		       : descriptors_copy(kin->effects->descriptors, true);
}

struct call_effects *effects_new(struct model *model, const struct event *event,
				 const struct traced_thread *owner)
{
	struct call_effects *effects = xcalloc(1, sizeof *effects);

	if (model->needs & NEEDS_DESCRIPTORS)
		effects->descriptors =
			owner ? share(owner->effects->descriptors) : first_table(model, event);
	return effects;
}

static void drop_files(struct call_effects *effects)
{
	open_file_drop(effects->file);
	open_file_drop(effects->from);
	effects->file = effects->from = NULL;
}

void effects_free(struct call_effects *effects)
{
	if (!effects)
		return;
	drop_files(effects);
	descriptors_drop(effects->descriptors);
	for (size_t i = 0; i < MAX_NAMES_OF_CALL; i++)
		buffer_release(&effects->names[i]);
	buffer_release(&effects->address);
	buffer_release(&effects->cause);
	free(effects);
}

/* Names */

struct name_collector {
	struct file_visitor visitor;
	struct call_effects *effects;
};

static bool collect_name(struct file_visitor *visitor, struct bytes path, UNUSED int fd)
{
	struct call_effects *effects =
		CONTAINER_OF(visitor, struct name_collector, visitor)->effects;
	struct buffer *name = &effects->names[effects->name_count++];

	name->length = 0;
	buffer_add(name, path.data, path.length);
	return effects->name_count == MAX_NAMES_OF_CALL;
}

const char *effects_name(const struct event *event, size_t index)
{
	struct call_effects *effects = event->thread->effects;
	const struct syscall *syscall = event->call->syscall;

	if (!effects->has_names && syscall && syscall->classes & CLASS_FILE)
		call_visit_files(
			event, &(struct name_collector){{collect_name, .only_names = true}, effects}
					.visitor);
	effects->has_names = true;
	return index < effects->name_count ? buffer_string(&effects->names[index]) : NULL;
}

const char *effects_last_name(const struct event *event)
{
	const char *second = effects_name(event, 1);

	return second ? second : effects_name(event, 0);
}

/* Calls */

static uint64_t flags_of(const struct event *entry)
{
	const struct call *call = entry->call;

	if (call_has(call, CALL_CLONE_ARGS))
		return source_read_word(entry->source, call->args[0], sizeof(uint64_t));
	if (call_has(call, CALL_FORKS))
		return call_argument(call, ARG_CLONE_FLAGS);
	if (!call_has(call, CALL_OPENS) || call_takes(call, ARG_OPEN_FLAGS))
		return call_argument(call, ARG_OPEN_FLAGS);
	return call_is(call, "creat")
		       ? K_O_WRONLY | K_O_CREAT | K_O_TRUNC
		       : source_read_word(entry->source, call->args[2], sizeof(uint64_t));
}

void effects_enter(struct model *model, const struct event *entry)
{
	struct call_effects *effects = entry->thread->effects;
	const struct call *call = entry->call;
	bool is_stopped = entry->source->is_stopped_thread;

	drop_files(effects);
	effects->has_names = effects->may_open = effects->has_adopted_socket = false;
	effects->name_count = effects->address.length = 0;
	effects->origin = NULL;
	effects->news = (struct connection_news){0};
	effects->flags = flags_of(entry);
	/* Most calls succeed, and most names are then of no use. */
	if (!is_stopped || call->operation_id || call_has(call, CALL_EXECS))
		effects_name(entry, 0);
	effects->found_no_file =
		model->inspector && is_stopped && call_has(call, CALL_OPENS) &&
		(effects->flags & (K_O_CREAT | K_O_EXCL)) == K_O_CREAT && effects_name(entry, 0) &&
		model->inspector->is_missing(model->inspector, entry->tid, effects_name(entry, 0));
	if (effects->descriptors) {
		call_address(entry, &effects->address);
		descriptor_calls_enter(model, entry);
	}
}

static void inspect(struct model *model, const struct event *exit, struct call *call)
{
	struct call_effects *effects = exit->thread->effects;

	if (call->error) {
		effects->cause.length = 0;
		model->inspector->explain(model->inspector, exit, &effects->cause);
		call->cause = effects->cause.length ? buffer_string(&effects->cause) : NULL;
	} else if (call_has(call, CALL_OPENS) && effects->flags & K_O_CREAT) {
		call->made_file = effects->found_no_file ||
				  exit->source->fact(exit->source, FACT_FD_CREATED,
						     (uint32_t)call->result, &(struct bytes){0});
	}
}

void effects_leave(struct model *model, const struct event *exit, struct call *call)
{
	struct call_effects *effects = exit->thread->effects;

	if (call->state != CALL_RETURNED)
		return;
	if (model->inspector && !call->tampered)
		inspect(model, exit, call);
	if (!effects->descriptors)
		return;
	if (call_has(call, CALL_GIVES_ADDRESS) && !call->error)
		call_address(exit, &effects->address);
	descriptor_calls_leave(model, exit);
	connections_leave(exit);
	if (call_has(call, CALL_FORKS))
		effects->flags = 0;
}
