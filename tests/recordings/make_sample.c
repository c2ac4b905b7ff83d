/* Writes a recording of made-up events to stdout, with every kind of record, event and capture. */
#include "abi/names.h"
#include "base/clock.h"
#include "decode/decode.h"
#include "record/recorder.h"

#include "filter/dispatcher.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define MAIN 100
#define WORKER 101
#define CHILD 102
#define MEMORY 0x10000
#define UNMAPPED 0x20000

/* The made-up program, and what the recorder sees of it. */
struct world {
	struct source source;
	struct sink *sink;
	struct event event;
	struct call calls[CHILD - MAIN + 1];
	uint8_t memory[512];
	size_t memory_used;
	const char *name;
	pid_t process;
};

static const struct frame frames[] = {
	{0, "/lib/libc.so.6", 0xf8350, "syscall", 0x19, NULL, 0, false, FRAME_NATIVE},
	{1, "/bin/sample", 0x1234, "step", 0, "step.h", 7, true, FRAME_NATIVE},
	{2, "/bin/sample", 0x1234, "main", 0x34, "sample.c", 42, false, FRAME_NATIVE},
	{3, NULL, 0x7f0000001000, NULL, 0, NULL, 0, false, FRAME_NATIVE},
	{4, "[kernel]", 0x1000, "do_sys_poll", 0x10, NULL, 0, false, FRAME_KERNEL},
	{5, "/bin/python", 0x5028a9, "charge", 0, "shop.py", 6, true, FRAME_PYTHON},
};

static struct world *world_of(struct source *source)
{
	return CONTAINER_OF(source, struct world, source);
}

static size_t read_memory(struct source *source, remote_ptr address, void *into, size_t length)
{
	const struct world *world = world_of(source);

	if (address - MEMORY >= sizeof world->memory)
		return 0;
	length = min_u64(length, MEMORY + sizeof world->memory - address);
	memcpy(into, world->memory + (address - MEMORY), length);
	return length;
}

static bool find_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	struct world *world = world_of(source);
	const char *text = NULL;

	if (kind == FACT_PROCESS_ID) {
		world->process = world->event.tid == CHILD ? CHILD : MAIN;
		*value = (struct bytes){(const uint8_t *)&world->process, sizeof world->process};
		return true;
	}
	if (kind == FACT_PID_NAME)
		text = key ? "other" : world->name;
	else if (kind == FACT_CWD)
		text = "/srv";
	else if (kind == FACT_FD_PATH && key == 3)
		text = "/srv/data";
	if (text)
		*value = bytes_of(text);
	return text;
}

static const struct stack *find_stack(struct source *source)
{
	static const struct frame *const chain[] = {frames, frames + 1, frames + 2, frames + 3};
	static const struct stack whole = {chain, 3, STACK_COMPLETE};
	static const struct stack broken = {chain + 1, 3, STACK_BROKEN};

	static const struct frame *const mixed[] = {frames + 4, frames, frames + 5, frames + 2};
	static const struct stack of_all_kinds = {mixed, 4, STACK_CUT_SHORT};
	pid_t tid = world_of(source)->event.tid;

	return tid == WORKER ? &broken : tid == CHILD ? &of_all_kinds : &whole;
}

static remote_ptr place(struct world *world, const void *data, size_t length)
{
	memcpy(world->memory + world->memory_used, data, length);
	world->memory_used += length;
	return MEMORY + world->memory_used - length;
}

#define PLACE(world, literal) place(world, literal, sizeof(literal))

static void happen(struct world *world, pid_t tid, struct event event)
{
	const uint64_t start_of_2025_ns = UINT64_C(1735689600) * NS_PER_SECOND;

	event.tid = tid;
	event.abi = tid == CHILD && event.kind != EVENT_ATTACHED ? ABI_I386 : ABI_X86_64;
	event.monotonic_ns = world->event.monotonic_ns + 100123;
	event.realtime_ns = start_of_2025_ns + event.monotonic_ns;
	event.instruction_pointer = 0x401000;
	event.source = &world->source;
	world->event = event;
	world->sink->accept(world->sink, &event);
}

static struct call *prepare(struct world *world, pid_t tid, const char *name, uint64_t first,
			    uint64_t second, uint64_t third)
{
	struct call *call = &world->calls[tid - MAIN];
	enum abi abi = tid == CHILD ? ABI_I386 : ABI_X86_64;
	uint64_t number = (uint64_t)syscall_number_by_name(abi, name);

	*call = (struct call){.abi = abi,
			      .number = number,
			      .syscall = syscall_by_number(abi, number),
			      .args = {first, second, third},
			      .stack_pointer = 0x7ffc0000};
	return call;
}

