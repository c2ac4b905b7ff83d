#include "cli/replay_progress.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"

#include <inttypes.h>
#include <unistd.h>

#define PATIENCE_NS (500 * NS_PER_MS)
#define REDRAW_NS (100 * NS_PER_MS)
#define CLEAR_LINE "\r\033[K"

struct progress {
	struct sink sink;
	const struct replay *replay;
	const struct output *shared_output; /* NULL unless it is the terminal too. */
	uint64_t call_count;
	uint64_t due_ns;
	bool is_drawn;
};

static struct progress *progress_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct progress, sink);
}

static void erase(struct progress *progress)
{
	if (progress->is_drawn)
		write_all(STDERR_FILENO, CLEAR_LINE, strlen(CLEAR_LINE));
	progress->is_drawn = false;
}

static void draw(struct progress *progress)
{
	struct replay_position position = replay_position(progress->replay);
	AUTO_BUFFER struct buffer line = {0};

	buffer_add_text(&line, CLEAR_LINE "replaying: ");
	if (position.size)
		buffer_printf(&line, "%" PRIu64 "%%, ",
			      min_u64(position.offset * 100 / position.size, 100));
	buffer_printf(&line, "%" PRIu64 " calls", progress->call_count);
	write_all(STDERR_FILENO, line.data, line.length);
	progress->is_drawn = true;
}

static bool has_text_coming(const struct progress *progress)
{
	return progress->shared_output && progress->shared_output->pending.length;
}

static void count_event(struct sink *sink, const struct event *event)
{
	struct progress *progress = progress_of(sink);
	bool has_notice = event->kind == EVENT_ATTACHED || event->kind == EVENT_DETACHED ||
			  event->kind == EVENT_LOSS;

	progress->call_count += event->kind == EVENT_CALL_ENTRY;
	if (has_notice || has_text_coming(progress))
		erase(progress);
}

static void update(struct sink *sink)
{
	struct progress *progress = progress_of(sink);
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (has_text_coming(progress)) {
		erase(progress);
	} else if (now_ns >= progress->due_ns) {
		draw(progress);
		progress->due_ns = now_ns + REDRAW_NS;
	}
}

static bool finish(struct sink *sink)
{
	erase(progress_of(sink));
	free(progress_of(sink));
	return true;
}

static bool has_room(const struct settings *settings, const struct destination *destination)
{
	const char *terminal = getenv("TERM");
	bool may_show_trace = destination->reader ||
			      (settings_want_trace(settings) && !settings->diff &&
			       !settings->format.separate_files && isatty(destination->output.fd));

	return isatty(STDERR_FILENO) && !may_show_trace &&
	       !(settings->json && isatty(destination->output.fd)) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

void replay_progress_add(struct dispatcher *sinks, const struct replay *replay,
			 const struct settings *settings, const struct destination *destination)
{
	if (!has_room(settings, destination))
		return;

	const struct output *output = &destination->output;
	struct progress *progress = xcalloc(1, sizeof *progress);

	*progress = (struct progress){
		.sink = {.accept = count_event, .flush = update, .finish = finish},
		.replay = replay,
		.shared_output = isatty(output->fd) ? output : NULL,
		.due_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS,
	};
	dispatcher_add(sinks, &progress->sink);
}
