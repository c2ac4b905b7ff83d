#include "output.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "exports.h"

#include <errno.h>
#include <fcntl.h>

void write_generated(const char *folder, const char *name, const char *include, struct buffer *body)
{
	AUTO_BUFFER struct buffer path = {0};
	AUTO_BUFFER struct buffer text = {0};
	AUTO_BUFFER struct buffer old = {0};

	buffer_printf(&path, "%s/%s", folder, name);
	buffer_printf(&text, "/* Generated from syscalls/. Do not edit. */\n#include \"%s\"\n\n%s",
		      include, buffer_string(body));
	if (read_file(buffer_string(&path), &old) == 0 &&
	    strcmp(buffer_string(&old), buffer_string(&text)) == 0)
		return;

	AUTO_CLOSE int fd = open(path.data, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	int error = fd < 0 ? errno : -write_all(fd, text.data, text.length);
	if (error)
		die_error(error, "%s", path.data);
}

static void add_array(struct buffer *body, const char *type, const char *name, struct pool *pool)
{
	buffer_printf(body, "const %s described_%s[] = {\n\t{0},\n%s};\n\n", type, name,
		      buffer_string(&pool->text));
}

static void write_body(const char *folder, const char *name, const char *include,
		       struct buffer *body)
{
	write_generated(folder, name, include, body);
	body->length = 0;
}

void write_tables(const char *folder, struct tables *tables)
{
	AUTO_BUFFER struct buffer body = {0};

	buffer_printf(&body, "const char described_names[] =\n\t\"\\0\"\n%s;\n",
		      buffer_string(&tables->names.text));
	write_body(folder, "names.c", "abi/constants.h", &body);

	add_array(&body, "struct constant", "constants", &tables->constants);
	add_array(&body, "struct constant_table", "tables", &tables->constant_tables);
	write_body(folder, "constants.c", "abi/constants.h", &body);

	add_array(&body, "struct type", "types", &tables->types);
	add_array(&body, "struct expression", "expressions", &tables->expressions);
	write_body(folder, "types.c", "abi/types.h", &body);

	add_array(&body, "struct item", "items", &tables->items);
	add_array(&body, "struct signature", "signatures", &tables->signatures);
	add_array(&body, "struct switch_case", "cases", &tables->cases);
	write_body(folder, "items.c", "abi/types.h", &body);

	for (const struct hook *hook = tables->hook_uses; hook; hook = hook->next)
		add_hook_prototype(&body, hook);
	add_array(&body, "union hook", "hooks", &tables->hooks);
	write_body(folder, "hooks.c", "decode/hooks.h", &body);
}
