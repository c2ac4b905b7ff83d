#include "symbols/elf/image.h"

#include "base/macros.h"
#include "base/memory.h"
#include "symbols/elf/limits.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

#define SEGMENT_LIMIT 256
#define NOTES_LIMIT 65536
/* About a second and a half of work. */
#define INFLATION_LIMIT (UINT64_C(256) << 20)
#define SECTION_NAME_LIMIT 256

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->length == b->length && memcmp(a->bytes, b->bytes, a->length) == 0;
}

static void read_segments(struct image *image)
{
	size_t count = min_u64(image->header.e_phnum, SEGMENT_LIMIT);

	image->segments = xcalloc(count, sizeof *image->segments);
	for (size_t i = 0; i < count && gelf_getphdr(image->elf, (int)i, &image->segments[i]); i++)
		image->segment_count++;
}

static void find_build_id_in(Elf_Data *notes, struct build_id *id)
{
	GElf_Nhdr note;
	size_t name, value;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name, &value));) {
		const char *bytes = notes->d_buf;

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof ELF_NOTE_GNU ||
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) != 0 ||
		    note.n_descsz > BUILD_ID_LIMIT)
			continue;
		id->length = note.n_descsz;
		memcpy(id->bytes, bytes + value, id->length);
	}
}

static void read_build_id(struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".note.gnu.build-id", &header);

	/* In a debug file, only the sections tell the truth. */
	find_build_id_in(image_section_data(image, section), &image->build_id);
	for (size_t i = 0; i < image->segment_count && !image->build_id.length; i++) {
		const GElf_Phdr *notes = &image->segments[i];

		if (notes->p_type == PT_NOTE && notes->p_filesz <= NOTES_LIMIT)
			find_build_id_in(
				image_data_at(image, notes->p_vaddr, notes->p_filesz,
					      notes->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR),
				&image->build_id);
	}
}

static struct image *image_new(Elf *elf, void *copy, struct memory_budget budget)
{
	struct image *image = xcalloc(1, sizeof *image);

	image->elf = elf;
	image->copy = copy;
	image->budget = budget;
	if (!elf || !elf_limits_apply(elf, &image->budget) || !gelf_getehdr(elf, &image->header) ||
	    image->header.e_ident[EI_DATA] != ELFDATA2LSB) {
		image_free(image);
		return NULL;
	}
	read_segments(image);
	read_build_id(image);
	return image;
}

struct image *image_from_fd(int fd)
{
	struct memory_budget budget = memory_budget_for_file(fd);
	Elf64_Ehdr start;

	if (pread(fd, &start, sizeof start, 0) != sizeof start ||
	    !elf_limits_admit(&start, sizeof start, &budget))
		return NULL;
	elf_version(EV_CURRENT);

	struct image *image = image_new(elf_begin(fd, ELF_C_READ, NULL), NULL, budget);
	if (image)
		image->file_size = (uint64_t)lseek(fd, 0, SEEK_END);
	return image;
}

struct image *image_from_copy(void *copy, size_t size)
{
	struct memory_budget budget = memory_budget_for_bytes(size);
	bool is_admitted =
		memory_budget_take(&budget, size) && elf_limits_admit(copy, size, &budget);

	elf_version(EV_CURRENT);
	return image_new(is_admitted ? elf_memory(copy, size) : NULL, copy, budget);
}

void image_free(struct image *image)
{
	if (!image)
		return;
	dwarf_cfi_end(image->eh_frame_cfi);
	dwarf_end(image->dwarf);
	elf_end(image->elf);
	memory_budget_release(&image->budget);
	free(image->segments);
	free(image->copy);
	free(image);
}

void image_finish_reading(struct image *image)
{
	elf_cntl(image->elf, ELF_C_FDDONE);
}

bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

const GElf_Phdr *image_segment(const struct image *image, uint32_t type)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		if (image->segments[i].p_type == type)
			return &image->segments[i];
	}
	return NULL;
}

static const char *section_name(const struct image *image, Elf_Scn *section, GElf_Shdr *header)
{
	const char *name = NULL;
	size_t names;

	if (gelf_getshdr(section, header) && elf_getshdrstrndx(image->elf, &names) == 0)
		name = elf_strptr(image->elf, names, header->sh_name);
	return name && strnlen(name, SECTION_NAME_LIMIT) < SECTION_NAME_LIMIT ? name : "";
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (strcmp(section_name(image, section, header), name) == 0)
			return section;
	}
	return NULL;
}

static bool make_room(struct image *image, uint64_t size)
{
	return size <= IMAGE_TABLE_LIMIT && memory_budget_take(&image->budget, size);
}

static Elf_Data *count_data(struct image *image, Elf_Data *data)
{
	if (!data || !data->d_buf || !data->d_size)
		return NULL;
	image->weight += data->d_size;
	return data;
}

Elf_Data *image_section_data(struct image *image, Elf_Scn *section)
{
	GElf_Shdr header;

	if (!section || !gelf_getshdr(section, &header) || !make_room(image, header.sh_size))
		return NULL;
	return count_data(image, elf_getdata(section, NULL));
}

Elf_Data *image_data_at(struct image *image, uint64_t address, uint64_t size, Elf_Type type)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const GElf_Phdr *segment = &image->segments[i];
		uint64_t skipped = address - segment->p_vaddr;

		if (segment->p_type != PT_LOAD || skipped >= segment->p_filesz)
			continue;
		size = min_u64(size, segment->p_filesz - skipped);
		if (!make_room(image, size))
			return NULL;
		return count_data(image, elf_getdata_rawchunk(
						 image->elf, (int64_t)(segment->p_offset + skipped),
						 size, type));
	}
	return NULL;
}

