#include "tracer/snapshot/snapshot.h"

#include "abi/names.h"
#include "arch/registers.h"
#include "base/clock.h"
#include "base/memory.h"
#include "decode/decode.h"
#include "emit/null.h"
#include "tracer/call_reading.h"
#include "tracer/snapshot/stop_all.h"

#include "proc/threads.h"
#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>

/* What lies deeper in a stack than its share is read after the release. */
#define ALL_STACKS_SIZE ((size_t)32 << 20)
#define MIN_STACK_SHARE ((size_t)32 << 10)
#define MAX_STACK_SHARE ((size_t)1 << 20)
/* No lock reaches further from its futex word. malloc's arena is the largest. */
#define LOCK_REACH 2304
#define KEPT_STRING_LIMIT 256
#define SLEEPER_TRIES 20

struct taking {
	struct stopped_set set;
	struct snapshot *snapshot;
	struct decoder *decoder;
	size_t stack_share;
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

	if (arch_get_registers(held->tid, &registers) < 0 ||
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

static void keep_lock(struct snapshot_thread *thread, struct source *source)
{
	const struct futex_wait *wait = &thread->wait;
	uint8_t around[LOCK_REACH];
	uint32_t word;

	thread->waits_on_futex = futex_wait_of(&thread->call, source, &thread->wait);
	if (!thread->waits_on_futex)
		return;
	source->read(source, wait->word - LOCK_REACH, around, LOCK_REACH);
	source->read(source, wait->word, around, LOCK_REACH);
	thread->wait_is_over =
		wait->form != FUTEX_FORM_INHERITING &&
		source->read(source, wait->word, &word, sizeof word) == sizeof word &&
		word != wait->value;
}

static struct snapshot_process *process_of(struct snapshot *snapshot,
					   const struct held_thread *held)
{
	for (size_t i = 0; i < snapshot->process_count; i++) {
		if (snapshot->processes[i].pid == held->process)
			return &snapshot->processes[i];
	}

	struct snapshot_process *process = &snapshot->processes[snapshot->process_count++];
	process->pid = held->process;
	frozen_source_init(&process->frozen, held->tid);
	return process;
}

static void keep_stack(struct taking *taking, struct frozen_source *frozen,
		       const struct snapshot_thread *thread)
{
	if (thread->has_registers)
		frozen_source_keep(frozen,
				   thread->registers.value[thread->registers.sp] -
					   arch_host()->red_zone,
				   taking->stack_share);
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
		*thread = unknown;
		thread->state = in_proc.state == 'D' ? 'D' : 'R';
		sched_yield();
	}
}

static void copy_thread(struct taking *taking, const struct held_thread *held)
{
	struct snapshot_process *process = process_of(taking->snapshot, held);
	struct frozen_source *frozen = &process->frozen;

	process->threads = array_grow(process->threads, process->thread_count,
				      &process->thread_capacity, sizeof *process->threads);

	struct snapshot_thread *thread = &process->threads[process->thread_count++];
	*thread = (struct snapshot_thread){.tid = held->tid, .state = held->in_proc.state};
	memcpy(thread->name, held->in_proc.name, sizeof thread->name);
	frozen->tid = held->tid;
	if (held->grip == GRIP_STOPPED) {
		describe_stopped(thread, held);
		keep_stack(taking, frozen, thread);
	} else {
		copy_sleeper(taking, frozen, thread);
	}
	if (thread->in_call) {
		keep_arguments(taking->decoder, thread, &frozen->source);
		keep_lock(thread, &frozen->source);
	}
}

static void copy_threads(struct stopped_set *set)
{
	struct taking *taking = CONTAINER_OF(set, struct taking, set);

	taking->snapshot->monotonic_ns = clock_ns(CLOCK_MONOTONIC);
	taking->snapshot->realtime_ns = clock_ns(CLOCK_REALTIME);
	taking->stack_share = max_u64(MIN_STACK_SHARE,
				      min_u64(MAX_STACK_SHARE, ALL_STACKS_SIZE / (set->count + 1)));
	for (size_t i = 0; i < set->count; i++) {
		if (set->threads[i]->grip != GRIP_GONE)
			copy_thread(taking, set->threads[i]);
	}
}

bool snapshot_take(struct snapshot *snapshot, const pid_t *pids, size_t pid_count)
{
	struct taking taking = {.snapshot = snapshot, .decoder = decoder_new(null_emitter_new())};

	*snapshot = (struct snapshot){.processes = xcalloc(pid_count, sizeof *snapshot->processes)};
	stop_all_threads(&taking.set, pids, pid_count, copy_threads);
	for (size_t i = 0; i < snapshot->process_count; i++) {
		struct snapshot_process *process = &snapshot->processes[i];

		/* The oldest thread is the likeliest to be there still. */
		process->frozen.tid = process->threads[0].tid;
		process->frozen.held = false;
	}
	decoder_free(taking.decoder);
	stopped_set_free(&taking.set);
	return !taking.set.failed;
}

void snapshot_release(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->process_count; i++) {
		frozen_source_release(&snapshot->processes[i].frozen);
		free(snapshot->processes[i].threads);
	}
	free(snapshot->processes);
}
