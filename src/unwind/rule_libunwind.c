/*
 * libunwind's rules are opaque, and stepping with them is several times slower than with ours. So
 * it steps once for each address, through a model of a thread in which every register and every
 * stack word holds a value that says where it came from. The caller's registers then spell out
 * the rule.
 */
#include "unwind/rule_libunwind.h"

#include "base/diagnostics.h"

#include <dwarf.h>
#include <libunwind-ptrace.h>

/* Register N holds (N + 1) << MODEL_SHIFT. A stack word holds its address plus MODEL_LOADED. */
#define MODEL_SHIFT 48
#define MODEL_LOADED (UINT64_C(1) << 62)

/* A damaged table can make libunwind go round in circles. */
#define READ_LIMIT 1000000

/* Exported for libunwind-ptrace and for perf, but declared in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int need_unwind_info, void *argument);

/* The start of .eh_frame_hdr, as every linker writes it. */
struct index_head {
	uint8_t version, pointer_encoding, count_encoding, entry_encoding;
	int32_t table;
	uint32_t count;
};

struct index_entry {
	int32_t code, description; /* Both from the start of the index. */
};

struct model {
	const struct image *image;
	uint64_t address;
	uint64_t index_entry; /* The address of the one entry that can cover it. */
	unsigned reads;
	bool stepping;
	unw_word_t state[128];
	bool has_state;
};

static bool find_index_entry(struct model *model, struct index_entry *entry)
{
	const struct image_table *index = &model->image->eh_frame_index;
	struct index_head head;

	if (!index->data || index->data->d_size < sizeof head)
		return false;
	memcpy(&head, index->data->d_buf, sizeof head);
	if (head.version != 1 || head.pointer_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    head.count_encoding != DW_EH_PE_udata4 ||
	    head.entry_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    head.count > (index->data->d_size - sizeof head) / sizeof *entry)
		return false;

	for (size_t low = 0, high = head.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		size_t at = sizeof head + middle * sizeof *entry;
		struct index_entry candidate;

		memcpy(&candidate, (const char *)index->data->d_buf + at, sizeof candidate);
		if (index->address + candidate.code > model->address) {
			high = middle;
			continue;
		}
		low = middle + 1;
		*entry = candidate;
		model->index_entry = index->address + at;
	}
	return model->index_entry;
}

/* libunwind uses the return address's column as an array index, unchecked. */
static bool is_sound(const struct image *image, const struct index_entry *entry)
{
	Dwarf_Off offset =
		image->eh_frame_index.address + entry->description - image->eh_frame.address;
	const unsigned char *ident = image->header.e_ident;
	Elf_Data *table = image->eh_frame.data;
	Dwarf_CFI_Entry own, common;
	Dwarf_Off next;

	return table && offset < table->d_size &&
	       dwarf_next_cfi(ident, table, true, offset, &next, &own) == 0 &&
	       !dwarf_cfi_cie_p(&own) && own.fde.CIE_pointer < table->d_size &&
	       dwarf_next_cfi(ident, table, true, own.fde.CIE_pointer, &next, &common) == 0 &&
	       dwarf_cfi_cie_p(&common) && common.cie.return_address_register == UNW_REG_IP &&
	       !strchr(common.cie.augmentation, 'S');
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *argument)
{
	const struct model *model = argument;
	unw_dyn_info_t table = {
		.start_ip = ip,
		.end_ip = ip + 1,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti.segbase = model->image->eh_frame_index.address,
		.u.rti.table_data = model->index_entry,
		.u.rti.table_len = sizeof(struct index_entry) / sizeof(unw_word_t),
	};

	return search_unwind_table(space, ip, &table, info, need_unwind_info, argument);
}

/* libunwind reads aligned words, which may reach over either end of a table. */
static bool read_table(const struct image_table *table, uint64_t address, unw_word_t *word)
{
	const uint8_t *bytes = table->data->d_buf;
	uint64_t at = address - table->address;
	size_t size = table->data->d_size;
	bool found = false;

	if (at < size && size - at >= sizeof *word) {
		memcpy(word, bytes + at, sizeof *word);
		return true;
	}
	for (size_t i = 0; i < sizeof *word; i++) {
		if (at + i < size) {
			((uint8_t *)word)[i] = bytes[at + i];
			found = true;
		}
	}
	return found;
}

