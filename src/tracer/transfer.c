#include "tracer/transfer.h"

#include "abi/names.h"
#include "base/memory.h"
#include "proc/descriptors.h"
#include "proc/memory.h"
#include "proc/threads.h"
#include "tracer/arch/arch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <sys/uio.h>

/* The kernel moves no more in one call. */
#define MOST_BYTES 0x7ffff000

enum transfer_form {
	FORM_BUFFER,   /* fd, buffer, size */
	FORM_VECTOR,   /* fd, iov, count */
	FORM_MESSAGE,  /* fd, msghdr, flags */
	FORM_SENDFILE, /* fd, source, offset, size */
	FORM_RANDOM,   /* buffer, size */
};

struct transfer_call {
	const char *name;
	const char *piece_call; /* What moves one buffer of it. */
	enum transfer_form form;
	bool reads;
	unsigned flags_index; /* Of its MSG_ flags, or 0. */
};

static const struct transfer_call transfer_calls[] = {
	{"write", "write", FORM_BUFFER, false, 0},
	{"writev", "write", FORM_VECTOR, false, 0},
	{"send", "sendto", FORM_BUFFER, false, 3},
	{"sendto", "sendto", FORM_BUFFER, false, 3},
	{"sendmsg", "sendto", FORM_MESSAGE, false, 2},
	{"sendfile", "sendfile", FORM_SENDFILE, false, 0},
	{"sendfile64", "sendfile64", FORM_SENDFILE, false, 0},
	{"read", "read", FORM_BUFFER, true, 0},
	{"recv", "recvfrom", FORM_BUFFER, true, 3},
	{"recvfrom", "recvfrom", FORM_BUFFER, true, 3},
	{"recvmsg", "recvfrom", FORM_MESSAGE, true, 2},
	{"getrandom", "getrandom", FORM_RANDOM, true, 0},
};

struct transfer {
	const struct transfer_call *kind;
	struct call call; /* Its result is the sum so far. */
	struct registers original;
	uint64_t piece_size;
};

struct piece {
	remote_ptr address;
	uint64_t size; /* 0 if there is no more. */
};

static uint64_t word_at(pid_t tid, const struct call *call, remote_ptr array, uint64_t index)
{
	size_t width = abi_word_size(call->abi);
	uint64_t word = 0;

	remote_read(tid, array + index * width, &word, width);
	return word;
}

static struct piece rest_of(remote_ptr address, uint64_t size, uint64_t done)
{
	return (struct piece){address + done, size - min_u64(size, done)};
}

static struct piece rest_of_vector(pid_t tid, const struct call *call, remote_ptr vector,
				   uint64_t count)
{
	uint64_t done = (uint64_t)call->result;

	for (uint64_t i = 0; i < min_u64(count, UIO_MAXIOV); i++) {
		uint64_t size = word_at(tid, call, vector, 2 * i + 1);

		if (done < size)
			return rest_of(word_at(tid, call, vector, 2 * i), size, done);
		done -= size;
	}
	return (struct piece){0, 0};
}

static struct piece next_piece(pid_t tid, const struct transfer *transfer)
{
	const struct call *call = &transfer->call;
	const uint64_t *args = call->args;
	uint64_t done = (uint64_t)call->result;

	switch (transfer->kind->form) {
	case FORM_BUFFER:
		return rest_of(args[1], args[2], done);
	case FORM_VECTOR:
		return rest_of_vector(tid, call, args[1], args[2]);
	case FORM_MESSAGE:
		return rest_of_vector(tid, call, word_at(tid, call, args[1], 2),
				      word_at(tid, call, args[1], 3));
	case FORM_SENDFILE:
		return rest_of(0, args[3], done);
	default:
		return rest_of(args[0], args[1], done);
	}
}

static uint32_t message_flags(const struct transfer *transfer)
{
	unsigned index = transfer->kind->flags_index;

	return index ? (uint32_t)transfer->call.args[index] : 0;
}