static void enter(struct world *world, pid_t tid, struct call *call)
{
	call->entered_ns = world->event.monotonic_ns + 100123;
	happen(world, tid, (struct event){.kind = EVENT_CALL_ENTRY, .call = call});
}

static void leave(struct world *world, pid_t tid, struct call *call, int64_t result)
{
	call->state = call->state ? call->state : CALL_RETURNED;
	call->result = result;
	call->error = result < 0 ? (int)-result : 0;
	call->wall_ns = world->event.monotonic_ns + 100000 - call->entered_ns;
	call->system_ns = 20000;
	happen(world, tid, (struct event){.kind = EVENT_CALL_EXIT, .call = call});
}

static void run(struct world *world, pid_t tid, struct call *call, int64_t result)
{
	enter(world, tid, call);
	leave(world, tid, call, result);
}

static void attach(struct world *world, pid_t tid, enum thread_origin origin)
{
	happen(world, tid, (struct event){.kind = EVENT_ATTACHED, .attached = {origin, 1}});
}

static void use_files(struct world *world)
{
	static const char listing[] = "\7\0\0\0\0\0\0\0cookie!\0\30\0\10file";
	struct call *call;

	run(world, MAIN,
	    prepare(world, MAIN, "openat", (uint64_t)AT_FDCWD, PLACE(world, "data"), 0), 3);
	run(world, MAIN, prepare(world, MAIN, "read", 3, PLACE(world, "one\n\377"), 64), 5);
	run(world, MAIN, prepare(world, MAIN, "getdents64", 3, PLACE(world, listing), 64), 24);
	run(world, MAIN, prepare(world, MAIN, "write", 9, UNMAPPED, 4), -EBADF);
	run(world, MAIN, prepare(world, MAIN, "getppid", 0, 0, 0), 99);

	run(world, MAIN, prepare(world, MAIN, "kill", CHILD, 0, 0), -ESRCH);

	call = prepare(world, MAIN, "close", 3, 0, 0);
	call->tampered = TAMPERED_RESULT | TAMPERED_TIME;
	run(world, MAIN, call, -EIO);

	call = prepare(world, MAIN, "restart_syscall", 0, 0, 0);
	call->resumes =
		syscall_by_number(ABI_X86_64, (uint64_t)syscall_number_by_name(ABI_X86_64, "poll"));
	run(world, MAIN, call, 0);
}

static void work_between_calls(struct world *world)
{
	struct marker_hit hit = {"sample:request",
				 7,
				 {{MARKER_SIGNED, (uint64_t)-5},
				  {MARKER_UNSIGNED, UINT64_MAX},
				  {MARKER_HEX, 0xff},
				  {MARKER_POINTER, 0},
				  {MARKER_STRING, PLACE(world, "/index.html")},
				  {MARKER_FLOAT, UINT64_C(0x3ff8000000000000)},
				  {MARKER_UNAVAILABLE, 0}}};

	happen(world, MAIN, (struct event){.kind = EVENT_MARKER, .marker = &hit});
	happen(world, MAIN,
	       (struct event){.kind = EVENT_PAGE_FAULT,
			      .fault = {true, 0x402000, "/bin/sample", 0x2000}});
	happen(world, MAIN,
	       (struct event){.kind = EVENT_PAGE_FAULT, .fault = {false, 0x500000, NULL, 0}});
	happen(world, MAIN,
	       (struct event){.kind = EVENT_SAMPLE, .sample_period_ns = 10 * NS_PER_MS});
}

static void wait_for_lock(struct world *world)
{
	static const struct lock_wait lock = {.kind = LOCK_MUTEX,
					      .address = 0x404040,
					      .holder = MAIN,
					      .name = "queue.lock",
					      .site = "consume"};
	static const struct call_schedule schedule = {.cpu_ns = 10000,
						      .runq_ns = 20000,
						      .blocked_ns = 460492,
						      .tracer_ns = 10000,
						      .successor_kind = SUCCESSOR_TRACED,
						      .successor = MAIN,
						      .to_successor_ns = 3000,
						      .back_ns = 480000};
	struct call *call = prepare(world, WORKER, "futex", lock.address, 128, 2);

	attach(world, WORKER, ORIGIN_FORKED);
	call->lock = &lock;
	enter(world, WORKER, call);
	happen(world, WORKER,
	       (struct event){.kind = EVENT_SWITCH, .context_switch = {true, false, 1}});
	happen(world, WORKER, (struct event){.kind = EVENT_LOSS, .loss = {LOST_SWITCHES, 2}});
	run(world, MAIN, prepare(world, MAIN, "futex", lock.address, 129, 1), 1);
	happen(world, MAIN, (struct event){.kind = EVENT_LOSS, .loss = {LOST_CALLS, 3}});
	call->schedule = &schedule;
	leave(world, WORKER, call, 0);
}

