#include "unit.h"

#include "perf/call_meter.h"
#include "perf/queue.h"
#include "report/summary/summary.h"

#include "filter/dispatcher.h"
#include <stdio.h>
#include <stdlib.h>

/* Rings, with this file as the kernel. */

#define FAKE_RING_SIZE 256

struct fake_ring {
	struct perf_ring ring;
	struct perf_event_mmap_page control;
	uint64_t words[FAKE_RING_SIZE / 8];
};

static void open_fake(struct fake_ring *fake, uint64_t sample_type)
{
	*fake = (struct fake_ring){.ring = {.control = &fake->control,
					    .data = (uint8_t *)fake->words,
					    .size = FAKE_RING_SIZE,
					    .sample_type = sample_type | PERF_SAMPLE_TIME}};
}

static void write_word(struct fake_ring *fake, uint64_t word)
{
	fake->words[fake->control.data_head % FAKE_RING_SIZE / 8] = word;
	fake->control.data_head += 8;
}

static void write_record(struct fake_ring *fake, uint32_t type, const uint64_t *words, size_t count)
{
	write_word(fake, type | (uint64_t)(8 + 8 * count) << 48);
	for (size_t i = 0; i < count; i++)
		write_word(fake, words[i]);
}

TEST(records_of_each_shape_are_read_across_the_end_of_the_ring)
{
	AUTO_BUFFER struct buffer copy = {0};
	struct fake_ring fake;
	struct perf_record record;

	open_fake(&fake, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU);
	for (uint64_t time = 1; time < 100; time++) {
		uint64_t sample[] = {0xc0de, time, 0xda7a, 3};

		write_record(&fake, PERF_RECORD_SAMPLE, sample, 4);
		write_record(&fake, PERF_RECORD_LOST, (uint64_t[]){9, 42, time + 1, 5}, 4);
		write_record(&fake, PERF_RECORD_SWITCH, (uint64_t[]){time + 2, 7}, 2);

		ck_assert(!perf_ring_take(&fake.ring, &copy, &record));
		ck_assert(record.time_ns == time && record.cpu == 3);
		ck_assert_uint_eq(record.body.length, sizeof sample);
		ck_assert(memcmp(record.body.data, sample, sizeof sample) == 0);
		perf_ring_take(&fake.ring, &copy, &record);
		ck_assert(record.time_ns == time + 1 && record.cpu == 5 && record.lost == 42);
		perf_ring_take(&fake.ring, &copy, &record);
		ck_assert(record.time_ns == time + 2 && record.cpu == 7);
		ck_assert(perf_ring_is_empty(&fake.ring));
		ck_assert_uint_eq(fake.control.data_tail, fake.control.data_head);
	}
}

TEST(a_full_ring_is_noticed_before_the_kernel_reports_a_loss)
{
	AUTO_BUFFER struct buffer copy = {0};
	struct fake_ring fake;
	struct perf_record record;

	open_fake(&fake, 0);
	while (fake.control.data_head + 16 < FAKE_RING_SIZE)
		write_record(&fake, PERF_RECORD_SWITCH, (uint64_t[]){1}, 1);
	ck_assert(perf_ring_take(&fake.ring, &copy, &record));
}

TEST(rings_are_merged_by_time_and_only_up_to_a_moment)
{
	static struct fake_ring fakes[20];
	AUTO_BUFFER struct buffer copy = {0};
	struct perf_queue queue = {0};
	struct perf_record record = {0};
	size_t expected = 0;
	unsigned seed = 1;

	for (size_t i = 0; i < ARRAY_LENGTH(fakes); i++) {
		open_fake(&fakes[i], 0);
		for (uint64_t time = 0, count = 0; count < 10; count++) {
			time += (uint64_t)rand_r(&seed) % 100;
			write_record(&fakes[i], PERF_RECORD_SWITCH, &time, 1);
			expected += time <= 400 && i % 3;
		}
		perf_queue_offer(&queue, &fakes[i].ring);
		perf_queue_offer(&queue, &fakes[i].ring);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(fakes); i += 3)
		perf_queue_remove(&queue, &fakes[i].ring);
	for (struct perf_ring *ring; (ring = perf_queue_next(&queue, 400)); expected--) {
		ck_assert_uint_ge(perf_ring_time(ring), record.time_ns);
		perf_ring_take(ring, &copy, &record);
		perf_queue_offer(&queue, ring);
	}
	ck_assert_uint_eq(expected, 0);
	perf_queue_release(&queue);
}

/* The meter */

#define ASSERT_SPLIT(schedule, cpu, runq, blocked, tracer)                                         \
	do {                                                                                       \
		ck_assert_uint_eq((schedule)->cpu_ns, cpu);                                        \
		ck_assert_uint_eq((schedule)->runq_ns, runq);                                      \
		ck_assert_uint_eq((schedule)->blocked_ns, blocked);                                \
		ck_assert_uint_eq((schedule)->tracer_ns, tracer);                                  \
	} while (0)

