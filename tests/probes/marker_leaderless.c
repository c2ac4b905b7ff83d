/* The first thread ends at the first byte of input. The second hits a marker at each further one.
 */
#include "probe.h"

#include <pthread.h>
#include <sys/sdt.h>

static pthread_t first;

static void *hit_on_request(void *unused)
{
	pthread_join(first, NULL);
	probe_say("alone");
	while (probe_await())
		DTRACE_PROBE(test, hit);
	exit(unused != NULL);
}

int main(void)
{
	pthread_t second;

	first = pthread_self();
	REQUIRE(pthread_create(&second, NULL, hit_on_request, NULL) == 0);
	probe_say("ready");
	probe_await();
	pthread_exit(NULL);
}
