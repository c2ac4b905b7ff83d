/* The descriptors and file names among a call's arguments, found through their described types. */
#include "decode/beside.h"
#include "decode/memory.h"
#include "decode/walk.h"

#define PATH_LIMIT 4096
/* The kernel allows no descriptor beyond this unless it is tuned to. */
#define DESCRIPTOR_LIMIT (1U << 20)
#define POLLFD_SIZE 8

static bool visit_descriptor(struct operand_visitor *visitor, uint64_t fd)
{
	return (int32_t)fd >= 0 && visitor->descriptor(visitor, (int32_t)fd);
}

static bool visit_name(struct operand_visitor *visitor, int directory, struct bytes name)
{
	if (!visitor->name)
		return visitor->path(visitor, name);
	return name.length ? visitor->name(visitor, directory, name)
			   : visit_descriptor(visitor, (uint64_t)directory);
}

static bool visit_path(struct decoder *d, struct operand_visitor *visitor, int directory,
		       remote_ptr address)
{
	const size_t step = 128;
	uint8_t path[PATH_LIMIT];

	for (size_t length = 0; length < sizeof path; length += step) {
		size_t got = fetch_some(d, address + length, path + length, step);
		const uint8_t *end = memchr(path + length, '\0', got);

		if (end) {
			source_end_string(d->source, address + (size_t)(end - path));
			return visit_name(visitor, directory,
					  (struct bytes){path, (size_t)(end - path)});
		}
		if (got < step)
			break;
	}
	return visit_descriptor(visitor, (uint64_t)directory);
}

static bool visit_polled(struct decoder *d, struct operand_visitor *visitor)
{
	const uint64_t *args = d->call->args;
	uint32_t fd;

	for (uint64_t i = 0; i < min_u64((uint32_t)args[1], DESCRIPTOR_LIMIT); i++) {
		if (!fetch(d, args[0] + i * POLLFD_SIZE, &fd, sizeof fd))
			return false;
		if (visit_descriptor(visitor, fd))
			return true;
	}
	return false;
}

/* ARGS are a count and three sets. */
static bool visit_selected(struct decoder *d, struct operand_visitor *visitor, const uint64_t *args)
{
	uint32_t count =
		(int32_t)args[0] < 0 ? 0 : (uint32_t)min_u64((uint32_t)args[0], DESCRIPTOR_LIMIT);
	uint32_t bits = 0;

	for (unsigned set = 1; set <= 3; set++) {
		/* The kernel takes nothing from a set that it cannot read to the end. */
		if (!args[set] || !count ||
		    !fetch(d, args[set] + ((count - 1) / 8 | (word_size(d) - 1)), &bits, 1))
			continue;
		for (uint32_t fd = 0; fd < count; fd++) {
			if (fd % 32 == 0 && !fetch(d, args[set] + fd / 8, &bits, sizeof bits))
				break;
			if (bits >> fd % 32 & 1 && visit_descriptor(visitor, fd))
				return true;
		}
	}
	return false;
}

/* i386's oldest calls take their arguments in memory. */
static bool fetch_packed_arguments(struct decoder *d, unsigned count,
				   uint64_t args[SYSCALL_MAX_ARGS])
{
	uint32_t packed[SYSCALL_MAX_ARGS];

	if (!fetch(d, d->call->args[0], packed, count * sizeof *packed))
		return false;
	for (unsigned i = 0; i < count; i++)
		args[i] = packed[i];
	return true;
}

/* strace's -P does not count these as the call's subject, and overlooks where rename leads. */
static bool is_incidental(const struct decoder *d, const struct operand_visitor *visitor,
			  const struct item *item)
{
	return item->flags & ITEM_INCIDENTAL ||
	       (!visitor->name && item->offset && call_is(d->call, "rename"));
}

/* NOLINTNEXTLINE(misc-no-recursion): the generator limits how deep switches go. */
static bool visit_items(struct decoder *d, struct operand_visitor *visitor,
			const struct scope *scope, const struct signature *signature)
{
	int directory = WORKING_DIRECTORY;

	for (uint32_t i = 0; signature && i < signature->count; i++) {
		const struct item *item = &described_items[signature->first + i];
		const struct type *type = &described_types[item->type];
		bool is_path = type->kind == TYPE_POINTER && type->direction == DIRECTION_IN &&
			       described_types[type->target].kind == TYPE_PATH_CHARS;

		if (is_incidental(d, visitor, item))
			continue;
		if (type->kind == TYPE_DIRFD && visitor->name) {
			directory = (int32_t)item_scalar(d, scope, item);
			continue;
		}
		if ((type->kind == TYPE_FD || type->kind == TYPE_DIRFD) &&
		    visit_descriptor(visitor, item_scalar(d, scope, item)))
			return true;
		if (is_path && visit_path(d, visitor, directory, item_scalar(d, scope, item)))
			return true;
		if (type->kind == TYPE_SWITCH &&
		    visit_items(d, visitor, scope, select_case(d, scope, type)))
			return true;
	}
	return false;
}

static struct scope registers_of(struct decoder *d)
{
	size_t size = (size_t)SYSCALL_MAX_ARGS * word_size(d);

	for (size_t i = 0; i < SYSCALL_MAX_ARGS; i++)
		memcpy(d->walk.registers + i * word_size(d), &d->call->args[i], word_size(d));
	return (struct scope){{d->walk.registers, size}, 0, size};
}

bool visit_operands(struct decoder *d, struct operand_visitor *visitor)
{
	const struct call *call = d->call;
	uint64_t args[SYSCALL_MAX_ARGS];

	if (!(call->syscall->classes & (CLASS_FILE | CLASS_DESC | CLASS_NET)))
		return false;
	if (call_has(call, CALL_POLLFDS))
		return visit_polled(d, visitor);
	if (call_has(call, CALL_PACKED) && call_has(call, CALL_FD_SETS))
		return fetch_packed_arguments(d, 5, args) && visit_selected(d, visitor, args);
	if (call_has(call, CALL_PACKED)) /* mmap */
		return fetch_packed_arguments(d, 6, args) && visit_descriptor(visitor, args[4]);
	if (call_has(call, CALL_FD_SETS))
		return visit_selected(d, visitor, call->args);

	struct scope registers = registers_of(d);
	return visit_items(d, visitor, &registers, call->syscall->signature);
}

/* The innermost case that has a result counts. */
/* NOLINTNEXTLINE(misc-no-recursion): the generator limits how deep switches go. */
static const struct item *result_of(struct decoder *d, const struct scope *scope,
				    const struct signature *signature)
{
	for (uint32_t i = 0; signature && i < signature->count; i++) {
		const struct type *type =
			&described_types[described_items[signature->first + i].type];
		const struct item *inner =
			type->kind == TYPE_SWITCH ? result_of(d, scope, select_case(d, scope, type))
						  : NULL;

		if (inner)
			return inner;
	}
	return signature && signature->result_count ? &described_items[signature->first_result]
						    : NULL;
}

bool returns_descriptor(struct decoder *d)
{
	struct scope registers = registers_of(d);
	const struct item *result = result_of(d, &registers, d->call->syscall->signature);

	return result && described_types[result->type].kind == TYPE_FD;
}
