/*
 * Usage: hostile_names NAME [fail|hang]
 * Gives NAME to all that a program can name while it runs. The test renames the rest: every word
 * that is spelled with PLANTED, in the symbols, the DWARF and the markers' notes.
 */
#include "probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>

#line 1 "PLANTED_NAME_GOES_HERE_1.c"

static const char *name;
static bool hangs;

static struct {
	int before;
	pthread_mutex_t PLANTED_NAME_GOES_HERE_2;
} PLANTED_NAME_GOES_HERE_3 = {0, PTHREAD_MUTEX_INITIALIZER};

#define LOCK (&PLANTED_NAME_GOES_HERE_3.PLANTED_NAME_GOES_HERE_2)

static void use_files(bool fails)
{
	mkdir(name, 0700);
	REQUIRE(chdir(name) == 0);
	unlink(name);

	int fd = open(name, O_RDWR | (fails ? 0 : O_CREAT), 0600);
	if (fd >= 0) {
		REQUIRE(write(fd, name, strlen(name)) > 0);
		REQUIRE(*(volatile char *)mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0));
	}
	raw(SYS_getdents64, open(".", O_RDONLY), (char[512]){0}, 512);
	raw(SYS_getcwd, (char[512]){0}, 512);
	raw(SYS_memfd_create, name, 0);
	unlink(name);
}

static void use_socket(size_t is_abstract)
{
	struct sockaddr_un address = {AF_UNIX};
	int server = socket(AF_UNIX, SOCK_DGRAM, 0), client = socket(AF_UNIX, SOCK_DGRAM, 0);

	snprintf(address.sun_path + is_abstract, 100, "%s%d", name, is_abstract ? getpid() : 0);
	REQUIRE(bind(server, (void *)&address, sizeof address) == 0);
	REQUIRE(connect(client, (void *)&address, sizeof address) == 0);
	REQUIRE(write(client, name, 1) == 1 && read(server, &(char){0}, 1) == 1);
	unlink(address.sun_path);
}

static void call_generated_code(void)
{
	static const char code[] = CODE_THAT_CALLS;
	void *generated = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(generated, code, sizeof code);
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	dprintf(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600), "%p 8 jit%s\n", generated, name);
	((void (*)(pid_t(*)(void)))generated)(getppid);
	unlink(path);
}

static void *contend(void *unused)
{
	struct timespec soon;

	prctl(PR_SET_NAME, name);
	clock_gettime(CLOCK_REALTIME, &soon);
	soon.tv_sec += hangs ? 3600 : 0;
	pthread_mutex_timedlock(LOCK, &soon);
	return unused;
}

static void use_processor(void)
{
	const clock_t end = clock() + CLOCKS_PER_SEC / 50;

	while (clock() < end) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	}
}

static inline __attribute__((always_inline)) void PLANTED_NAME_GOES_HERE_4(void)
{
	pthread_t thread;

	pthread_mutex_lock(LOCK);
	REQUIRE(pthread_create(&thread, NULL, contend, NULL) == 0);
	pthread_join(thread, NULL);
}

static __attribute__((noipa)) void PLANTED_NAME_GOES_HERE_5(bool fails)
{
	DTRACE_PROBE1(PLANTED_NAME_GOES_HERE_6, PLANTED_NAME_GOES_HERE_7, name);
	DTRACE_PROBE(PLANTED_CALL_GOES_HERE_8, end);
	use_files(fails);
	use_socket(0);
	use_socket(1);
	call_generated_code();
	use_processor();
	PLANTED_NAME_GOES_HERE_4();
	if (fork() == 0)
		_exit(0);
	wait(NULL);
}

int main(int argc, char **argv)
{
	name = argv[1];
	hangs = argc > 2 && strcmp(argv[2], "hang") == 0;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	prctl(PR_SET_NAME, name);
	PLANTED_NAME_GOES_HERE_5(argc > 2 && !hangs);
	return 0;
}
