/* A method's name, file and lines. */
#include "base/memory.h"
#include "runtimes/java/vm.h"

#define LINE_TABLE_LIMIT (1U << 18)
#define HAS_LINE_TABLE 1
/* Among a method's flags in 17, and among its body's since 21. */
#define IS_HIDDEN_METHOD (1 << 3)
#define IS_HIDDEN_BODY (1 << 12)

static bool is_before_21(const struct vm *vm)
{
	return vm->jvm->has[JVM_METHOD_FLAGS];
}

/* Later versions never write a byte of 0. */
uint32_t take_number(const struct vm *vm, struct bytes *bytes)
{
	const unsigned first_continued = 192;
	unsigned excluded = !is_before_21(vm);
	uint32_t sum = 0;

	for (unsigned shift = 0; shift <= 24 && bytes->length; shift += 6) {
		unsigned byte = *bytes->data++;

		bytes->length--;
		sum += (byte - excluded) << shift;
		if (byte < first_continued)
			break;
	}
	return sum;
}

static bool add_constant(const struct vm *vm, remote_ptr pool, uint64_t index, struct buffer *text)
{
	remote_ptr slot = pool + vm->jvm->offset[JVM_POOL_SIZE] + index * sizeof(uint64_t);

	return index && add_symbol(vm, peek_word(vm->look, slot), text);
}

/* The bytecode follows the body, and the line table follows that. */
static struct method *read_method(const struct vm *vm, remote_ptr address)
{
	AUTO_BUFFER struct buffer function = {0};
	AUTO_BUFFER struct buffer file = {0};
	remote_ptr body = word_of(vm, address, JVM_METHOD_BODY);
	remote_ptr pool = word_of(vm, body, JVM_BODY_POOL);
	uint32_t flags = int_of(vm, body, JVM_BODY_FLAGS);

	if (!add_symbol(vm, word_of(vm, word_of(vm, pool, JVM_POOL_CLASS), JVM_CLASS_NAME),
			&function))
		return NULL;
	buffer_add_char(&function, '.');
	if (!add_constant(vm, pool, field_of(vm, body, JVM_BODY_NAME, sizeof(uint16_t)), &function))
		return NULL;
	add_constant(vm, pool, field_of(vm, pool, JVM_POOL_FILE, sizeof(uint16_t)), &file);

	struct method head = {
		.function = look_keep(vm->look, &function),
		.file = look_keep(vm->look, &file),
		.is_hidden = is_before_21(vm)
				     ? int_of(vm, address, JVM_METHOD_FLAGS) & IS_HIDDEN_METHOD
				     : flags & IS_HIDDEN_BODY,
		.bytecode = body + vm->jvm->offset[JVM_BODY_SIZE],
		.bytecode_size = (uint32_t)field_of(vm, body, JVM_BODY_CODE_SIZE, sizeof(uint16_t)),
	};
	remote_ptr table = head.bytecode + head.bytecode_size;
	remote_ptr end = body + int_of(vm, body, JVM_BODY_WORDS) * sizeof(uint64_t);
	size_t size = flags & HAS_LINE_TABLE ? min_u64(end - table, LINE_TABLE_LIMIT) : 0;
	struct method *method = memcpy(xcalloc(1, sizeof head + size), &head, sizeof head);

	method->line_table_size = peek(vm->look, table, method->line_table, size) ? size : 0;
	return method;
}

const struct method *method_at(const struct vm *vm, remote_ptr address)
{
	struct method *method = map_get(&vm->jvm->methods, address);

	if (!method && (method = read_method(vm, address)))
		map_put(&vm->jvm->methods, address, method);
	return method;
}

static int64_t take_signed(const struct vm *vm, struct bytes *bytes)
{
	uint32_t value = take_number(vm, bytes);

	return (int32_t)(value >> 1 ^ -(value & 1));
}

/* The entries are changes of index and line, in no order. */
static uint32_t line_at(const struct vm *vm, const struct method *method, int64_t wanted)
{
	const uint8_t long_form = 0xff;
	struct bytes table = {method->line_table, method->line_table_size};
	int64_t index = 0, line = 0, best_index = 0, best_line = 0;

	while (table.length && *table.data) {
		uint8_t byte = *table.data++;

		table.length--;
		index += byte == long_form ? take_signed(vm, &table) : byte >> 3;
		line += byte == long_form ? take_signed(vm, &table) : byte & 7;
		if (index == wanted)
			return (uint16_t)line;
		if (index < wanted && index >= best_index) {
			best_index = index;
			best_line = line;
		}
	}
	return (uint16_t)best_line;
}

struct language_frame method_frame(const struct vm *vm, const struct method *method, int64_t index)
{
	return (struct language_frame){method->function, method->file,
				       index < 0 ? 0 : line_at(vm, method, index), 0};
}
