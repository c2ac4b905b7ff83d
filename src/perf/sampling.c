#include "perf/sampling.h"

#include "arch/registers.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "perf/open.h"
#include "perf/sample.h"
#include "perf/sampled_source.h"
#include "proc/entry.h"

/* Without its stack, a page holds 85 faults or 100 samples. */
#define MOST_MINOR_PAGES 512
#define MOST_OTHER_PAGES 16
#define FEWEST_PAGES 1
#define MOST_STACK_PAGES 2048
#define FEWEST_STACK_PAGES 4
/* How many stacks a ring should hold. Samples come evenly, and faults in bursts. */
#define STACKS_OF_SAMPLES 32
#define STACKS_OF_FAULTS 640

#define ANONYMOUS "[anonymous]"

struct sampled_stream {
	struct perf_stream stream;
	struct sampling *sampling;
};

struct sampling {
	struct perf_watch *watch;
	struct process_watch processes;
	struct unwinder *unwinder;
	bool owns_unwinder;
	struct sampled_stream samples, minor_faults, major_faults;
	/*
	 * A burst of faults would overflow any ring that held their stacks. So those have a ring of
	 * their own, filled as each fault starts, and an overflow there loses only callers.
	 */
	struct sampled_stream fault_starts;
};

/* Records */

static struct sampling *sampling_of(struct perf_stream *stream)
{
	return CONTAINER_OF(stream, struct sampled_stream, stream)->sampling;
}

static struct watched_thread *thread_for(const struct perf_thread *thread,
					 const struct perf_record *record)
{
	if (record->type != PERF_RECORD_SAMPLE || !thread->is_shown)
		return NULL;
	return process_watch_at(thread, record->time_ns);
}

/* Returns false if BODY, a record of STREAM, has no registers. */
static bool read_sample(struct perf_stream *stream, struct watched_thread *watched,
			struct bytes body, struct sampled_source *source, remote_ptr *address)
{
	struct perf_sample sample;

	if (!perf_sample_parse(&stream->attr, body, &sample))
		return false;
	sampled_source_init(source, sampling_of(stream)->unwinder, watched->process, sample.stack);
	arch_unwind_sampled_registers(sample.is_32_bit, stream->attr.sample_regs_user,
				      sample.registers, &source->registers);
	*address = sample.address;
	return true;
}

static remote_ptr ip_of(const struct sampled_source *source)
{
	return source->registers.value[source->registers.ip];
}

static struct event event_from(const struct perf_stream *stream, const struct perf_thread *thread,
			       const struct perf_record *record, enum event_kind kind,
			       struct sampled_source *source)
{
	struct event event =
		publisher_event(stream->publisher, kind, thread->tid, thread->abi, record->time_ns);

	event.source = &source->source;
	event.instruction_pointer = ip_of(source);
	source->process->oracle.realtime_ns = event.realtime_ns;
	return event;
}

static void take_sample(struct perf_stream *stream, struct perf_thread *thread,
			const struct perf_record *record)
{
	struct watched_thread *watched = thread_for(thread, record);
	struct sampled_source source;
	remote_ptr unused;

	if (!watched || !read_sample(stream, watched, record->body, &source, &unused))
		return;

	struct event event = event_from(stream, thread, record, EVENT_SAMPLE, &source);
	event.sample_period_ns = stream->attr.sample_period;
	publish(stream->publisher, &event);
}

static void take_fault_start(UNUSED struct perf_stream *stream, struct perf_thread *thread,
			     const struct perf_record *record)
{
	struct watched_thread *watched = thread_for(thread, record);

	if (!watched)
		return;
	watched->fault_start.length = 0;
	buffer_add(&watched->fault_start, record->body.data, record->body.length);
}

/* The start that was kept may be that of a fault which failed, or whose end was lost. */
static void add_callers(struct sampling *sampling, struct watched_thread *watched,
			remote_ptr address, struct sampled_source *source)
{
	struct bytes body = buffer_bytes(&watched->fault_start);
	struct sampled_source start;
	remote_ptr start_address;

	watched->fault_start.length = 0;
	if (body.length &&
	    read_sample(&sampling->fault_starts.stream, watched, body, &start, &start_address) &&
	    start_address == address && ip_of(&start) == ip_of(source))
		*source = start;
}

/* The kernel backs shared and huge anonymous memory with files of its own. */
static bool is_anonymous(const char *name)
{
	return !*name || strncmp(name, "[anon", strlen("[anon")) == 0 ||
	       strcmp(name, "/dev/zero (deleted)") == 0 ||
	       strcmp(name, "/anon_hugepage (deleted)") == 0;
}

static void place_fault(const struct perf_thread *thread, remote_ptr sp, struct page_fault *fault)
{
	const struct named_region *item =
		mapping_history_find(&thread->watched->process->history, fault->address);

	if (!item)
		return;
	if (!is_anonymous(item->name)) {
		fault->mapping = item->name;
		fault->offset = item->region.offset + (fault->address - item->region.start);
		return;
	}

	/* The kernel names only the first thread's stack. */
	bool is_in_stack =
		item->region.start <= sp && sp - arch_host()->red_zone <= fault->address &&
		fault->address < thread->first_sp && thread->first_sp <= item->region.end;
	fault->mapping = is_in_stack ? "[stack]" : ANONYMOUS;
}

static void take_fault(struct perf_stream *stream, struct perf_thread *thread,
		       const struct perf_record *record)
{
	struct watched_thread *watched = thread_for(thread, record);
	struct page_fault fault = {.major = stream->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ};
	struct sampled_source source;

	if (!watched || !read_sample(stream, watched, record->body, &source, &fault.address))
		return;
	add_callers(sampling_of(stream), watched, fault.address, &source);
	place_fault(thread, source.registers.value[source.registers.sp], &fault);

	struct event event = event_from(stream, thread, record, EVENT_PAGE_FAULT, &source);
	event.fault = fault;
	publish(stream->publisher, &event);
}

