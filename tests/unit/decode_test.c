/* What is hard to get from a real process: splits, odd results and hostile memory. */
#include "unit.h"

#include "abi/names.h"
#include "fake_call.h"

#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#define ASSERT_CONTAINS(text, part) ck_assert_msg(strstr(text, part), "%.900s", text)

TEST(names_are_found_both_ways)
{
	ck_assert_int_eq(errno_by_name("enoent"), ENOENT);
	ck_assert_int_eq(errno_by_name("ENOSUCH"), -1);
	ck_assert_ptr_null(errno_name(41));
	ck_assert_int_eq(signal_by_name("int"), SIGINT);
	ck_assert_int_eq(signal_by_name("SIGRT_32"), SIGNAL_MAX);
	ck_assert_ptr_null(signal_name(0));
	ck_assert_ptr_null(signal_name(SIGNAL_MAX + 1));
	ck_assert_str_eq(syscall_by_number(ABI_I386, 3)->name, "read");
	ck_assert_ptr_null(syscall_by_number(ABI_X86_64, UINT64_MAX));
	ck_assert_int_eq(syscall_number_by_name(ABI_X86_64, "stat64"), -1);
}

TEST(a_call_splits_before_its_first_output)
{
	remote_ptr text = FAKE_STRING("abc");

	ASSERT_TEXT("0^, \"ab\", 9 = 2", "read", {0, text, 9}, 2);
	ASSERT_TEXT("0^", "read", {0, text, 9}, .never_returns = true);
	ASSERT_JSON("'args':{'fd':0}", "read", {0, text, 9}, .never_returns = true);
	ASSERT_TEXT("1, \"ab\", 2 = 2", "write", {1, text, 2}, 2);
}

TEST(results_have_each_form)
{
	ASSERT_TEXT("3 = -1 EBADF (Bad file descriptor)", "close", {3}, -EBADF);
	ASSERT_TEXT("3 = -1 (errno 41)", "close", {3}, -41);
	ASSERT_TEXT("3 = ? ERESTARTNOINTR (To be restarted)", "close", {3}, -ERRNO_RESTARTNOINTR);
	ASSERT_TEXT("3 = 4294962296", "close", {3}, -5000, ABI_I386);
	ASSERT_JSON("'args':{'fd':3},'ret':-1,'errno':'EBADF'", "close", {3}, -EBADF);
	ASSERT_JSON("'args':{'fd':3},'ret':null,'errno':'ERESTARTSYS'", "close", {3}, -512);
	ASSERT_TEXT("0x1, 0, 0, 0, 0, 0xff = 0", NULL, {1, [5] = 255});
}

TEST(restart_syscall_names_what_it_resumes)
{
	ASSERT_TEXT("<... resuming interrupted futex ...> = 0", "restart_syscall",
		    .resumes = "futex");
	ASSERT_TEXT("<... resuming interrupted system call ...> = 0", "restart_syscall");
	ASSERT_JSON("'args':{'resumes':'futex'},'ret':0", "restart_syscall", .resumes = "futex");
}

TEST(nanosleep_shows_the_rest_only_when_interrupted)
{
	remote_ptr time = FAKE(int32_t, 1, 2);

	ASSERT_TEXT("{tv_sec=1, tv_nsec=2}^, 0x10000 = 0", "nanosleep", {time, time}, 0, ABI_I386);
	ASSERT_TEXT("{tv_sec=1, tv_nsec=2}^, {tv_sec=1, tv_nsec=2} = "
		    "? ERESTART_RESTARTBLOCK (Interrupted by signal)",
		    "nanosleep", {time, time}, -ERRNO_RESTART_RESTARTBLOCK, ABI_I386);
}

static struct fake_call socket_name(const void *address, int length)
{
	return (struct fake_call){
		"getsockname",
		{3, fake_memory(address, length), fake_changing_memory(&(int){128}, &length, 4)},
	};
}

TEST(socket_addresses_follow_their_family)
{
	struct sockaddr_in inet = {AF_INET, htons(80), {htonl(INADDR_LOOPBACK)}};
	struct sockaddr_in6 inet6 = {AF_INET6, htons(80), htonl(5), {{{0xfe, 0x80, [15] = 1}}}, 1};
	struct fake_call scoped = socket_name(&inet6, sizeof inet6);

	ck_assert_str_eq(fake_json(socket_name(&inet, sizeof inet)),
			 "'args':{'sockfd':3,'addr':{'sa_family':'AF_INET','sin_port':80,"
			 "'sin_addr':'127.0.0.1'},'addrlen':128,'addrlen_after':16},'ret':0");
	ck_assert_str_eq(fake_text(socket_name("\1\0\0a\0", 5)),
			 "3^, {sa_family=AF_UNIX, sun_path=@\"a\\0\"}, [128 => 5] = 0");

	scoped.fd_path = "lo";
	ASSERT_CONTAINS(fake_text(scoped),
			"htonl(5), inet_pton(AF_INET6, \"fe80::1\", &sin6_addr), "
			"sin6_scope_id=if_nametoindex(\"lo\")}");
	ASSERT_CONTAINS(fake_json(scoped), "'sin6_addr':'fe80::1','sin6_scope_id':1}");
}

