/*
 * Socket calls, addresses, options and filters, by the name of a part. Every call is meant to be
 * suppressed by injection, and none has a valid descriptor.
 */
#include "probe.h"

#include <linux/filter.h>
#include <netinet/in.h>
#include <sys/socket.h>

#define NO_SOCKET (-1)
#define LAST_FAMILY 46
#define STORAGE_SIZE 128

static uint8_t *scratch;

static void sweep_protocols(void)
{
	for (int family = 0; family <= LAST_FAMILY; family++) {
		int count = family == AF_INET ? 264 : family == AF_AX25 ? 256 : 40;

		/* strace gives IrDA the names of CAN's protocols. */
		for (int protocol = family == AF_IRDA ? 8 : 0; protocol < count; protocol++)
			raw(SYS_socket, family, SOCK_STREAM, protocol);
		raw(SYS_socket, DIRTY(family), DIRTY(SOCK_DGRAM), -1);
	}
	for (int type = 0; type < 16; type++) {
		raw(SYS_socket, AF_UNIX, type);
		raw(SYS_socket, AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK);
		raw(SYS_socket, AF_UNIX, type | 0x100);
	}
	for (int protocol = 0x8800; protocol < 0x8960; protocol++)
		raw(SYS_socket, AF_PACKET, SOCK_RAW, htons(protocol));
}

static void plain_calls(void)
{
	struct sockaddr_in *address = EDGE(struct sockaddr_in, .sin_family = AF_INET,
					   .sin_port = htons(80), .sin_addr = {htonl(0x7f000001)});
	void *addresses[] = {address, NULL, BAD_POINTER};
	void *lengths[] = {EDGE(int, 16), EDGE(int, -1), EDGE(int, 0), NULL, BAD_POINTER};
	char *text = edge_copy("abcdefgh", 8);

	sweep_protocols();
	raw(SYS_socketpair, AF_UNIX, SOCK_STREAM, 0, edge_copy((int[]){0, 99}, 8));
	raw(SYS_socketpair, AF_INET, SOCK_STREAM, 6, EDGE(int, 99));
	raw(SYS_listen, NO_SOCKET, DIRTY(-1));
	for (int how = 0; how < 4; how++)
		raw(SYS_shutdown, NO_SOCKET, how);
	for (size_t i = 0; i < COUNT_OF(addresses); i++) {
		raw(SYS_connect, NO_SOCKET, addresses[i], 16);
		raw(SYS_sendto, NO_SOCKET, text, 8, MSG_NOSIGNAL, addresses[i], DIRTY(16));
		for (size_t j = 0; j < COUNT_OF(lengths); j++) {
			raw(SYS_accept4, NO_SOCKET, addresses[i], lengths[j], SOCK_CLOEXEC | j);
			raw(SYS_getsockname, NO_SOCKET, addresses[i], lengths[j]);
			raw(SYS_getpeername, NO_SOCKET, addresses[i], lengths[j]);
			raw(SYS_recvfrom, NO_SOCKET, text, j, MSG_TRUNC, addresses[i], lengths[j]);
		}
	}
	raw(SYS_sendto, NO_SOCKET, text, 9, -1, address, -1);
}

static void bind_family(uint16_t family, size_t length)
{
	memcpy(scratch, &family, sizeof family);
	raw(SYS_bind, NO_SOCKET, scratch, length);
}

static void bind_callsign(const char *text, int number, int repeaters, size_t length)
{
	for (int i = 0; i < 6; i++)
		scratch[2 + i] = (uint8_t)(text[i] << 1);
	scratch[8] = (uint8_t)number;
	memcpy(scratch + 12, &repeaters, sizeof repeaters);
	for (size_t i = 0; i < 9; i++)
		memcpy(scratch + 16 + 7 * i, scratch + 2, 7);
	bind_family(AF_AX25, length);
}