static int access_mem(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *word,
		      int write, void *argument)
{
	struct model *model = argument;

	if (write || ++model->reads > READ_LIMIT)
		return -UNW_EINVAL;
	/* A step reads the table only to run an expression, which the model cannot follow. */
	if (model->stepping) {
		*word = address + MODEL_LOADED;
		return address >> (MODEL_SHIFT - 1) ? 0 : -UNW_EINVAL;
	}
	/* Outside the tables lies the pointer to the personality routine, which is not needed. */
	*word = 0;
	read_table(&model->image->eh_frame, address, word);
	read_table(&model->image->eh_frame_index, address, word);
	return 0;
}

static uint64_t model_register(uint64_t number)
{
	return (number + 1) << MODEL_SHIFT;
}

static int access_reg(UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
		      int write, void *argument)
{
	const struct model *model = argument;

	if (write || number < 0 || number > UNW_REG_IP)
		return -UNW_EBADREG;
	*value = number == UNW_REG_IP ? model->address : model_register(number);
	return 0;
}

static int no_dynamic_info(UNUSED unw_addr_space_t space, UNUSED unw_word_t *list,
			   UNUSED void *argument)
{
	return -UNW_ENOINFO;
}

struct unw_addr_space *libunwind_open(void)
{
	/* The stock ones make a ptrace call for each word, and open files by name. */
	unw_accessors_t accessors = _UPT_accessors;

	accessors.find_proc_info = find_proc_info;
	accessors.get_dyn_info_list_addr = no_dynamic_info;
	accessors.access_mem = access_mem;
	accessors.access_reg = access_reg;
	accessors.get_proc_name = NULL;

	unw_addr_space_t space = unw_create_addr_space(&accessors, 0);
	if (!space)
		die("Out of memory");
	return space;
}

void libunwind_close(struct unw_addr_space *libunwind)
{
	unw_destroy_addr_space(libunwind);
}

static int keep_state(void *argument, void *state, size_t size, unw_word_t start, unw_word_t end)
{
	struct model *model = argument;

	if (model->address < start || model->address >= end || size > sizeof model->state)
		return 0;
	memcpy(model->state, state, size);
	model->has_state = true;
	return -UNW_ESTOPUNWIND;
}

static bool as_offset(uint64_t difference, int32_t *offset)
{
	*offset = (int32_t)difference;
	return *offset == (int64_t)difference;
}

/* libunwind takes the CFA for the caller's stack pointer even in longjmp and setcontext. */
static bool restores_sp(unw_cursor_t *caller)
{
	unw_save_loc_t place;

	return unw_get_save_loc(caller, UNW_REG_SP, &place) < 0 || place.type == UNW_SLT_MEMORY ||
	       (place.type == UNW_SLT_REG && place.u.regnum != UNW_REG_SP);
}

static struct rule *rule_of_caller(unw_cursor_t *caller)
{
	struct recovery recoveries[UNW_REG_IP + 1];
	struct rule rule = {0};

	unw_word_t cfa;

	if (unw_get_reg(caller, UNW_REG_SP, &cfa) < 0 || restores_sp(caller))
		return NULL;
	uint64_t base = ((cfa + model_register(0) / 2) >> MODEL_SHIFT) - 1;
	if (base >= UNW_REG_IP || !as_offset(cfa - model_register(base), &rule.cfa_offset))
		return NULL;
	rule.cfa_register = (uint8_t)base;

	for (int number = UNW_REG_IP; number >= 0; number--) {
		struct recovery *recovery = &recoveries[rule.count];
		unw_word_t value;

		if (number == UNW_REG_SP || unw_get_reg(caller, number, &value) < 0 ||
		    value == model_register(number))
			continue;
		*recovery = (struct recovery){.target = (uint8_t)number, .kind = SAVED_AT_OFFSET};
		if (!as_offset(value - MODEL_LOADED - cfa, &recovery->offset))
			return NULL;
		rule.count++;
	}
	return rule_new(&rule, recoveries);
}

struct rule *rule_from_libunwind(struct unw_addr_space *libunwind, const struct image *image,
				 uint64_t address)
{
	struct model model = {.image = image, .address = address};
	struct index_entry entry = {0};
	unw_cursor_t cursor;

	/* The model cannot tell a signature from its own upper bits. */
	if (abi_of_elf_machine(image->header.e_machine) != arch_host()->native ||
	    arch_abi(arch_host()->native)->link || !find_index_entry(&model, &entry) ||
	    !is_sound(image, &entry) || unw_init_remote(&cursor, libunwind, &model) < 0)
		return NULL;
	unw_reg_states_iterate(&cursor, keep_state, &model);
	model.stepping = true;
	if (!model.has_state || unw_apply_reg_state(&cursor, model.state) <= 0)
		return NULL;
	return rule_of_caller(&cursor);
}
