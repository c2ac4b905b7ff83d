#include "generated/ptrace.h"
#include "decode/memory.h"
#include "generated/common.h"
#include "generated/security.h"

/* The member of struct user at or before OFFSET. The table's last entry is the struct's size. */
static const struct constant *find_member(const struct constant_table *members, uint64_t offset)
{
	const struct constant *member = &described_constants[members->first + members->count - 1];

	if (!members->count || offset > member->value)
		return NULL;
	while (member->value > offset)
		member--;
	return member;
}

void decode_arm_ptrace_request(struct decoder *d, uint64_t request)
{
	const char *name = constant_name(TABLE(d, compat_ptrace_request), request);

	if (!name || emit_constant_style(d->out) == CONSTANTS_RAW) {
		emit_constant(d->out, TABLE(d, ptrace_request), request);
		return;
	}
	emit_hex(d->out, request);
	emit_hint(d->out, name);
}

void decode_user_area_offset(struct decoder *d, uint64_t offset)
{
	const struct constant *member = find_member(TABLE(d, user_area_member), offset);
	enum constant_style style = emit_constant_style(d->out);

	if (!member || style != CONSTANTS_NAMED)
		emit_pointer(d->out, offset);
	if (!member || style == CONSTANTS_RAW)
		return;
	emit_begin(d->out, style == CONSTANTS_NAMED ? GROUP_WORD : GROUP_HINT);
	emit_decoration(d->out, described_name(member->name));
	if (offset != member->value) {
		emit_decoration(d->out, "+");
		emit_unsigned(d->out, offset - member->value);
	}
	emit_end(d->out);
}

static void emit_registers(struct decoder *d, uint32_t set, remote_ptr address, uint64_t length)
{
	bool is_general = set == K_NT_PRSTATUS;
	size_t known = is_general ? SIZE(d, user_regs) : SIZE(d, user_fpregs);
	struct fetched registers;

	if ((!is_general && set != K_NT_FPREGSET) || !length || !known || length % word_size(d)) {
		emit_unread(d->out, address);
		return;
	}
	if (!fetch_or_emit_address(d, address, min_u64(length, known), &registers))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, is_general ? TYPE(d, user_regs) : TYPE(d, user_fpregs), registers.bytes);
	if (length > known)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

/* Leaves the struct open, because the kernel may still shorten the length. */
static void begin_register_buffer(struct decoder *d, remote_ptr base, uint64_t filled,
				  uint64_t length)
{
	emit_key(d->out, "data");
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "iov_base");
	emit_registers(d, (uint32_t)d->call->args[2], base, filled);
	emit_key(d->out, "iov_len");
	emit_unsigned(d->out, length);
}

bool decode_register_buffer(struct decoder *d)
{
	bool is_written = d->call->args[0] == K_PTRACE_GETREGSET;
	uint64_t *base = &d->saved[0];
	uint64_t *offered = &d->saved[1];
	struct fetched iovec;
	bool is_readable = fetch_bytes(d, d->call->args[3], SIZE(d, iovec), &iovec);
	uint64_t length = is_readable ? FIELD(d, iovec.bytes, iovec, iov_len) : *offered;

	if (!d->exiting && !is_readable) {
		emit_key(d->out, "data");
		emit_unread(d->out, d->call->args[3]);
		return true;
	}
	if (!d->exiting) {
		*base = FIELD(d, iovec.bytes, iovec, iov_base);
		*offered = length;
		if (is_written) {
			emit_key(d->out, "data");
			emit_mark(d->out, MARK_ANNOUNCED);
		} else {
			begin_register_buffer(d, *base, length, length);
		}
		return false;
	}
	if (is_written)
		begin_register_buffer(d, *base, call_succeeded(d) ? min_u64(length, *offered) : 0,
				      *offered);
	if (length != *offered) {
		emit_mark(d->out, MARK_CHANGED);
		emit_unsigned(d->out, length);
	}
	emit_end(d->out);
	return true;
}

/* The program fills in the first field and the kernel the rest, whose size it returns. */
bool decode_seccomp_metadata(struct decoder *d)
{
	remote_ptr address = d->call->args[3];
	size_t flags_offset = OFFSET(d, seccomp_metadata, flags);
	uint64_t filled = call_succeeded(d) ? (uint64_t)d->call->result : 0;
	struct fetched metadata;

	if (!d->exiting) {
		emit_key(d->out, "data");
		if (d->call->args[2] < flags_offset ||
		    !fetch_bytes(d, address, flags_offset, &metadata)) {
			emit_unread(d->out, address);
			return true;
		}
		emit_begin(d->out, GROUP_STRUCT);
		decode_fields(d, TYPE(d, seccomp_metadata), metadata.bytes);
		return false;
	}
	if (filled >= SIZE(d, seccomp_metadata) &&
	    fetch_bytes(d, address, SIZE(d, seccomp_metadata), &metadata)) {
		emit_key(d->out, "flags");
		emit_constant(d->out, TABLE(d, seccomp_filter_flags),
			      FIELD(d, metadata.bytes, seccomp_metadata, flags));
		if (filled > metadata.bytes.length)
			emit_mark(d->out, MARK_MORE);
	} else if (filled > flags_offset) {
		emit_mark(d->out, MARK_UNREADABLE);
	}
	emit_end(d->out);
	return true;
}

static void emit_stop_details(struct decoder *d, struct bytes info)
{
	uint64_t stop = FIELD(d, info, syscall_info, op);

	if (stop == K_PTRACE_SYSCALL_INFO_EXIT) {
		emit_key(d->out, "exit");
		decode_in_place(d, TYPE(d, syscall_exit_info),
				slice(info, SIZE(d, syscall_info), SIZE(d, syscall_exit_info)));
	} else if (stop == K_PTRACE_SYSCALL_INFO_ENTRY || stop == K_PTRACE_SYSCALL_INFO_SECCOMP) {
		emit_key(d->out, stop == K_PTRACE_SYSCALL_INFO_ENTRY ? "entry" : "seccomp");
		decode_in_place(d, TYPE(d, syscall_entry_info), info);
	}
}

void decode_syscall_info(struct decoder *d, remote_ptr address, uint64_t size)
{
	struct fetched info;

	if (!size) {
		emit_unread(d->out, address);
		return;
	}
	if (!fetch_or_emit_address(d, address, min_u64(size, SIZE(d, syscall_entry_info)), &info))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, syscall_info), info.bytes);
	if (size >= OFFSET(d, syscall_entry_info, args))
		emit_stop_details(d, info.bytes);
	emit_end(d->out);
}