void sampling_note_remap(struct perf_thread *thread, const struct call *call, uint64_t time_ns)
{
	struct watched_thread *watched = process_watch_at(thread, time_ns);
	remote_ptr to = abi_unsigned_word(call->abi, (uint64_t)call->result);

	if (watched && !call->error && !(call->tampered & TAMPERED_RESULT))
		mapping_history_remap(&watched->process->history, call->args[0], to, call->args[2]);
}

/* The run */

static struct perf_stream stream_of(uint64_t config, uint64_t period)
{
	return (struct perf_stream){
		.attr = {.type = PERF_TYPE_SOFTWARE,
			 .config = config,
			 .sample_period = period,
			 .sample_type = PERF_SAMPLE_REGS_USER,
			 .sample_regs_user = arch_host()->perf_position},
		.most_pages = MOST_OTHER_PAGES,
		.fewest_pages = FEWEST_PAGES,
		.is_urgent = true,
	};
}

static void ask_for_stacks(struct perf_stream *stream, size_t per_ring)
{
	stream->attr.sample_type |= PERF_SAMPLE_STACK_USER;
	stream->attr.sample_regs_user |= arch_host()->perf_general;
	stream->stacks_per_ring = per_ring;
	stream->most_pages = MOST_STACK_PAGES;
	stream->fewest_pages = FEWEST_STACK_PAGES;
}

static struct perf_stream fault_stream(uint64_t config)
{
	struct perf_stream stream = stream_of(config, 1);

	stream.attr.sample_type |= PERF_SAMPLE_ADDR;
	stream.loss_kind = LOST_PAGE_FAULTS;
	stream.option = "--page-faults";
	stream.consequence = "its page faults are not shown";
	stream.take = take_fault;
	return stream;
}

static struct perf_stream sample_stream(const struct perf_options *options)
{
	struct perf_stream stream =
		stream_of(PERF_COUNT_SW_CPU_CLOCK, NS_PER_SECOND / options->sample_rate);

	stream.loss_kind = LOST_SAMPLES;
	stream.option = "--sample";
	stream.consequence = "it is not sampled";
	stream.take = take_sample;
	if (options->with_stacks) {
		ask_for_stacks(&stream, STACKS_OF_SAMPLES);
		stream.most_pages /= 2;
	}
	return stream;
}

static void add_stream(struct sampling *sampling, struct sampled_stream *own,
		       struct perf_stream stream)
{
	*own = (struct sampled_stream){stream, sampling};
	perf_watch_add(sampling->watch, &own->stream);
}

static void watch_faults(struct sampling *sampling, const struct perf_options *options)
{
	struct perf_stream minor = fault_stream(PERF_COUNT_SW_PAGE_FAULTS_MIN);
	struct perf_stream major = fault_stream(PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	struct perf_stream starts = fault_stream(PERF_COUNT_SW_PAGE_FAULTS);

	minor.most_pages = MOST_MINOR_PAGES;
	major.consequence = "its major page faults are not shown";
	starts.take = take_fault_start;
	starts.is_auxiliary = true;
	starts.consequence = "its page faults have no callers";
	/* Major faults alone are too few to be worth a copy at the start of each minor one. */
	if (options->with_stacks)
		ask_for_stacks(options->minor_faults ? &starts : &major, STACKS_OF_FAULTS);

	if (options->minor_faults)
		add_stream(sampling, &sampling->minor_faults, minor);
	if (options->major_faults)
		add_stream(sampling, &sampling->major_faults, major);
	if (starts.stacks_per_ring)
		add_stream(sampling, &sampling->fault_starts, starts);
}

struct sampling *sampling_new(struct perf_watch *watch, const struct perf_options *options,
			      struct unwinder *unwinder)
{
	struct sampling *sampling = xcalloc(1, sizeof *sampling);
	bool faults = perf_wants_faults(options);

	sampling->watch = watch;
	sampling->owns_unwinder = !unwinder;
	sampling->unwinder =
		unwinder ? unwinder : unwinder_new(&(struct unwind_options){.frame_limit = 1});
	process_watch_start(&sampling->processes, watch, sampling->unwinder, faults,
			    faults ? "--page-faults" : "--sample");
	if (faults)
		watch_faults(sampling, options);
	if (options->sample_rate)
		add_stream(sampling, &sampling->samples, sample_stream(options));
	return sampling;
}

void sampling_free(struct sampling *sampling)
{
	process_watch_release(&sampling->processes);
	if (sampling->owns_unwinder)
		unwinder_free(sampling->unwinder);
	free(sampling);
}

static void require(const struct perf_stream *stream)
{
	AUTO_BUFFER struct buffer reason = {0};
	int error = -perf_probe(&stream->attr);

	if (!error)
		return;
	perf_explain_refusal(&reason, error);
	die("%s needs perf events: %s", stream->option, buffer_string(&reason));
}

void sampling_require_perf_events(const struct perf_options *options)
{
	if (perf_wants_faults(options)) {
		struct perf_stream faults = fault_stream(PERF_COUNT_SW_PAGE_FAULTS);

		require(&faults);
	}
	if (options->sample_rate) {
		struct perf_stream samples = sample_stream(options);
		long limit =
			proc_kernel_setting("perf_event_max_sample_rate", options->sample_rate);

		require(&samples);
		/* The kernel would skip the rest, and not count them. */
		if (options->sample_rate > limit)
			die("--sample=%u is too fast: kernel.perf_event_max_sample_rate is %ld",
			    options->sample_rate, limit);
	}
}