TEST(a_sleep_is_divided_by_what_is_left_of_schedstats_waiting)
{
	struct call_meter meter;

	meter_begin_call(&meter);
	meter_begin_leg(&meter, 1000);
	meter_switch_in(&meter, 1040, true);
	meter_switch_out(&meter, 1050, true);
	meter_note_successor(&meter, 1051, 7);
	meter_switch_in(&meter, 1080, true);
	meter_switch_out(&meter, 1085, false);
	meter_note_successor(&meter, 1088, 8);
	meter_note_successor(&meter, 1099, 9);
	meter_switch_in(&meter, 1585, true);
	meter_switch_out(&meter, 1590, false);
	meter_note_successor(&meter, 1591, 10);
	meter_end_leg(&meter, 1600, 40 + 30 + 100);

	const struct call_schedule *schedule = meter_end_call(&meter, 600);
	ASSERT_SPLIT(schedule, 20, 130, 400, 50);
	ck_assert(schedule->successor_kind == SUCCESSOR_TRACED && schedule->successor == 8);
	ck_assert(schedule->to_successor_ns == 3 && schedule->back_ns == 500);
}

TEST(time_between_legs_is_the_tracers)
{
	struct call_meter meter;

	meter_begin_call(&meter);
	meter_begin_leg(&meter, 100);
	meter_switch_in(&meter, 110, true);
	meter_end_leg(&meter, 130, 0);
	meter_switch_out(&meter, 131, false);
	meter_begin_leg(&meter, 500);
	meter_switch_in(&meter, 505, true);
	meter_switch_out(&meter, 510, false);
	meter_end_leg(&meter, 520, 0);

	const struct call_schedule *schedule = meter_end_call(&meter, 420);
	ASSERT_SPLIT(schedule, 25, 0, 0, 395);
	ck_assert_int_eq(schedule->successor_kind, SUCCESSOR_NONE);
}

TEST(no_successor_is_called_untraced_unless_all_threads_were_watched)
{
	struct call_meter meter;

	meter_begin_call(&meter);
	meter_begin_leg(&meter, 100);
	meter_switch_in(&meter, 110, false);
	meter_switch_out(&meter, 120, false);
	meter_switch_in(&meter, 190, false);
	meter_end_leg(&meter, 200, 0);
	ck_assert_int_eq(meter_end_call(&meter, 100)->successor_kind, SUCCESSOR_UNKNOWN);
}

static struct call_schedule split_by_schedstat(struct schedstat spent)
{
	struct call_meter meter;

	meter_begin_call(&meter);
	meter_begin_leg(&meter, 100);
	meter_end_unwatched_leg(&meter, 200, &spent);
	return *meter_end_call(&meter, 100);
}

TEST(schedstat_alone_splits_a_single_turn_exactly)
{
	struct call_schedule kept = split_by_schedstat((struct schedstat){30, 20, 1});
	struct call_schedule slept = split_by_schedstat((struct schedstat){30, 20, 2});
	struct call_schedule overran = split_by_schedstat((struct schedstat){90, 20, 2});

	ASSERT_SPLIT(&kept, 30, 0, 0, 70);
	ck_assert_int_eq(kept.successor_kind, SUCCESSOR_NONE);
	ASSERT_SPLIT(&slept, 30, 20, 50, 0);
	ck_assert_int_eq(slept.successor_kind, SUCCESSOR_UNWATCHED);
	ASSERT_SPLIT(&overran, 90, 10, 0, 0);
}

/* The totals */

static bool know_nothing(struct source *source, enum fact_kind kind, uint64_t key,
			 struct bytes *value)
{
	return false;
}

TEST(short_lived_threads_share_a_row_and_lose_no_time)
{
	struct source source = {.fact = know_nothing};
	struct selection selection;
	struct summary_options options = {.selection = &selection, .as_json = true};
	FILE *file = tmpfile();
	struct output output = {.fd = fileno(file)};
	struct dispatcher dispatcher;
	struct sink *sink = &dispatcher.sink;
	const unsigned threads = 30000;

	selection_init(&selection);
	dispatcher_init(&dispatcher, &selection);
	dispatcher_add(&dispatcher, schedule_summary_new(&options, &output));
	for (unsigned tid = 1; tid <= threads; tid++) {
		struct call_schedule schedule = {.cpu_ns = tid == 5 ? 1000 : 1};
		struct call call = {
			.state = CALL_RETURNED, .wall_ns = schedule.cpu_ns, .schedule = &schedule};
		enum event_kind life[] = {EVENT_ATTACHED, EVENT_CALL_EXIT, EVENT_EXITED};

		for (size_t i = 0; i < ARRAY_LENGTH(life); i++)
			sink->accept(sink, &(struct event){.kind = life[i],
							   .tid = (pid_t)tid,
							   .source = &source,
							   .call = &call});
	}
	sink->finish(sink);

	unsigned rows = 0, total_ns = 0, wall_ns;
	char line[256];
	for (rewind(file); fgets(line, sizeof line, file);) {
		if (sscanf(line, "{\"type\":\"sched_thread\",\"wall_ns\":%u", &wall_ns) != 1)
			continue;
		ck_assert(rows++ || strstr(line, "\"pid\":5,"));
		total_ns += wall_ns;
	}
	ck_assert_uint_lt(rows, threads / 3);
	ck_assert_uint_eq(total_ns, threads + 999);
	buffer_release(&output.pending);
	fclose(file);
}
