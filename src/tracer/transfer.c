#include "tracer/transfer.h"

#include "abi/names.h"
#include "arch/registers.h"
#include "base/memory.h"
#include "proc/descriptors.h"
#include "proc/memory.h"
#include "proc/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <sys/uio.h>

/* The kernel moves no more in one call. */
#define MOST_BYTES 0x7ffff000

struct transfer {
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

/* sendfile(to, from, offset, size). The other call without a buffer at 1 is getrandom. */
static bool is_copy(const struct call *call)
{
	return call_takes(call, ARG_FROM) && call_takes(call, ARG_TO);
}

static bool is_random(const struct call *call)
{
	return !call_takes(call, ARG_FROM) && !call_takes(call, ARG_TO);
}

/* The call that moves one buffer of it. */
static const char *piece_call(const struct call *call)
{
	if (call_takes(call, ARG_MSG_FLAGS))
		return call_takes(call, ARG_TO) ? "sendto" : "recvfrom";
	return call_has(call, CALL_VECTOR) ? "write" : call->syscall->name;
}

static struct piece next_piece(pid_t tid, const struct transfer *transfer)
{
	const struct call *call = &transfer->call;
	const uint64_t *args = call->args;
	uint64_t done = (uint64_t)call->result;

	if (call_has(call, CALL_BUFFER))
		return rest_of(args[1], args[2], done);
	if (call_has(call, CALL_VECTOR))
		return rest_of_vector(tid, call, args[1], args[2]);
	if (call_has(call, CALL_MESSAGE))
		return rest_of_vector(tid, call, word_at(tid, call, args[1], 2),
				      word_at(tid, call, args[1], 3));
	return is_copy(call) ? rest_of(0, args[3], done) : rest_of(args[0], args[1], done);
}

/* Whether the call, untraced, would have gone on until it had moved everything. */
static bool waits_for_all(pid_t tid, const struct call *call)
{
	int fd = (int)call->args[0];
	uint32_t flags = (uint32_t)call_argument(call, ARG_MSG_FLAGS);
	struct statx file;
	int type;

	if (is_random(call))
		return true;
	if (!proc_fd_status(tid, fd, &file) || proc_fd_flags(tid, fd) & O_NONBLOCK ||
	    flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB))
		return false;
	if (call_takes(call, ARG_TO))
		return !S_ISREG(file.stx_mode) || is_copy(call);
	/* As /dev/zero and /dev/urandom are. */
	if (S_ISCHR(file.stx_mode))
		return file.stx_rdev_major == MEM_MAJOR && file.stx_rdev_minor < 10;
	/* Control messages would be lost with the later pieces. */
	if (call_has(call, CALL_MESSAGE) && word_at(tid, call, call->args[1], 4))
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
	uint64_t args[SYSCALL_MAX_ARGS] = {
		call->args[0], piece.address, size,
		((uint32_t)call_argument(call, ARG_MSG_FLAGS) & ~(uint32_t)MSG_FASTOPEN) |
			MSG_NOSIGNAL};
	struct registers registers = transfer->original;

	if (is_copy(call))
		memcpy(args + 1, (uint64_t[]){call->args[1], call->args[2], size},
		       3 * sizeof *args);
	else if (is_random(call))
		memcpy(args, (uint64_t[]){piece.address, size, call->args[2]}, 3 * sizeof *args);
	arch_rewind_call(&registers);
	arch_prepare_call(&registers, call->abi, arch_instruction_pointer(&registers),
			  (uint64_t)syscall_number_by_name(call->abi, piece_call(call)), args);
	transfer->piece_size = size;
	return size && arch_set_registers(tid, &registers) == 0;
}

void transfer_continue(struct task *task, const struct call *call, int signal)
{
	struct transfer transfer = {.call = *call};

	if (call->result <= 0 || !call_has(call, CALL_PIECEMEAL) ||
	    !next_piece(task->tid, &transfer).size)
		return;
	/* A filter of the task's own may forbid any other call. */
	if (task->has_own_filter && !call_is(call, piece_call(call)))
		return;
	if (signal && proc_signal_disposition(task->tid, signal) != SIGNAL_IGNORED)
		task->interruption_stands = true;
	else if (waits_for_all(task->tid, call) &&
		 arch_get_call_registers(task->tid, &transfer.original) &&
		 start_piece(task->tid, &transfer))
		task->transfer = memcpy(xcalloc(1, sizeof transfer), &transfer, sizeof transfer);
}

static void end_transfer(struct task *task)
{
	arch_set_registers(task->tid, &task->transfer->original);
	arch_change_result(task->tid, task->transfer->call.result);
	task_note_left_call(task, &task->transfer->call);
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
