/* Copies the registers, the stack and the arguments of each thread of a process. */
#include "abi/names.h"
#include "arch/registers.h"
#include "base/memory.h"
#include "decode/decode.h"
#include "emit/null.h"
#include "tracer/call_reading.h"
#include "tracer/snapshot/hold.h"
#include "tracer/snapshot/snapshot.h"

#include "base/clock.h"
#include "proc/threads.h"
#include "runtimes/runtimes.h"
#include "tracer/attach.h"
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

/* What lies deeper in a stack than its share is read after the release. */
#define ALL_STACKS_SIZE ((size_t)32 << 20)
#define MIN_STACK_SHARE ((size_t)32 << 10)
#define MAX_STACK_SHARE ((size_t)1 << 20)
#define KEPT_STRING_LIMIT 256
#define SLEEPER_TRIES 20

#define EXEC_TRIES 20
#define REFUSAL_TRIES 5

struct taking {
	struct hold_visitor visitor;
	struct snapshot_process *process;
	struct decoder *decoder;
	struct unwinder *unwinder; /* NULL unless stacks are unwound at once. */
	size_t stack_share;
	pid_t refuser;
	int refusal;
};

static void begin_call(struct snapshot_thread *thread, const struct proc_syscall *in_proc,
		       enum abi abi, uint64_t number, const uint64_t args[SYSCALL_MAX_ARGS])
{
	struct call *call = &thread->call;

	*call = (struct call){.abi = abi,
			      .number = number,
			      .syscall = syscall_by_number(abi, number),
			      .stack_pointer = thread->registers.value[thread->registers.sp],
			      .state = CALL_RUNNING};
	memcpy(call->args, args, sizeof call->args);
	if (call_has(call, CALL_CONTINUES) && in_proc->resumed != NO_SYSCALL &&
	    memcmp(args, in_proc->args, sizeof call->args) == 0) {
		call->number = in_proc->resumed;
		call->syscall = syscall_by_number(abi, call->number);
	}
	if (call->syscall && call->syscall->selector_mask)
		call_unwrap_inner(thread->tid, call);
	thread->in_call = true;
}

static void describe_stopped(struct snapshot_thread *thread, const struct held_thread *held)
{
	struct __ptrace_syscall_info info;
	struct registers registers;
	uint64_t args[SYSCALL_MAX_ARGS];

	if (!arch_get_call_registers(held->tid, &registers) ||
	    ptrace(PTRACE_GET_SYSCALL_INFO, held->tid, sizeof info, &info) < 0)
		return;
	arch_unwind_registers(&registers, &thread->registers);
	thread->has_registers = true;

	/* With any other result, the call is over. */
	enum abi abi = abi_of_audit_arch(info.arch);
	int64_t result = arch_call_result(&registers, abi);
	if (arch_call_number(&registers) != NO_SYSCALL && result < 0 && result >= -ERRNO_MAX &&
	    (result == -EINTR || errno_means_restart((int)-result))) {
		for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
			args[i] = arch_call_argument(&registers, abi, i);
		begin_call(thread, &held->in_proc, abi, arch_call_number(&registers), args);
	}
	thread->state = (char)(held->in_group_stop ? 'T' : thread->in_call ? 'S' : 'R');
}

static void describe_sleeper(struct snapshot_thread *thread, const struct proc_syscall *in_proc)
{
	bool in_call = in_proc->number != NO_SYSCALL;

	arch_unwind_registers_of_sleeper(in_proc->abi, in_proc->instruction_pointer,
					 in_proc->stack_pointer, in_call ? in_proc->args : NULL,
					 &thread->registers);
	thread->has_registers = true;
	if (in_call)
		begin_call(thread, in_proc, in_proc->abi, in_proc->number, in_proc->args);
}

/* The source keeps whatever a decoder asks it for. */
static void keep_arguments(struct decoder *decoder, struct snapshot_thread *thread,
			   struct source *source)
{
	static const struct decode_options options = {.string_limit = KEPT_STRING_LIMIT,
						      .fd_details = FD_DETAIL_PATH};
	struct call call = thread->call;
	struct event event = {.kind = EVENT_CALL_ENTRY,
			      .tid = thread->tid,
			      .abi = call.abi,
			      .source = source,
			      .call = &call};

	decode_entry(decoder, &event, &options);
	event.kind = EVENT_CALL_EXIT;
	call.state = CALL_DETACHED;
	decode_exit(decoder, &event);
}

static void keep_stack(const struct taking *taking, struct frozen_source *frozen,
		       struct snapshot_thread *thread)
{
	if (!thread->has_registers)
		return;
	frozen_source_keep(frozen,
			   thread->registers.value[thread->registers.sp] - arch_host()->red_zone,
			   taking->stack_share);
	if (!taking->unwinder)
		return;
	frozen_source_forget_heap(frozen);
	thread->stack =
		*unwinder_capture(taking->unwinder, thread->tid, &thread->registers, &frozen->live);
	thread->frames = xcalloc(thread->stack.count + 1, sizeof(const struct frame *));
	thread->stack.frames = memcpy(thread->frames, thread->stack.frames,
				      thread->stack.count * sizeof(const struct frame *));
}

/* A thread that is not stopped may wake, and its stack is then not that of its call. */
static void copy_sleeper(struct taking *taking, struct frozen_source *frozen,
			 struct snapshot_thread *thread)
{
	const struct snapshot_thread unknown = *thread;
	struct proc_syscall in_proc;

