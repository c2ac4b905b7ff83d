#include "report/hang/hang.h"

#include "base/memory.h"
#include "report/hang/parts.h"

struct hang_report {
	struct sink sink;
	struct blocked_threads threads;
	struct output *output;
	struct hang_findings *findings;
};

static void accept_event(struct sink *sink, const struct event *event)
{
	blocked_threads_accept(&CONTAINER_OF(sink, struct hang_report, sink)->threads, event);
}

static void write_report(const struct hang_report *report)
{
	struct hang_page page = {{&report->output->pending, report->threads.as_json},
				 report->output,
				 {.detail = report->threads.format->stack_detail},
				 &report->threads,
				 {0}};

	wait_graph_build(&page.graph, &report->threads);
	report->findings->deadlocked = hang_write_verdict(&page);
	hang_write_waits(&page);
	for (int followed = false; followed <= true; followed++) {
		for (size_t i = 0; i < page.graph.process_count; i++) {
			if (page.graph.processes[i].leader->was_followed == followed)
				hang_write_process(&page, &page.graph.processes[i]);
		}
	}
	wait_graph_release(&page.graph);
	stack_lines_release(&page.stack_lines);
}

static bool finish_report(struct sink *sink)
{
	struct hang_report *report = CONTAINER_OF(sink, struct hang_report, sink);
	struct output *output = report->output;

	report->findings->thread_count = report->threads.by_tid.count;
	if (report->findings->thread_count)
		write_report(report);
	output_flush(output);
	blocked_threads_release(&report->threads);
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
		.threads = {.format = format,
			    .as_json = as_json,
			    .is_full = format->stacks,
			    .lacks_wakeups = lacks_wakeups},
		.output = output,
		.findings = findings,
	};
	return &report->sink;
}