static void special_addresses(void)
{
	static const char *const signs[] = {"AB1   ", "ABCDEF", "      ", "a b   ", "A B   ",
					    " A    ", "A*    ", "A/    ", "A\1    "};
	static const uint16_t channels[] = {0,    1,    2,    3,      7,      0x21,   0x23,
					    0x40, 0x41, 0x7f, 0x80,   0x82,   0xff,   0x100,
					    2500, 2501, 2503, 0x1001, 0x10ff, 0x1100, 0xffff};

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		for (int number = 0; number < 34; number += number < 2 ? 1 : 15)
			bind_callsign(signs[i], number, 0, 16);
	for (int repeaters = -1; repeaters < 10; repeaters++)
		for (size_t length = 16; length < 82; length += length < 24 ? 1 : 7)
			bind_callsign(signs[0], 2, repeaters, length);
	memset(scratch, 0, STORAGE_SIZE);
	for (size_t i = 0; i < COUNT_OF(channels); i++) {
		memcpy(scratch + 2, &channels[i], 2);
		memcpy(scratch + 10, &channels[i], 2);
		bind_family(AF_BLUETOOTH, 14);
		bind_family(AF_RXRPC, 36);
	}
	fill_pattern(scratch, STORAGE_SIZE);
	for (uint16_t length = 0; length < 30; length++)
		for (uint16_t family = AF_INET; family <= AF_INET6; family += 4) {
			memcpy(scratch + 6, (uint16_t[]){length, family}, 4);
			bind_family(AF_RXRPC, 36);
		}
}

static void addresses(void)
{
	static const uint8_t lengths[] = {0,  1,  2,  3,  4,  6,  8,  10, 11, 12, 14, 15,  16, 17,
					  18, 19, 20, 23, 24, 25, 28, 35, 36, 95, 96, 128, 200};
	static const uint32_t words[] = {0, 1, 2, 3, 7, 0x0303, 0x1000, 0x80fe, -2U, -1U};

	for (uint16_t family = 0; family <= LAST_FAMILY; family++) {
		fill_pattern(scratch, STORAGE_SIZE);
		for (size_t i = 0; i < COUNT_OF(lengths); i++)
			bind_family(family, lengths[i]);
		for (size_t i = 0; i < COUNT_OF(words); i++) {
			for (size_t at = 0; at < STORAGE_SIZE; at += 4)
				memcpy(scratch + at, &words[i], 4);
			scratch[2] = (uint8_t)words[i];
			scratch[3] = (uint8_t)(words[i] >> 24);
			bind_family(family, family == AF_BLUETOOTH ? 6 : 96);
		}
	}
	special_addresses();
	raw(SYS_bind, NO_SOCKET, edge_copy("\1\0/run/x", 8), 8);
	raw(SYS_bind, NO_SOCKET, edge_copy("\1\0\0a\0b", 6), 6);
	raw(SYS_bind, NO_SOCKET, edge_copy("\1\0/run/x", 8), 9);
}

static void set_and_get(int level, int name, const void *value, int length)
{
	static int *room;

	if (!room)
		room = EDGE(int, 0);
	*room = length;
	raw(SYS_setsockopt, NO_SOCKET, level, name, value, length);
	raw(SYS_getsockopt, NO_SOCKET, level, name, value, room);
}

static void option_names(void)
{
	static const int levels[] = {0, 1, 2, 6, 17, 41, 58, 101, 132};

	for (size_t i = 0; i < COUNT_OF(levels); i++)
		for (int name = 0; name < 140; name++)
			set_and_get(levels[i], name, scratch, 8);
	for (int level = 255; level < 289; level++)
		for (int name = 0; name < 145; name += name == 25 ? 100 : 1)
			set_and_get(level, name, scratch, 4);
}

