/* Turns the descriptions of doc/internals/descriptions.md into C tables and a header for each file.
 */
#include "base/diagnostics.h"
#include "exports.h"
#include "layout.h"
#include "numbers.h"
#include "output.h"
#include "parser.h"

struct description {
	const char *path;
	struct declaration *declarations;
	struct buffer header;
};

/* What a hook reads may name further hooks, which join the list as it is walked. */
static void add_reads(const struct exports *exports, struct buffer *body)
{
	struct dictionary done = {0};

	buffer_add_text(body, "const uint16_t described_reads[][ABI_COUNT] = {\n\t{0},\n");
	for (const struct hook *hook = exports->tables->hook_uses; hook; hook = hook->next) {
		struct compiler compiler = {{exports->symbols, 0}, exports->tables, NULL, false};

		if (*dictionary_slot(&done, hook->name))
			continue;
		*dictionary_slot(&done, hook->name) = body;
		buffer_printf(body, "\t[%u] = {", compile_hook(&compiler, *hook));
		for (; compiler.view.abi < ABI_COUNT; compiler.view.abi++) {
			struct declaration *reads = find_reads(compiler.view, hook->name);

			buffer_printf(body, "%u, ",
				      reads ? compile_signature(&compiler,
								layout_of(compiler.view, reads))
					    : 0);
		}
		buffer_add_text(body, "},\n");
	}
	buffer_add_text(body, "};\n");
}

static void write_syscalls(const char *folder, const char *numbers_folder,
			   const struct exports *exports)
{
	struct buffer *body = exports->definitions;
	struct buffer operations = {0};

	buffer_printf(&operations, "%s/io_uring", numbers_folder);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		struct compiler compiler = {{exports->symbols, abi}, exports->tables, NULL, false};
		struct buffer path = {0};

		buffer_printf(&path, "%s/%s", numbers_folder, abi_traits(abi)->name);
		compile_numbers(&compiler, buffer_string(&path), buffer_string(&operations), body);
	}
	buffer_add_text(body, "const struct syscall_table described_syscalls[ABI_COUNT] = {\n");
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		buffer_printf(body,
			      "\t{%s_syscalls, sizeof %s_syscalls / sizeof(struct syscall)},\n",
			      abi_traits(abi)->name, abi_traits(abi)->name);
	buffer_add_text(body, "};\n");
	add_reads(exports, body);
	write_generated(folder, "syscalls.c", "abi/types.h", body);
}

static void check_numbered(const struct description *description)
{
	for (const struct declaration *call = description->declarations; call; call = call->next)
		if (call->kind == DECLARE_CALL && !call->has_number)
			fail(call->place, "no ABI has a number for this '%s'", call->name);
}

static void write_header(const char *folder, struct description *description,
			 const struct tables *tables)
{
	const char *file_name = basename(description->path);
	AUTO_BUFFER struct buffer name = {0};

	for (const struct hook *hook = tables->hook_uses; hook; hook = hook->next)
		if (hook->place.file == description->path)
			add_hook_prototype(&description->header, hook);
	buffer_printf(&name, "%.*s.h", (int)strcspn(file_name, "."), file_name);
	write_generated(folder, buffer_string(&name), "decode/described.h", &description->header);
}

int main(int argc, char **argv)
{
	static struct symbols symbols;
	static struct tables tables;
	static struct buffer definitions;

	if (argc < 4)
		die("usage: generate OUTPUT_FOLDER NUMBERS_FOLDER FILE.calls...");

	const char *folder = argv[1];
	size_t count = (size_t)argc - 3;
	struct description *descriptions = xcalloc(count, sizeof *descriptions);
	struct exports exports = {&symbols, &tables, NULL, &definitions};

	for (size_t i = 0; i < count; i++) {
		descriptions[i].path = argv[3 + i];
		descriptions[i].declarations = parse_file(descriptions[i].path);
		for (struct declaration *each = descriptions[i].declarations; each;
		     each = each->next)
			declare(&symbols, each);
	}
	for (size_t i = 0; i < count; i++) {
		exports.header = &descriptions[i].header;
		for (struct declaration *each = descriptions[i].declarations; each;
		     each = each->next)
			export_declaration(&exports, each);
	}
	write_syscalls(folder, argv[2], &exports);
	for (size_t i = 0; i < count; i++) {
		check_numbered(&descriptions[i]);
		write_header(folder, &descriptions[i], &tables);
	}
	write_tables(folder, &tables);
	return EXIT_SUCCESS;
}

/* Everything is kept until the exit, which a build with -fsanitize=address must not report. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}
