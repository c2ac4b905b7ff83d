#include "report/trace_events.h"

#include "base/clock.h"
#include "report/json_members.h"

#include <sys/stat.h>
#include <unistd.h>

#define OPENING "{\"displayTimeUnit\":\"ns\",\"traceEvents\":["
#define ENDING "\n]}\n"
#define WRITE_SIZE 65536

static bool is_private_file(const struct output *output)
{
	struct stat file;

	return strcmp(output->name, "-") != 0 && fstat(output->fd, &file) == 0 &&
	       S_ISREG(file.st_mode);
}

void trace_events_open(struct trace_events *file, struct output output)
{
	*file = (struct trace_events){.output = output, .can_rewind = is_private_file(&output)};
	buffer_add_text(&file->output.pending, OPENING);
	trace_events_flush(file);
}

void trace_events_flush(struct trace_events *file)
{
	struct output *output = &file->output;
	bool ends = file->can_rewind && output->pending.length;

	buffer_add_text(&output->pending, ends ? ENDING : "");
	output_flush(output);
	if (ends && !output->failed)
		lseek(output->fd, -(off_t)strlen(ENDING), SEEK_CUR);
}

bool trace_events_close(struct trace_events *file)
{
	struct output *output = &file->output;

	buffer_add_text(&output->pending, ENDING);
	output_flush(output);
	buffer_release(&output->pending);
	close(output->fd);
	return !output->failed;
}

static struct buffer *begin_event(struct trace_events *file, const struct track *track,
				  const char *phase, const char *name)
{
	struct buffer *text = &file->output.pending;

	if (text->length >= WRITE_SIZE)
		trace_events_flush(file);
	buffer_add_text(text, file->has_events ? ",\n" : "\n");
	file->has_events = true;
	json_member_text(text, "{\"ph\":", phase);
	json_member_text(text, ",\"name\":", name);
	json_member_number(text, ",\"pid\":", (uint64_t)track->process);
	json_member_number(text, ",\"tid\":", track->id);
	return text;
}

static void add_name(struct buffer *text, const char *name)
{
	json_member_text(text, ",\"args\":{\"name\":", name);
	buffer_add_text(text, "}}");
}

void trace_events_name_process(struct trace_events *file, const struct track *track,
			       const char *name)
{
	add_name(begin_event(file, track, "M", "process_name"), name);
}

void trace_events_name_track(struct trace_events *file, const struct track *track, const char *name)
{
	add_name(begin_event(file, track, "M", "thread_name"), name);
}

void trace_events_rank_track(struct trace_events *file, const struct track *track, uint64_t rank)
{
	struct buffer *text = begin_event(file, track, "M", "thread_sort_index");

	json_member_number(text, ",\"args\":{\"sort_index\":", rank);
	buffer_add_text(text, "}}");
}

static void add_microseconds(struct buffer *text, const char *key, uint64_t ns)
{
	buffer_add_text(text, key);
	buffer_add_unsigned(text, ns / NS_PER_US);
	buffer_add_char(text, '.');
	buffer_add_digits(text, ns % NS_PER_US, 10, 3, '0');
}

static void end_item(struct buffer *text, const struct trace_item *item)
{
	json_member_text(text, ",\"cat\":", item->category);
	buffer_add_text(text, ",\"args\":{");
	if (item->members.length)
		buffer_add(text, item->members.data + 1, item->members.length - 1);
	buffer_add_text(text, "}}");
}

void trace_events_add_slice(struct trace_events *file, struct track *track,
			    const struct trace_item *item, uint64_t start_ns, uint64_t end_ns)
{
	struct buffer *text = begin_event(file, track, "X", item->name);

	start_ns = max_u64(start_ns, track->busy_until_ns);
	track->busy_until_ns = max_u64(start_ns, end_ns);
	add_microseconds(text, ",\"ts\":", start_ns);
	add_microseconds(text, ",\"dur\":", track->busy_until_ns - start_ns);
	end_item(text, item);
}

void trace_events_add_instant(struct trace_events *file, const struct track *track,
			      const struct trace_item *item, uint64_t at_ns)
{
	struct buffer *text = begin_event(file, track, "i", item->name);

	add_microseconds(text, ",\"s\":\"t\",\"ts\":", at_ns);
	end_item(text, item);
}