TEST(odd_modes_and_dates_are_shown_as_numbers)
{
	struct stat status = {.st_mode = 0110007, .st_atim = {-5, 5}, .st_ctim = {5, 1000000000}};
	struct fake_call call = {"newfstatat", {3, 0, fake_memory(&status, sizeof status)}};

	setenv("TZ", "NST+3:30", 1);
	tzset();
	call.verbose = true;
	ASSERT_CONTAINS(fake_text(call), "st_mode=0110007,");
	ASSERT_CONTAINS(fake_text(call), "st_atime=-5 /* 1969-12-31T20:29:55.000000005-0330 */,");
	ASSERT_CONTAINS(fake_text(call), "st_mtime=0, st_mtime_nsec=0, st_ctime=5, ");
}

TEST(sigchld_shows_a_status_or_a_signal)
{
	siginfo_t info = {.si_signo = SIGCHLD, .si_code = CLD_EXITED};

	info.si_pid = 7;
	info.si_status = SIGKILL;
	info.si_stime = 250;
	ck_assert_str_eq(fake_signal_text(&info, sizeof info),
			 "{si_signo=SIGCHLD, si_code=CLD_EXITED, si_pid=7, si_uid=0, si_status=9, "
			 "si_utime=0, si_stime=250 /* 2.50 s */}");
	info.si_code = CLD_KILLED;
	ASSERT_CONTAINS(fake_signal_text(&info, sizeof info), "si_status=SIGKILL,");
	ck_assert_str_eq(fake_signal_text("", 0), "{}");
}

static struct fake_call received(const void *control, size_t length)
{
	uint64_t header = FAKE(uint64_t, 0, 0, 0, 0, fake_memory(control, length), length, 0);

	return (struct fake_call){"recvmsg", {3, header}};
}

TEST(control_messages_may_lie_about_their_length)
{
	const uint64_t rights = SOL_SOCKET | (uint64_t)SCM_RIGHTS << 32;
	struct fake_call whole = received((uint64_t[]){20, rights, 4}, 24);

	ASSERT_CONTAINS(fake_text(received((uint64_t[]){0, rights, 0}, 24)),
			"cmsg_type=SCM_RIGHTS}, ... /* 0x12010 */]");
	ASSERT_CONTAINS(fake_text(received((uint64_t[]){UINT64_MAX, rights, 4}, 24)),
			"cmsg_data=[4, 0]}],");
	whole.fd_path = "/a (deleted)";
	ASSERT_CONTAINS(fake_text(whole), "cmsg_data=[4</a>(deleted)]}],");
	ASSERT_CONTAINS(fake_json(whole), "'cmsg_data':[{'value':4,'path':'/a','deleted':true}]");
}

TEST(endless_memory_gives_bounded_output)
{
	uint64_t header = FAKE(uint64_t, ENDLESS_MEMORY, INT32_MAX, ENDLESS_MEMORY, 1ULL << 50,
			       ENDLESS_MEMORY, UINT64_MAX, 0);
	const struct fake_call calls[] = {
		{"execve", {ENDLESS_MEMORY, ENDLESS_MEMORY, ENDLESS_MEMORY}},
		{"execve", {0, ENDLESS_MEMORY, ENDLESS_MEMORY}, .verbose = true},
		{"recvmsg", {3, header}, INT64_MAX, .verbose = true},
		{"clone3", {ENDLESS_MEMORY, UINT64_MAX}},
		{"write", {1, ENDLESS_MEMORY, UINT64_MAX}},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(calls); i++) {
		const char *text = fake_text(calls[i]);

		ASSERT_CONTAINS(text, "...");
		ck_assert_uint_lt(strlen(text), 64 << 20);
	}
}

TEST(an_iocb_with_a_negative_length_keeps_its_buffer_an_address)
{
	remote_ptr iocb = FAKE(uint64_t, [2] = 8, [4] = UINT64_MAX, 5, [7] = 0);

	ASSERT_TEXT(
		"0x1, 1, [{aio_data=0, aio_lio_opcode=IOCB_CMD_PWRITEV, aio_fildes=0, aio_buf=0, "
		"aio_nbytes=18446744073709551615, aio_offset=5}] = 0",
		"io_submit", {1, 1, FAKE(uint64_t, iocb)});
}
