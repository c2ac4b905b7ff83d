/*
 * Replays hostile recordings to the reports. An input is a whole file, so utrace --replay can
 * repeat what is found. Most mutations are made inside the blocks, since checksums stop the others.
 */
#include "base/diagnostics.h"
#include "base/files.h"
#include "filter/dispatcher.h"
#include "record/blocks.h"
#include "record/replay.h"
#include "report/summary/summary.h"
#include "report/timeline/timeline.h"
#include "report/trace/sinks.h"

#include "base/clock.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MUTATION_ROOM 64

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static struct selection selection;
static struct trace_format format;
static struct summary_options by_call, by_file;

static void keep_quiet(UNUSED struct buffer *line, UNUSED const char *message, UNUSED bool is_fatal)
{
}

int LLVMFuzzerInitialize(UNUSED int *argc, UNUSED char ***argv)
{
	static const char *any_marker[] = {"*"};

	diagnostics_release(keep_quiet);
	selection_init(&selection);
	selection.markers = any_marker;
	selection.marker_count = 1;
	selection.minor_faults = selection.major_faults = selection.samples = true;
	format = (struct trace_format){
		.selection = &selection,
		.decode = {.string_limit = 256, .fd_details = ~0U, .pid_details = ~0U},
		.stacks = true,
		.stack_detail = STACK_INLINE,
		.locks = true,
		.schedules = true,
		.pid_prefix = PID_PREFIX_ALWAYS,
		.absolute_time = {true, 9},
		.relative_time = {true, 9},
		.duration = {true, 9},
		.instruction_pointers = true,
	};
	summary_options_init(&by_call, &selection);
	summary_parse_columns(&by_call, "name,calls,errors,p50,p99");
	by_call.interval_ns = 1000000;
	summary_options_resolve(&by_call, true);
	summary_options_init(&by_file, &selection);
	by_file.by = BY_FILE;
	summary_options_resolve(&by_file, false);
	return 0;
}

static int file_holding(const uint8_t *data, size_t size)
{
	int fd = memfd_create("recording", 0);

	if (fd < 0 || write_all(fd, data, size) || lseek(fd, 0, SEEK_SET))
		abort();
	return fd;
}

static struct output open_nowhere(void)
{
	return (struct output){.fd = open("/dev/null", O_WRONLY), .name = "/dev/null"};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = file_holding(data, size);
	struct recording_settings run;
	struct replay *replay = replay_open(fd, "input", &run);

	if (!replay)
		return 0;

	struct output output = open_nowhere();
	struct dispatcher sinks;

	selection.since = (struct moment){size % 2 ? MOMENT_FROM_START : MOMENT_NONE,
					  size % 2 * 2 * NS_PER_MS};
	dispatcher_init(&sinks, &selection);
	dispatcher_add(&sinks, trace_lines_new(&format, &output));
	dispatcher_add(&sinks, json_lines_new(&format, &output));
	dispatcher_add(&sinks, summary_new(&by_call, &output));
	dispatcher_add(&sinks, summary_intervals_new(&by_call, &output));
	dispatcher_add(&sinks, summary_new(&by_file, &output));
	dispatcher_add(&sinks, top_stacks_new(&by_call, STACK_SOURCE, &output));
	dispatcher_add(&sinks, slowest_new(&format, 2, false, &output));
	dispatcher_add(&sinks, timeline_new(&format, open_nowhere()));
	replay_run(replay, &selection, &sinks.sink);
	buffer_release(&output.pending);
	close(output.fd);
	return 0;
}

static void mutate_column(struct buffer *column, unsigned choice)
{
	size_t room = column->length + MUTATION_ROOM;

	buffer_reserve(column, MUTATION_ROOM);
	/* A change of length spoils the rest of the block, so it is the rarer one. */
	if (choice % 4 && column->length) {
		size_t start = choice / 4 % column->length;
		size_t length = min_u64(column->length - start, 4);

		LLVMFuzzerMutate((uint8_t *)column->data + start, length, length);
	} else {
		column->length = LLVMFuzzerMutate((uint8_t *)column->data, column->length, room);
	}
}

/* Each block has an even chance of a change, and numbers, which give the structure, the best. */
static void copy_with_mutations(struct block_reader *reader, int out, unsigned seed)
{
	struct block_writer writer;
	struct records block = {0};

	struct block_place last = {0};

	block_writer_start(&writer, out, reader->version);
	while (block_read(reader) == BLOCK_READ) {
		unsigned choice = (unsigned)rand_r(&seed) % (4 * COLUMN_COUNT);

		records_clear(&block);
		for (enum column column = 0; column < COLUMN_COUNT; column++) {
			const struct cursor *cursor = &reader->wire.columns[column];

			buffer_add(&block.columns[column], cursor->next,
				   (size_t)(cursor->end - cursor->next));
		}
		if (choice < 2 * COLUMN_COUNT)
			mutate_column(
				&block.columns[choice < COLUMN_COUNT ? choice : COLUMN_NUMBERS],
				(unsigned)rand_r(&seed));
		last = writer.next;
		block_write(&writer, &block);
	}
	if (reader->version > 1)
		block_writer_end(&writer, last);
	records_release(&block);
	block_writer_release(&writer);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
	AUTO_CLOSE int in = file_holding(data, size);
	AUTO_CLOSE int out = file_holding(NULL, 0);
	struct block_reader reader;

	if (seed % 16 == 0 || !block_reader_start(&reader, in, "input"))
		return LLVMFuzzerMutate(data, size, room);
	copy_with_mutations(&reader, out, seed);
	block_reader_release(&reader);
	return (size_t)pread(out, data, room, 0);
}
