#include "cli/tips.h"

#include "base/clock.h"
#include "base/diagnostics.h"

static const struct {
	const char *advice;
	const char *example;
} tips[] = {
	{"With -f, the calls that -e leaves out run at full speed.",
	 "utrace -f -e trace=%net ./server"},
	{"-k says who made each call, and costs little enough to leave on.",
	 "utrace -k -e futex ./prog"},
	{"-Z shows only the calls that failed: the quickest way to a missing file.",
	 "utrace -f -Z -e trace=%file ./prog"},
	{"A slow program is often waiting. -w makes the summary count that time.",
	 "utrace -f -c -w ./prog"},
	{"-yy names the file or the peer behind each descriptor.",
	 "utrace -yy -e read,write -p PID"},
	{"-P follows one file, by its name and by its descriptors.",
	 "utrace -f -P /etc/resolv.conf ./prog"},
	{"--record keeps a run, so that you can go over it again with other options.",
	 "utrace -f --record=run ./prog; utrace --replay=run -c"},
	{"--json gives each call to a script as an object.",
	 "utrace --json -o log ./prog; jq .name log"},
	{"-e inject= shows how a program copes with a failure.",
	 "utrace -e inject=write:error=ENOSPC:when=3 ./prog"},
};

void tip_print(const struct tip_choice *choice)
{
	size_t index = (choice->is_chosen ? choice->id : clock_ns(CLOCK_REALTIME) / NS_PER_US) %
		       ARRAY_LENGTH(tips);

	say_bare("Tip: %s", tips[index].advice);
	if (choice->with_example)
		say_bare("     %s", tips[index].example);
}
