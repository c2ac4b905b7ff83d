/*
 * Runs the readers of Python, Java, V8 and Go on hostile memory.
 *
 * The input is that memory, again and again from ARENA on. Nothing else can be read. The readers'
 * tables are filled from it too, so every offset and every pointer is the input's to choose.
 */
#include "base/memory.h"
#include "runtimes/java/vm.h"
#include "runtimes/python/interpreter.h"
#include "runtimes/runtimes.h"

#define ARENA 0x10000
#define ARENA_SIZE 0x10000
/* Past this the memory is gone, which keeps a run short. */
#define READ_LIMIT 20000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct arena {
	struct source source;
	struct bytes input;
	size_t reads;
};

/* Most words become pointers into the arena, so that walks get somewhere, and run in rings. */
static uint8_t byte_at(const struct arena *arena, uint64_t offset)
{
	const uint8_t *data = arena->input.data;
	size_t size = arena->input.length;
	uint8_t form = data[offset / 8 * 3 % size];

	if (offset % 8 < 2)
		return data[(offset / 8 * 3 + 1 + offset % 8) % size];
	if (form < 0xc0)
		return offset % 8 == 2 && form >= 0x40;
	return data[(offset + form) % size];
}

static size_t read_arena(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct arena *arena = CONTAINER_OF(source, struct arena, source);

	if (address - ARENA >= ARENA_SIZE || ++arena->reads > READ_LIMIT)
		return 0;
	length = min_u64(length, ARENA + ARENA_SIZE - address);
	for (size_t i = 0; i < length; i++)
		((uint8_t *)into)[i] = byte_at(arena, address - ARENA + i);
	return length;
}

static void fill_with_offsets(const struct arena *arena, uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = arena->input.data[i % arena->input.length] % 32 * UINT64_C(8);
}

static void ignore_task(UNUSED struct task_visitor *visitor, UNUSED const struct found_task *task)
{
}

static void read_python(const struct arena *arena, const struct look *look, struct buffer *found)
{
	struct python *python = xcalloc(1, sizeof *python);
	struct stack_range stack = {ARENA, ARENA + ARENA_SIZE};

	fill_with_offsets(arena, (uint64_t *)&python->at, sizeof python->at / sizeof(uint64_t));
	python->minor = 10 + arena->input.data[1] % 5;
	python->runtime = ARENA;
	python->code_type = python->string_type = peek_word(look, ARENA + 8);
	python_list_frames(python, look, stack, found);
	python_thread_name(python, look, stack, found);
	python_list_tasks(python, look, stack, &(struct task_visitor){ignore_task});
	python_find_lock(python, look, stack, peek_word(look, ARENA), &(struct language_lock){0},
			 found);
	python_free(python);
}

static void read_java(const struct arena *arena, const struct look *look, struct buffer *found)
{
	struct jvm *jvm = xcalloc(1, sizeof *jvm);
	struct java_position position = {peek_word(look, ARENA), ARENA, peek_word(look, ARENA + 8),
					 arena->input.data[1] & 1};

	fill_with_offsets(arena, jvm->offset, JVM_FIELD_COUNT);
	for (enum jvm_field field = 0; field < JVM_FIELD_COUNT; field++) {
		jvm->has[field] = arena->input.data[field % arena->input.length] < 0xe0;
		jvm->offset[field] += field <= JVM_CODE_HEAPS ? ARENA : 0;
	}
	jvm_begin_walk(jvm, look);
	for (int i = 0; i < 64 && jvm_step(jvm, look, &position, found) >= JAVA_STEPPED; i++)
		found->length = 0;

	const struct method *method = method_at(&(struct vm){jvm, look}, ARENA + 64);
	pid_t id = (pid_t)peek_int(look, ARENA + 16);

	if (method)
		method_frame(&(struct vm){jvm, look}, method, arena->input.data[2]);
	jvm_find_monitor(jvm, look, id, &(struct language_lock){0}, found);
	jvm_thread_name(jvm, look, id, found);
	jvm_last_position(jvm, look, id, &position);
	jvm_free(jvm);
}

static void read_v8(const struct arena *arena, const struct look *look)
{
	int32_t constants[V8_CONSTANT_LIMIT];

	for (size_t i = 0; i < ARRAY_LENGTH(constants); i++)
		constants[i] = arena->input.data[i % arena->input.length] % 16 * 8;

	struct v8 *v8 = v8_new(constants);

	for (remote_ptr fp = ARENA; fp < ARENA + 512; fp += 8)
		v8_describe_frame(v8, look, 0, fp, true, &(struct language_frame){0});
	free(v8);
}

static void read_go(const struct look *look)
{
	GElf_Phdr data = {.p_type = PT_LOAD, .p_flags = PF_W, .p_vaddr = ARENA, .p_memsz = 4096};
	struct module module = {.tables.image =
					&(struct image){.segments = &data, .segment_count = 1}};
	struct go_position position;

	go_find_user_goroutine(look, peek_word(look, ARENA), &position);
	go_undo_cgo_switch(look, ARENA, &position);
	go_list_goroutines(look, &(struct library){&module, 0},
			   &(struct task_visitor){ignore_task});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 8)
		return 0;

	AUTO_BUFFER struct buffer found = {0};
	struct arena arena = {{.read = read_arena}, {data, size}, 0};
	struct module_set modules = {0};
	struct look look = {&arena.source, address_space_new(&modules), 1};

	if (*data % 4 == 0)
		read_python(&arena, &look, &found);
	else if (*data % 4 == 1)
		read_java(&arena, &look, &found);
	else if (*data % 4 == 2)
		read_v8(&arena, &look);
	else
		read_go(&look);
	address_space_free(look.space);
	module_set_release(&modules);
	return 0;
}
