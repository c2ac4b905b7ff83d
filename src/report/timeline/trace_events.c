#include "report/timeline/trace_events.h"

#include "base/clock.h"
#include "emit/fields.h"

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

static struct fields begin_event(struct trace_events *file, const struct track *track,
				 const char *phase, const char *name)
{
	struct fields out = json_fields(&file->output.pending);

	if (out.to->length >= WRITE_SIZE)
		trace_events_flush(file);
	buffer_add_text(out.to, file->has_events ? ",\n{" : "\n{");
	file->has_events = true;
	field_text(out, "ph", JSON_ONLY, phase);
	field_text(out, "name", JSON_ONLY, name);
	field_signed(out, "pid", JSON_ONLY, track->process);
	field_number(out, "tid", JSON_ONLY, track->id);
	return out;
}

static void add_name(struct fields out, const char *name)
{
	fields_open(out, "args", '{');
	field_text(out, "name", JSON_ONLY, name);
	buffer_add_text(out.to, "}}");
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
	struct fields out = begin_event(file, track, "M", "thread_sort_index");

	fields_open(out, "args", '{');
	field_number(out, "sort_index", JSON_ONLY, rank);
	buffer_add_text(out.to, "}}");
}

static void add_microseconds(struct fields out, const char *key, uint64_t ns)
{
	field_begin(out, key, JSON_ONLY);
	buffer_add_unsigned(out.to, ns / NS_PER_US);
	buffer_add_char(out.to, '.');
	buffer_add_digits(out.to, ns % NS_PER_US, 10, 3, '0');
}

static void end_item(struct fields out, const struct trace_item *item)
{
	field_text(out, "cat", JSON_ONLY, item->category);
	field_spelled(out, "args", JSON_ONLY, item->members);
	fields_close(out, '}');
}

void trace_events_add_slice(struct trace_events *file, struct track *track,
			    const struct trace_item *item, uint64_t start_ns, uint64_t end_ns)
{
	struct fields out = begin_event(file, track, "X", item->name);

	start_ns = max_u64(start_ns, track->busy_until_ns);
	track->busy_until_ns = max_u64(start_ns, end_ns);
	add_microseconds(out, "ts", start_ns);
	add_microseconds(out, "dur", track->busy_until_ns - start_ns);
	end_item(out, item);
}

void trace_events_add_instant(struct trace_events *file, const struct track *track,
			      const struct trace_item *item, uint64_t at_ns)
{
	struct fields out = begin_event(file, track, "i", item->name);

	field_text(out, "s", JSON_ONLY, "t");
	add_microseconds(out, "ts", at_ns);
	end_item(out, item);
}