/* As a snapshot has them. */
static void wait_beyond_process(struct world *world)
{
	struct holder reader = {CHILD, HOLDER_UNSEEN, "reader"};
	struct resource pipe = {.kind = RESOURCE_PIPE_ROOM,
				.escapes = ESCAPE_UNSEEN_HOLDER,
				.fd = 1,
				.name = "pipe:[7]",
				.figures = {65536, 65536, NO_FIGURE, NO_FIGURE},
				.holders = &reader,
				.holder_count = 1};
	struct language_task task = {true, 1, NULL, "chan receive", NULL};

	happen(world, MAIN, (struct event){.kind = EVENT_WAIT, .resource = &pipe});
	happen(world, MAIN, (struct event){.kind = EVENT_TASK, .task = &task});
}

static void run_other_abi(struct world *world)
{
	const uint64_t socket_selector = 1;
	struct call *call = prepare(world, CHILD, "socketcall", 1, 1, 0);
	siginfo_t info = {.si_signo = SIGSTOP, .si_code = SI_USER, .si_pid = MAIN};

	attach(world, CHILD, ORIGIN_FORKED);
	happen(world, CHILD, (struct event){.kind = EVENT_ABI_CHANGED});
	call->syscall = syscall_inside(call->syscall, socket_selector);
	run(world, CHILD, call, 4);
	happen(world, CHILD,
	       (struct event){.kind = EVENT_SIGNAL,
			      .signal = {SIGSTOP, (const uint8_t *)&info, false}});
	happen(world, CHILD, (struct event){.kind = EVENT_GROUP_STOP, .signal.number = SIGSTOP});
	happen(world, CHILD, (struct event){.kind = EVENT_KILLED, .signal = {SIGSEGV, NULL, true}});

	attach(world, CHILD, ORIGIN_FORKED);
	call = prepare(world, CHILD, "pause", 0, 0, 0);
	enter(world, CHILD, call);
	call->state = CALL_DETACHED;
	leave(world, CHILD, call, 0);
	happen(world, CHILD, (struct event){.kind = EVENT_DETACHED});
}

static void execute_and_exit(struct world *world)
{
	struct call *call = prepare(world, WORKER, "execve", PLACE(world, "/bin/next"), 0, 0);

	enter(world, WORKER, call);
	happen(world, MAIN, (struct event){.kind = EVENT_SUPERSEDED, .former_tid = WORKER});
	world->name = "next";
	leave(world, MAIN, call, 0);

	call = prepare(world, MAIN, "exit_group", 3, 0, 0);
	enter(world, MAIN, call);
	call->state = CALL_UNFINISHED;
	leave(world, MAIN, call, 0);
	happen(world, MAIN, (struct event){.kind = EVENT_EXITED, .exit_status = 3});
}

int main(void)
{
	static const char *markers[] = {"sample:*"};
	static struct selection selection;
	static struct dispatcher dispatcher;
	static struct number_set no_dumps;
	struct world world = {
		.source = {.read = read_memory, .fact = find_fact, .stack = find_stack},
		.name = "sample"};
	struct recording_settings settings = {
		.follows_forks = true,
		.has_command = true,
		.process_count = 1,
		.directory = "/srv",
		.string_limit = 256,
		.has_stacks = true,
		.stack_detail = STACK_INLINE,
		.fd_details = FD_DETAIL_PATH,
		.pid_details = PID_DETAIL_NAME,
		.has_locks = true,
		.has_schedules = true,
		.has_minor_faults = true,
		.has_major_faults = true,
		.has_samples = true,
		.markers = {markers, ARRAY_LENGTH(markers)},
	};
	struct recording_extras extras = {0, &no_dumps, &no_dumps, false};

	selection_init(&selection);
	selection.markers = markers;
	selection.marker_count = ARRAY_LENGTH(markers);
	selection.minor_faults = selection.major_faults = selection.samples = true;
	dispatcher_init(&dispatcher, &selection);
	dispatcher_add(&dispatcher, recorder_new(STDOUT_FILENO, "stdout", &settings, &extras));
	world.sink = &dispatcher.sink;
	attach(&world, MAIN, ORIGIN_LAUNCHED);
	use_files(&world);
	world.sink->wake(world.sink, world.event.monotonic_ns); /* Ends a block. */
	work_between_calls(&world);
	wait_for_lock(&world);
	wait_beyond_process(&world);
	run_other_abi(&world);
	execute_and_exit(&world);
	return world.sink->finish(world.sink) ? EXIT_SUCCESS : EXIT_FAILURE;
}
