/* Events that a real run gives only by chance, or with privileges. */
#include "report/timeline/timeline.h"

#include "unit.h"

#include "filter/dispatcher.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define TID 7

static struct selection selection;
static struct trace_format format = {.selection = &selection, .locks = true, .schedules = true};
static struct dispatcher dispatcher;
static struct sink *const sink = &dispatcher.sink;
static int file;

static bool know_name(UNUSED struct source *source, enum fact_kind kind, UNUSED uint64_t key,
		      struct bytes *value)
{
	*value = (struct bytes){(const uint8_t *)"a\"b", 3};
	return kind == FACT_PID_NAME;
}

static const struct stack *no_stack(UNUSED struct source *source)
{
	return NULL;
}

static void send_event(uint64_t us, struct event event)
{
	static struct source source = {.fact = know_name, .stack = no_stack};

	event.tid = TID;
	event.monotonic_ns = us * 1000;
	event.source = &source;
	sink->accept(sink, &event);
}

#define SEND(us, ...) send_event(us, (struct event){__VA_ARGS__})

static void begin(void)
{
	file = memfd_create("timeline", 0);
	selection_init(&selection);
	dispatcher_init(&dispatcher, &selection);
	dispatcher_add(&dispatcher,
		       timeline_new(&format, (struct output){.fd = dup(file), .name = "timeline"}));
	SEND(1, EVENT_ATTACHED);
}

/* With ' in place of ". */
static const char *finish(void)
{
	static char text[4096];

	ck_assert(sink->finish(sink));
	text[pread(file, text, sizeof text - 1, 0)] = '\0';
	for (char *quote = text; (quote = strchr(quote, '"'));)
		*quote = '\'';
	return text;
}

static void assert_has(const char *text, const char *part)
{
	ck_assert_msg(strstr(text, part), "no %s in %.1500s", part, text);
}

static struct call running_getpid(uint64_t entered_us)
{
	uint64_t number = (uint64_t)syscall_number_by_name(ABI_X86_64, "getpid");

	return (struct call){.number = number,
			     .syscall = syscall_by_number(ABI_X86_64, number),
			     .entered_ns = entered_us * 1000};
}

TEST(switches_become_slices_on_a_second_track)
{
	begin();
	SEND(10, EVENT_SWITCH, .context_switch = {.cpu = 3});
	SEND(20, EVENT_SWITCH, .context_switch = {.out = true, .preempted = true, .cpu = 3});
	SEND(25, EVENT_SWITCH, .context_switch = {.cpu = 1});
	SEND(30, EVENT_SWITCH, .context_switch = {.out = true, .cpu = 1});
	SEND(40, EVENT_SWITCH, .context_switch = {.cpu = 2});
	SEND(41, EVENT_LOSS, .loss = {LOST_SWITCHES, 9});
	SEND(50, EVENT_SWITCH, .context_switch = {.out = true, .cpu = 2});
	SEND(60, EVENT_SWITCH, .context_switch = {.cpu = 0});
	SEND(70, EVENT_EXITED);

	const char *text = finish();
	assert_has(text, "'tid':1000000007,'args':{'name':'a\\'b (CPU)'}");
	assert_has(text, "'CPU 3','pid':7,'tid':1000000007,'ts':10.000,'dur':10.000");
	assert_has(text, "'preempted','pid':7,'tid':1000000007,'ts':20.000,'dur':5.000");
	assert_has(text, "'CPU 1','pid':7,'tid':1000000007,'ts':25.000,'dur':5.000");
	assert_has(text, "'CPU 0','pid':7,'tid':1000000007,'ts':60.000,'dur':10.000");
	assert_has(text, "'cat':'loss','args':{'count':9}");
	ck_assert(!strstr(text, "CPU 2") && !strstr(text, "'ts':30."));
}

TEST(a_slice_has_its_lock_and_schedule)
{
	struct call call = running_getpid(10);

	begin();
	call.lock = &(struct lock_wait){.kind = LOCK_MUTEX, .address = 16, .name = "pool"};
	SEND(10, EVENT_CALL_ENTRY, .call = &call);
	SEND(12, EVENT_LOSS, .loss = {LOST_SAMPLES, 1});
	call.state = CALL_RETURNED;
	call.wall_ns = 4500;
	call.schedule = &(struct call_schedule){.cpu_ns = 500, .blocked_ns = 4000};
	SEND(15, EVENT_CALL_EXIT, .call = &call);
	assert_has(finish(), "'ts':10.500,'dur':4.500,'cat':'syscall','args':{'name':'getpid',"
			     "'args':{},'ret':0,"
			     "'duration_ns':4500,'lock':{'kind':'mutex','address':'0x10',"
			     "'name':'pool'},'sched':{'cpu_ns':500,");
}

TEST(a_call_that_is_left_running_lasts_to_the_end)
{
	struct call call = running_getpid(10);

	begin();
	SEND(10, EVENT_CALL_ENTRY, .call = &call);
	call.state = CALL_DETACHED;
	call.wall_ns = 80000;
	SEND(90, EVENT_CALL_EXIT, .call = &call);
	assert_has(finish(), "'ts':10.000,'dur':80.000,'cat':'syscall','args':{'name':'getpid',"
			     "'args':{},"
			     "'ret':null,'state':'detached'}}");
}

TEST(markers_faults_and_samples_are_instants)
{
	struct marker_hit hit = {"app:start", 1, {{MARKER_SIGNED, (uint64_t)-2}}};

	begin();
	selection.markers = (const char *[]){"*"};
	selection.marker_count = 1;
	selection.major_faults = selection.samples = true;
	SEND(10, EVENT_MARKER, .marker = &hit);
	SEND(20, EVENT_PAGE_FAULT, .fault = {.major = true, .address = 32});
	SEND(30, EVENT_PAGE_FAULT, .fault = {.major = false});
	SEND(40, EVENT_SAMPLE, .sample_period_ns = 99);

	const char *text = finish();
	assert_has(text, "'ts':10.000,'cat':'marker','args':{'name':'app:start','args':[-2]}}");
	assert_has(text, "{'ph':'i','name':'major fault','pid':7,'tid':7,'s':'t','ts':20.000,");
	assert_has(text, "'ts':40.000,'cat':'sample','args':{'period_ns':99}}");
	ck_assert(!strstr(text, "minor"));
}