	for (int tries = 0; tries < SLEEPER_TRIES; tries++) {
		int64_t sleeps = proc_sleep_count(thread->tid);

		if (!proc_syscall_read(thread->tid, &in_proc))
			return;
		if (sleeps >= 0 && in_proc.asleep) {
			describe_sleeper(thread, &in_proc);
			keep_stack(taking, frozen, thread);
			thread->state = in_proc.state;
			if (proc_sleep_count(thread->tid) == sleeps)
				return;
		}
		free(thread->frames);
		*thread = unknown;
		thread->state = in_proc.state == 'D' ? 'D' : 'R';
		sched_yield();
	}
}

static void copy_thread(struct hold_visitor *visitor, const struct held_thread *held)
{
	struct taking *taking = CONTAINER_OF(visitor, struct taking, visitor);
	struct snapshot_process *process = taking->process;
	struct frozen_source *frozen = &process->frozen;

	/* A thread that is ending refuses too. */
	if (held->refusal && !proc_syscall_read(held->tid, &(struct proc_syscall){0}))
		return;
	if (held->refusal && process->named) {
		taking->refuser = held->tid;
		taking->refusal = held->refusal;
		return;
	}
	process->threads = array_grow(process->threads, process->thread_count,
				      &process->thread_capacity, sizeof *process->threads);

	struct snapshot_thread *thread = &process->threads[process->thread_count++];

	*thread = (struct snapshot_thread){.tid = held->tid, .state = held->in_proc.state};
	memcpy(thread->name, held->in_proc.name, sizeof thread->name);
	frozen_source_aim(frozen, held->tid);
	if (held->grip == GRIP_STOPPED) {
		describe_stopped(thread, held);
		keep_stack(taking, frozen, thread);
	} else {
		copy_sleeper(taking, frozen, thread);
	}
	if (thread->in_call) {
		keep_arguments(taking->decoder, thread, &frozen->source);
		thread->waits_on_futex =
			futex_wait_of(&thread->call, &frozen->source, &thread->wait);
	}
}

void snapshot_forget_threads(struct snapshot_process *process)
{
	for (size_t i = 0; i < process->thread_count; i++) {
		free(process->threads[i].frames);
		resources_release(&process->threads[i].resources);
	}
	process->thread_count = 0;
	frozen_source_release(&process->frozen);
}

static int by_tid(const void *left, const void *right)
{
	return ((const struct snapshot_thread *)left)->tid -
	       ((const struct snapshot_thread *)right)->tid;
}

/* An execve ends all the threads that were listed, and its leader refuses until it is over. */
static void copy_threads(struct taking *taking)
{
	struct snapshot_process *process = taking->process;

	for (int tries = 1;; tries++) {
		taking->refusal = 0;
		hold_each_thread(process->pid, process->may_stop, &taking->visitor);
		if ((process->thread_count && !taking->refusal) || !proc_has_thread(process->pid) ||
		    tries >= (taking->refusal ? REFUSAL_TRIES : EXEC_TRIES))
			break;
		snapshot_forget_threads(process);
		frozen_source_init(&process->frozen);
		nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
	}
	process->frozen.held = false;
	if (!process->thread_count)
		return;
	qsort(process->threads, process->thread_count, sizeof *process->threads, by_tid);
	for (size_t i = 1; i < process->thread_count; i++) {
		if (process->threads[i].tid == process->pid)
			SWAP(process->threads[0], process->threads[i]);
	}
	/* The oldest thread is the likeliest to be there still. */
	frozen_source_aim(&process->frozen, process->threads[0].tid);
}

/* The first copy serves to read files and tables, which is too slow to do while a thread waits. */
static void copy_with_languages(struct taking *taking, struct unwinder *unwinder)
{
	struct snapshot_process *process = taking->process;
	struct frozen_source *frozen = &process->frozen;

	for (size_t i = 0; i < process->thread_count; i++) {
		if (process->threads[i].has_registers)
			unwinder_capture(unwinder, frozen->tid, &process->threads[i].registers,
					 &frozen->source);
	}
	snapshot_forget_threads(process);
	frozen_source_init(frozen);
	taking->unwinder = unwinder;
	copy_threads(taking);
}

void snapshot_copy(struct snapshot *snapshot, struct snapshot_process *process)
{
	uint64_t share =
		ALL_STACKS_SIZE / (uint64_t)(labs(proc_status_number(process->pid, "Threads")) + 1);
	struct taking taking = {{copy_thread},
				process,
				decoder_new(null_emitter_new()),
				.stack_share =
					max_u64(MIN_STACK_SHARE, min_u64(MAX_STACK_SHARE, share))};
	struct frozen_source *frozen = &process->frozen;

	frozen_source_init(frozen);
	copy_threads(&taking);
	process->has_runtime =
		process->thread_count &&
		runtimes_search(&(struct look){
			&frozen->live,
			unwinder_visit(snapshot->unwinder, frozen->tid, &frozen->live),
			frozen->tid});
	if (process->has_runtime)
		copy_with_languages(&taking, snapshot->unwinder);
	decoder_free(taking.decoder);
	proc_read(frozen->tid, "cmdline", &process->command_line);
	if (taking.refusal)
		attach_explain_failure(taking.refuser, taking.refusal);
	else if (process->named && !process->thread_count)
		attach_explain_failure(process->named,
				       proc_has_thread(process->named) ? EPERM : ESRCH);
	snapshot->failed |= taking.refusal || (process->named && !process->thread_count);
}