static struct image_table table_in_section(struct image *image, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = image_section_data(image, image_section(image, name, &header));

	return (struct image_table){data ? header.sh_addr : 0, data};
}

/* Without sections, the index says where the table starts, and nothing says where it ends. */
static void find_eh_frame_by_segment(struct image *image)
{
	const GElf_Phdr *segment = image_segment(image, PT_GNU_EH_FRAME);
	struct {
		uint8_t version, pointer_encoding, count_encoding, entry_encoding;
		int32_t table;
	} head;

	if (!segment)
		return;
	Elf_Data *index = image_data_at(image, segment->p_vaddr, segment->p_filesz, ELF_T_BYTE);
	if (!index || index->d_size < sizeof head)
		return;
	memcpy(&head, index->d_buf, sizeof head);
	if (head.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;

	uint64_t table = segment->p_vaddr + offsetof(__typeof__(head), table) + head.table;
	image->eh_frame_index = (struct image_table){segment->p_vaddr, index};
	image->eh_frame =
		(struct image_table){table, image_data_at(image, table, UINT64_MAX, ELF_T_BYTE)};
}

/* "line" for .debug_line and for its compressed form .zdebug_line; NULL for other sections. */
static const char *dwarf_kind(const char *name)
{
	const char *found = strstr(name, "debug_");

	return found ? found + strlen("debug_") : NULL;
}

static uint64_t inflated_size(struct image *image, Elf_Scn *section, const char *name,
			      const GElf_Shdr *header)
{
	GElf_Chdr compression;
	uint64_t size = 0;

	if (!(header->sh_flags & SHF_COMPRESSED) && name[1] != 'z')
		return header->sh_size;
	if (!make_room(image, header->sh_size))
		return UINT64_MAX;
	if (header->sh_flags & SHF_COMPRESSED)
		return gelf_getchdr(section, &compression) ? compression.ch_size : UINT64_MAX;

	Elf_Data *data = elf_getdata(section, NULL);
	if (!data || !data->d_buf || data->d_size < strlen("ZLIB") + sizeof size)
		return UINT64_MAX;
	memcpy(&size, (const char *)data->d_buf + strlen("ZLIB"), sizeof size);
	return __builtin_bswap64(size);
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

/*
 * libdw would read and inflate all the DWARF, and open whatever .gnu_debugaltlink names, so all but
 * the sections of these KINDS are hidden from it.
 */
static void begin_dwarf(struct image *image, const char *const *kinds)
{
	uint64_t room = 2 * IMAGE_TABLE_LIMIT;
	bool has_any = false;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const char *name = section_name(image, section, &header), *kind = dwarf_kind(name);
		uint64_t size;

		if (!strstr(name, "debug") || header.sh_type == SHT_NOBITS)
			continue;
		if (kind && is_among(kind, kinds) &&
		    (size = inflated_size(image, section, name, &header)) <= room &&
		    memory_budget_take(&image->budget, size)) {
			room -= size;
			image->weight += size;
			has_any = true;
		} else if (kind || strstr(name, "debugaltlink")) {
			elf_hide_section(section, &header);
		}
	}
	if (has_any)
		image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

bool image_has_sources(const struct image *image)
{
	GElf_Shdr header;

	return (image_section(image, ".debug_info", &header) ||
		image_section(image, ".zdebug_info", &header)) &&
	       header.sh_type != SHT_NOBITS;
}

/* libdw 0.188 reads past the end of a last string that has no NUL. */
static void terminate_dwarf_strings(struct image *image)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const char *kind = dwarf_kind(section_name(image, section, &header));
		bool has_strings =
			kind && is_among(kind, (const char *const[]){"str", "line_str", NULL});
		Elf_Data *data = has_strings && header.sh_type != SHT_NOBITS
					 ? elf_getdata(section, NULL)
					 : NULL;

		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
}

#define SOURCE_KINDS                                                                               \
	"abbrev", "addr", "info", "line", "line_str", "ranges", "rnglists", "str", "str_offsets"

bool image_is_slow_to_inflate(struct image *image)
{
	uint64_t total = 0;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		const char *name = section_name(image, section, &header);

		if (dwarf_kind(name) && ((header.sh_flags & SHF_COMPRESSED) || name[1] == 'z'))
			total += min_u64(inflated_size(image, section, name, &header),
					 IMAGE_TABLE_LIMIT);
	}
	return total > INFLATION_LIMIT;
}

Dwarf *image_load_dwarf_with_variables(struct image *image)
{
	begin_dwarf(image, (const char *const[]){SOURCE_KINDS, "loc", "loclists", "types", NULL});
	terminate_dwarf_strings(image);
	return image->dwarf;
}

Dwarf *image_load_dwarf(struct image *image)
{
	begin_dwarf(image, (const char *const[]){SOURCE_KINDS, "frame", NULL});
	terminate_dwarf_strings(image);
	return image->dwarf;
}

/* Without the section libdw reads the whole file, and libelf leaks any other sections. */
static bool may_read_whole_file(struct image *image)
{
	return !elf_nextscn(image->elf, NULL) &&
	       (image->copy || make_room(image, image->file_size));
}

void image_load_unwind_tables(struct image *image)
{
	image->eh_frame = table_in_section(image, ".eh_frame");
	bool has_section = image->eh_frame.data;
	if (has_section)
		image->eh_frame_index = table_in_section(image, ".eh_frame_hdr");
	else
		find_eh_frame_by_segment(image);
	if (has_section || (image->eh_frame.data && may_read_whole_file(image)))
		image->eh_frame_cfi = dwarf_getcfi_elf(image->elf);

	/* Go, and C built without unwind tables, have only this one. */
	if (!image->dwarf)
		begin_dwarf(image, (const char *const[]){"frame", NULL});
	image->debug_frame_cfi = dwarf_getcfi(image->dwarf);
}