/* Whether the call, untraced, would have gone on until it had moved everything. */
static bool waits_for_all(pid_t tid, const struct transfer *transfer)
{
	int fd = (int)transfer->call.args[0];
	uint32_t flags = message_flags(transfer);
	struct statx file;
	int type;

	if (transfer->kind->form == FORM_RANDOM)
		return true;
	if (!proc_fd_status(tid, fd, &file) || proc_fd_flags(tid, fd) & O_NONBLOCK ||
	    flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB))
		return false;
	if (!transfer->kind->reads)
		return !S_ISREG(file.stx_mode) || transfer->kind->form == FORM_SENDFILE;
	/* As /dev/zero and /dev/urandom are. */
	if (S_ISCHR(file.stx_mode))
		return file.stx_rdev_major == MEM_MAJOR && file.stx_rdev_minor < 10;
	/* Control messages would be lost with the later pieces. */
	if (transfer->kind->form == FORM_MESSAGE &&
	    word_at(tid, &transfer->call, transfer->call.args[1], 4))
		return false;
	return flags & MSG_WAITALL && proc_socket_option(tid, fd, SO_TYPE, &type, sizeof type) &&
	       type == SOCK_STREAM;
}

static bool start_piece(pid_t tid, struct transfer *transfer)
{
	const struct call *call = &transfer->call;
	struct piece piece = next_piece(tid, transfer);
	uint64_t size = min_u64(piece.size, MOST_BYTES - (uint64_t)call->result);
	/* A send that has moved something raises no SIGPIPE. */
	uint64_t args[SYSCALL_MAX_ARGS] = {call->args[0], piece.address, size,
					   (message_flags(transfer) & ~(uint32_t)MSG_FASTOPEN) |
						   MSG_NOSIGNAL};
	struct registers registers = transfer->original;

	if (transfer->kind->form == FORM_SENDFILE)
		memcpy(args + 1, (uint64_t[]){call->args[1], call->args[2], size},
		       3 * sizeof *args);
	else if (transfer->kind->form == FORM_RANDOM)
		memcpy(args, (uint64_t[]){piece.address, size, call->args[2]}, 3 * sizeof *args);
	arch_rewind_call(&registers);
	arch_prepare_call(&registers, call->abi, arch_instruction_pointer(&registers),
			  (uint64_t)syscall_number_by_name(call->abi, transfer->kind->piece_call),
			  args);
	transfer->piece_size = size;
	return size && arch_set_registers(tid, &registers) == 0;
}

void transfer_continue(struct task *task, const struct call *call, int signal)
{
	struct transfer transfer = {.call = *call};

	for (size_t i = 0; call->result > 0 && i < ARRAY_LENGTH(transfer_calls); i++) {
		if (call_is(call, transfer_calls[i].name))
			transfer.kind = &transfer_calls[i];
	}
	if (!transfer.kind || !next_piece(task->tid, &transfer).size)
		return;
	/* A filter of the task's own may forbid any other call. */
	if ((task->has_own_filter || task->inherits_own_filter) &&
	    strcmp(transfer.kind->name, transfer.kind->piece_call) != 0)
		return;
	if (signal && proc_signal_disposition(task->tid, signal) != SIGNAL_IGNORED)
		task->interruption_stands = true;
	else if (waits_for_all(task->tid, &transfer) &&
		 arch_get_registers(task->tid, &transfer.original) == 0 &&
		 start_piece(task->tid, &transfer))
		task->transfer = memcpy(xcalloc(1, sizeof transfer), &transfer, sizeof transfer);
}

static void end_transfer(struct task *task)
{
	arch_set_registers(task->tid, &task->transfer->original);
	arch_change_result(task->tid, task->transfer->call.result);
	free(task->transfer);
	task->transfer = NULL;
}

bool transfer_take_stop(struct task *task, const struct stop *stop)
{
	struct transfer *transfer = task->transfer;

	if (stop_is_entry(stop))
		return true;
	if (stop->kind != STOP_CALL_EXIT) {
		end_transfer(task);
		return false;
	}

	int64_t result = stop->result;
	if (result > 0)
		transfer->call.result += result;
	else if (result != -EINTR && !errno_means_restart((int)-result))
		task->interruption_stands = true;
	/* A signal that has cut this piece short has its own stop next. */
	if (result != (int64_t)transfer->piece_size || !start_piece(task->tid, transfer))
		end_transfer(task);
	return true;
}
