#include "report/hang/hang.h"

#include "base/memory.h"
#include "report/hang/print.h"
#include "report/hang/wait_graph.h"

struct hang_report {
	struct sink sink;
	struct blocked_threads threads;
	struct fields out;
	struct stack_lines stack_lines;
	struct output *output;
	struct hang_findings *findings;
};

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_stacks(const struct stack *a, const struct stack *b)
{
	if (!a || !b)
		return !b - !a;
	for (size_t i = 0; i < min_u64(a->count, b->count); i++) {
		if (a->frames[i] != b->frames[i])
			return compare_numbers(a->frames[i]->id, b->frames[i]->id);
	}
	return a->count != b->count ? compare_numbers(a->count, b->count)
				    : compare_numbers(a->end, b->end);
}

static int by_stack_then_tid(const void *left, const void *right)
{
	const struct blocked_thread *a = *(struct blocked_thread *const *)left;
	const struct blocked_thread *b = *(struct blocked_thread *const *)right;
	int order = compare_stacks(a->stack.known, b->stack.known);

	return order ? order : compare_numbers((uint64_t)a->tid, (uint64_t)b->tid);
}

static int by_first_tid(const void *left, const void *right)
{
	const struct thread_run *a = left;
	const struct thread_run *b = right;

	return compare_numbers((uint64_t)a->threads[0]->tid, (uint64_t)b->threads[0]->tid);
}

/* Two stacks that broke off at the same frame may differ in all the rest. */
static bool is_comparable(const struct stack *stack)
{
	return stack && (stack->end == STACK_COMPLETE || stack->end == STACK_TOO_DEEP);
}

static void write_process(struct hang_report *report, struct thread_run process)
{
	AUTO_FREE struct thread_run *groups = xcalloc(process.count, sizeof *groups);
	struct blocked_thread **threads = process.threads;
	size_t count = 0;

	hang_print_process(report->out, process);
	qsort(threads, process.count, sizeof(struct blocked_thread *), by_stack_then_tid);
	for (size_t i = 0; i < process.count; i++) {
		if (!i || !is_comparable(threads[i]->stack.known) ||
		    compare_stacks(threads[i - 1]->stack.known, threads[i]->stack.known))
			groups[count++].threads = &threads[i];
		groups[count - 1].count++;
	}
	qsort(groups, count, sizeof *groups, by_first_tid);
	for (size_t i = 0; i < count; i++) {
		hang_print_group(report->out, groups[i], &report->stack_lines);
		output_commit(report->output);
	}
}

static void write_processes(struct hang_report *report)
{
	AUTO_FREE struct blocked_thread **sorted = blocked_threads_sorted(&report->threads);

	for (struct thread_run run = {sorted, 0}; *run.threads; run.threads += run.count) {
		run.count = 1;
		while (run.threads[run.count] &&
		       run.threads[run.count]->process == run.threads[0]->process)
			run.count++;
		write_process(report, run);
	}
}

static void write_waits(const struct hang_report *report)
{
	AUTO_FREE struct blocked_thread **sorted = blocked_threads_sorted(&report->threads);

	size_t waits = 0;

	for (struct blocked_thread **thread = sorted; *thread; thread++) {
		if (!waits_for_holder(*thread))
			continue;
		if (!waits++)
			fields_words(report->out, "\nWho waits for whom:\n");
		hang_print_wait(report->out, *thread);
	}
	for (struct blocked_thread **thread = sorted; *thread; thread++) {
		if ((*thread)->starts_cycle) {
			hang_print_cycle(report->out, *thread);
			report->findings->deadlocked |= cycle_is_deadlock(*thread);
		}
	}
}

static void accept_event(struct sink *sink, const struct event *event)
{
	blocked_threads_accept(&CONTAINER_OF(sink, struct hang_report, sink)->threads, event);
}

static bool finish_report(struct sink *sink)
{
	struct hang_report *report = CONTAINER_OF(sink, struct hang_report, sink);
	struct output *output = report->output;

	report->findings->thread_count = report->threads.by_tid.count;
	wait_graph_link(&report->threads);
	write_processes(report);
	write_waits(report);
	output_flush(output);
	blocked_threads_release(&report->threads);
	stack_lines_release(&report->stack_lines);
	free(report);
	return !output->failed;
}

struct sink *hang_report_new(const struct trace_format *format, bool as_json, bool lacks_wakeups,
			     struct output *output, struct hang_findings *findings)
{
	struct hang_report *report = xcalloc(1, sizeof *report);

	*report = (struct hang_report){
		.sink = {.accept = accept_event,
			 .finish = finish_report,
			 /* A snapshot has a sample of each running thread, unasked. */
			 .needs = NEEDS_PROCESS | NEEDS_EXACT_NAME | NEEDS_UNSELECTED},
		.threads = {.format = format, .as_json = as_json, .lacks_wakeups = lacks_wakeups},
		.out = {&output->pending, as_json},
		.stack_lines.detail = format->stack_detail,
		.output = output,
		.findings = findings,
	};
	return &report->sink;
}
