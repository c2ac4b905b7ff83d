/* The argument chooses "commands", "objects", "changes" or "corrections". */
#include "suppressed.h"

enum command {
	MAP_CREATE,
	MAP_UPDATE_ELEM = 2,
	PROG_LOAD = 5,
	OBJ_PIN,
	OBJ_GET,
	PROG_ATTACH,
	OBJ_GET_INFO_BY_FD = 15,
	PROG_QUERY,
	BTF_LOAD = 18,
	TASK_FD_QUERY = 20,
	MAP_LOOKUP_BATCH = 24,
	LINK_CREATE = 28,
	PROG_BIND_MAP = 35,
	PROG_STREAM_READ = 37,
	COMMAND_COUNT = 40,
};

enum attach_type {
	TRACE_ITER = 28,
	KPROBE_MULTI = 42,
	UPROBE_MULTI = 48,
	ATTACH_TYPE_COUNT = 63
};

/* bpf_descriptors.c makes these look like a map and a program. */
enum {
	MAP_FD = 90,
	PROGRAM_FD
};

#define BPF(command, count, ...) raw(SYS_bpf, command, WORDS(count, __VA_ARGS__), 4 * (count))

/* Each word holds its offset, so that no address is readable and no descriptor open. */
static uint32_t *numbered(size_t count)
{
	uint32_t *words = edge_alloc(4 * count);

	for (size_t i = 0; i < count; i++)
		words[i] = (uint32_t)(0x400 + 4 * i);
	return words;
}

static void every_command(void)
{
	static const unsigned sizes[] = {0, 4, 20, 24, 44, 64, 72, 124, 144, 176, 177};
	uint32_t *attr = numbered(44);

	for (unsigned command = 0; command < COMMAND_COUNT; command++)
		for (size_t i = 0; i < COUNT_OF(sizes); i++)
			if (command != OBJ_PIN && command != PROG_BIND_MAP)
				raw(SYS_bpf, DIRTY(command), attr, sizes[i]);
	for (uint32_t type = 0; type < ATTACH_TYPE_COUNT; type++) {
		attr[0] = attr[2] = type;
		attr[3] = type % 3 * 0x28;
		raw(SYS_bpf, MAP_CREATE, attr, 4);
		raw(SYS_bpf, PROG_LOAD, attr, 4);
		attr[0] = 0;
		raw(SYS_bpf, PROG_ATTACH, attr, 32);
		raw(SYS_bpf, LINK_CREATE, attr, 68);
	}
}

static void pointers_and_flags(void)
{
	uint32_t text = ADDRESS(edge_string("GPL text"));
	uint32_t ids = ADDRESS(WORDS(4, 1, 2, 3, 4));
	uint8_t(*code)[8] = edge_alloc(256 * sizeof *code);

	for (unsigned i = 0; i < 256; i++)
		memset(code[i], (int)i, sizeof code[i]);
	BPF(PROG_LOAD, 42, 1, 256, ADDRESS(code), 0, text, 0, 1, 3, text, 0, 0x60102, -1,
	    'p', [38] = text, 0, 2);
	BPF(MAP_CREATE, 12, 1, 4, 8, 16, -1, 0, -1, 'm', [11] = 1);
	BPF(MAP_UPDATE_ELEM, 8, [6] = -1);
	BPF(OBJ_GET, 5, text, 0, 0, -1, -100);
	BPF(PROG_QUERY, 16, 0, 0, 1, -1, ids, 0, 2, 0, ids, 0, ids, 0, ids);
	BPF(BTF_LOAD, 10, text, 0, 0, 0, 3);
	BPF(TASK_FD_QUERY, 12, 0, 0, 0, 9, text, 0, 1, 2);
	BPF(PROG_STREAM_READ, 5, text, 0, 3, 1);
	BPF(LINK_CREATE, 12, 0, 0, KPROBE_MULTI, 0, 1, 1, ADDRESS(WORDS(2, text)), 0, ids, 0, ids);
	BPF(LINK_CREATE, 15, 0, 0, UPROBE_MULTI, 0, text, 0, ids, 0, ids, 0, ids, 0, 2, 3);
}

static void objects(void)
{
	uint32_t *info = numbered(60);
	uint32_t code = ADDRESS(WORDS(2, 0x95));

	for (uint32_t size = 0; size <= 240; size += 4) {
		BPF(OBJ_GET_INFO_BY_FD, 4, MAP_FD, size, ADDRESS(info));
		BPF(OBJ_GET_INFO_BY_FD, 4, PROGRAM_FD, size, ADDRESS(info));
	}
	BPF(OBJ_GET_INFO_BY_FD, 4, PROGRAM_FD, 40,
	    ADDRESS(WORDS(10, 1, 7, 0, 0, 1, 8, code, 0, code)));
	BPF(OBJ_GET_INFO_BY_FD, 4, 0, 40, ADDRESS(info));
}

static void corrections(void)
{
	BPF(OBJ_PIN, 3, ADDRESS(edge_string("pin")), 0, -1);
	BPF(PROG_BIND_MAP, 3, -1, -1);
	BPF(LINK_CREATE, 7, -1, -1, TRACE_ITER, 0, ADDRESS(WORDS(4, 77)), 0, 16);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	forbid_call(SYS_bpf);
	probe_begin();
	if (strcmp(argv[1], "commands") == 0) {
		every_command();
		pointers_and_flags();
	} else if (strcmp(argv[1], "objects") == 0) {
		objects();
	} else if (strcmp(argv[1], "changes") == 0) {
		BPF(MAP_LOOKUP_BATCH, 14, [8] = 5);
		BPF(PROG_QUERY, 14, [6] = 5);
	} else {
		corrections();
	}
	probe_end();
	return 0;
}
