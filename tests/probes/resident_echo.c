/* Has all its pages in memory, so that it needs its file no more. Answers each letter of input. */
#include "probe.h"

#include <sys/sdt.h>

int main(void)
{
	char answer[] = "?: heard";

	REQUIRE(mlockall(MCL_CURRENT) == 0);
	probe_say("ready");
	while (read(STDIN_FILENO, answer, 1) == 1) {
		DTRACE_PROBE(test, hit);
		probe_say(answer);
	}
	return 0;
}