static void option_values(void)
{
	static const int options[][2] = {
		{0, 1},   {0, 35},    {0, 42},    {0, 51},    {0, 52},  {1, 2},   {1, 3},
		{1, 4},   {1, 13},    {1, 17},    {1, 26},    {1, 74},  {1, 77},  {6, 38},
		{41, 20}, {41, 42},   {255, 1},   {263, 1},   {263, 5}, {263, 6}, {270, 1},
		{270, 9}, {271, 127}, {271, 128}, {271, 135},
	};
	static const int lengths[] = {-1, 0, 1, 3, 4, 5, 8, 12, 16, 20, 132, 136, 210, 288};
	static const uint32_t words[] = {0, 1, 3, 111, 255, 0xffff, 0x10000, 0x10002, 0x1ffff, -1U};

	for (size_t i = 0; i < COUNT_OF(options); i++) {
		int level = options[i][0];
		int name = options[i][1];

		fill_pattern(scratch, PROBE_PAGE_SIZE);
		for (size_t j = 0; j < COUNT_OF(lengths); j++)
			set_and_get(level, name, scratch, lengths[j]);
		set_and_get(level, name, BAD_POINTER, 4);
		set_and_get(level, name, NULL, 16);
		raw(SYS_getsockopt, NO_SOCKET, level, name, scratch, NULL);
		for (size_t j = 0; j < COUNT_OF(words); j++) {
			for (size_t at = 0; at < 288; at += 4)
				memcpy(scratch + at, &words[j], 4);
			set_and_get(level, name, scratch, 4);
			/* For an empty mr_address, strace repeats an earlier one. */
			if (level != SOL_PACKET || words[j] >> 16)
				set_and_get(level, name, scratch, 16);
		}
	}
}

/* The options whose layout differs between ABIs. */
static void option_layouts(void)
{
	struct group_req *request = EDGE(struct group_req, 1, {.ss_family = AF_INET});
	struct sock_filter *accept_all = EDGE(struct sock_filter, BPF_RET, .k = -1);

	raw(SYS_setsockopt, NO_SOCKET, SOL_IP, MCAST_JOIN_GROUP, request, sizeof *request);
	raw(SYS_setsockopt, NO_SOCKET, SOL_SOCKET, SO_ATTACH_FILTER,
	    EDGE(struct sock_fprog, 1, accept_all), sizeof(struct sock_fprog));
}

/* Where strace is wrong. */
static void corrections(void)
{
	raw(SYS_socket, AF_IRDA, SOCK_DGRAM, 1);
	scratch[3] = 0x80;
	bind_family(AF_TIPC, 16);
	raw(SYS_setsockopt, NO_SOCKET, SOL_PACKET, 1, fill_pattern(scratch, 16), 16);
	raw(SYS_setsockopt, NO_SOCKET, SOL_PACKET, 1, memset(scratch, 0, 16), 16);
	raw(SYS_semget, 1, 1, 0x8000);
}

static void attach(const struct sock_filter *instructions, size_t count)
{
	struct sock_fprog *program = EDGE(struct sock_fprog, count, (void *)instructions);

	raw(SYS_setsockopt, NO_SOCKET, SOL_SOCKET, SO_ATTACH_FILTER, program, sizeof *program);
}

static void filters(void)
{
	struct sock_filter *code = edge_alloc(512 * sizeof *code);

	for (uint16_t i = 0; i < 512; i++)
		code[i] = (struct sock_filter){i, .jt = i == 0x15, .jf = i == 0x25, .k = i};
	attach(code, 512);
	for (int i = 0; i < 24; i++)
		code[i] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS, SKF_AD_OFF + 4 * (i - 1));
	code[24] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_H | BPF_ABS, SKF_LL_OFF + 7);
	code[25] = (struct sock_filter)BPF_STMT(BPF_LDX | BPF_ABS, SKF_LL_OFF);
	attach(code, 26);
	attach(code + 511, 2);
	attach(code, 0);
	attach(NULL, 1);
	attach(edge_alloc(4097 * sizeof *code), 4097);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} parts[] = {
		{"calls", plain_calls},       {"addresses", addresses}, {"names", option_names},
		{"values", option_values},    {"filters", filters},     {"layouts", option_layouts},
		{"corrections", corrections},
	};

	REQUIRE(argc == 2);
	scratch = edge_alloc(PROBE_PAGE_SIZE);
	probe_begin();
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strcmp(argv[1], parts[i].name) == 0)
			parts[i].run();
	probe_end();
	return 0;
}
