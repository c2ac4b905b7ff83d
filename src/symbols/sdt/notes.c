#include "symbols/sdt/notes.h"

#include "arch/arch.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "emit/spelling.h"
#include "proc/stall.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
/* Room for about a hundred thousand markers. */
#define SECTION_LIMIT (UINT64_C(16) << 20)

struct reader {
	struct sdt_notes notes;
	unsigned word_size;
	bool is_linked, has_base;
	uint64_t base; /* Where .stapsdt.base is now. Each note says where it was. */
};

static void note_problem(struct reader *reader, const char *problem)
{
	if (!reader->notes.problem)
		reader->notes.problem = problem;
}

/* The caller has checked that there are that many. */
static struct bytes take_bytes(struct bytes *rest, size_t length)
{
	struct bytes taken = {rest->data, length};

	*rest = (struct bytes){rest->data + length, rest->length - length};
	return taken;
}

static uint64_t take_number(struct bytes *rest, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, take_bytes(rest, size).data, size);
	return value;
}

static const char *take_string(struct bytes *rest)
{
	const uint8_t *end = memchr(rest->data, '\0', rest->length);

	return end ? (const char *)take_bytes(rest, (size_t)(end - rest->data) + 1).data : NULL;
}

/* The last field of the section may lack its padding. */
static bool take_padded(struct bytes *rest, uint64_t length, struct bytes *field)
{
	if (length > rest->length)
		return false;
	*field = take_bytes(rest, length);
	take_bytes(rest, min_u64(-length % 4, rest->length));
	return true;
}

static void read_marker(struct reader *reader, struct bytes rest)
{
	struct sdt_notes *notes = &reader->notes;
	uint64_t word_mask = UINT64_MAX >> (64 - 8 * reader->word_size);

	if (rest.length < (size_t)3 * reader->word_size) {
		note_problem(reader, "a note is too short for its addresses");
		return;
	}

	uint64_t address = take_number(&rest, reader->word_size);
	uint64_t former_base = take_number(&rest, reader->word_size);
	uint64_t semaphore = take_number(&rest, reader->word_size);
	uint64_t moved = reader->has_base && former_base ? reader->base - former_base : 0;
	const char *provider = take_string(&rest);
	const char *name = take_string(&rest);
	const char *arguments = rest.length ? take_string(&rest) : "";

	if (!provider || !name || !arguments || !*provider || !*name) {
		note_problem(reader, "a note's names are missing or have no end");
		return;
	}
	/* The linker has discarded its code. */
	if (!address && reader->is_linked)
		return;

	AUTO_BUFFER struct buffer both = {0};
	buffer_printf(&both, "%s:%s", provider, name);
	notes->items =
		array_grow(notes->items, notes->count, &notes->capacity, sizeof *notes->items);
	notes->items[notes->count++] = (struct sdt_note){
		.name = xstrdup(buffer_string(&both)),
		.arguments = xstrdup(arguments),
		.address = (address + moved) & word_mask,
		.semaphore = semaphore ? (semaphore + moved) & word_mask : 0,
	};
}

static bool read_note(struct reader *reader, struct bytes *rest)
{
	struct bytes owner, contents;
	GElf_Nhdr header;

	if (rest->length < sizeof header)
		return false;
	memcpy(&header, take_bytes(rest, sizeof header).data, sizeof header);
	if (!take_padded(rest, header.n_namesz, &owner) ||
	    !take_padded(rest, header.n_descsz, &contents))
		return false;
	if (header.n_type == NOTE_TYPE && owner.length == sizeof NOTE_OWNER &&
	    memcmp(owner.data, NOTE_OWNER, owner.length) == 0)
		read_marker(reader, contents);
	else
		note_problem(reader, "a note has an unknown owner or type");
	return true;
}

static void read_section(struct reader *reader, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = header->sh_size <= SECTION_LIMIT ? elf_rawdata(section, NULL) : NULL;

	if (!data || !data->d_buf) {
		note_problem(reader, "the section is too large, or lies outside the file");
		return;
	}
	for (struct bytes rest = {data->d_buf, data->d_size}; rest.length;) {
		if (!read_note(reader, &rest)) {
			note_problem(reader, "a note runs past the end of the section");
			return;
		}
	}
}

struct sdt_notes sdt_notes_read(struct image *image)
{
	struct reader reader = {.word_size = sdt_word_size(image),
				.is_linked = image->header.e_type != ET_REL};
	GElf_Shdr header, base;
	Elf_Scn *section = image_section(image, ".note.stapsdt", &header);

	if (!section || !header.sh_size)
		return reader.notes;
	reader.has_base = image_section(image, ".stapsdt.base", &base);
	reader.base = reader.has_base ? base.sh_addr : 0;
	read_section(&reader, section, &header);
	return reader.notes;
}

void sdt_notes_release(struct sdt_notes *notes)
{
	for (size_t i = 0; i < notes->count; i++) {
		free(notes->items[i].name);
		free(notes->items[i].arguments);
	}
	free(notes->items);
}

void sdt_notes_complain(const struct sdt_notes *notes, const char *shown_path)
{
	if (notes->problem)
		say("%s: malformed .note.stapsdt: %s", shown_path, notes->problem);
}

void sdt_complain_of_unreadable(const struct mapped_file *mapped)
{
	AUTO_FREE char *path = sdt_escape(mapped->path);
	struct bytes name = bytes_of(path);
	const char *reason = "the file cannot be opened; run as root";

	if (stall_is_recent(mapped->region->device))
		reason = "its file system does not answer";
	else if (bytes_remove_suffix(&name, " (deleted)"))
		reason = "run as root, or restart the program if the file was upgraded";
	say("%s: any markers in it are missed: %s", path, reason);
}

char *sdt_escape(const char *name)
{
	AUTO_BUFFER struct buffer text = {0};

	spell_string(&text, (struct bytes){(const uint8_t *)name, strlen(name)}, STRINGS_OCTAL,
		     false);
	return xstrdup(buffer_string(&text));
}

size_t sdt_parse_operands(const struct image *image, const char *text, struct sdt_operand *operands,
			  size_t limit)
{
	enum abi abi = abi_of_elf_machine(image->header.e_machine);

	return abi < ABI_COUNT
		       ? arch_of(abi)->parse_operands(text, sdt_word_size(image), operands, limit)
		       : 0;
}
