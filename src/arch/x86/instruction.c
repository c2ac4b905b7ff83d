#include "arch/x86/instruction.h"

#define LONGEST_INSTRUCTION 15
#define REX_W 8
#define REX_R 4
#define REX_B 1
#define TWO_BYTES 0x0f00

/*
 * What follows each opcode. m: a ModRM operand. b, z, v: an immediate of 1 byte, of up to 4, or of
 * up to 8. B, Z: ModRM, then b or z. A dot: nothing. !: it is not known to go on.
 */
/* clang-format off */
static const char one_byte_forms[] =
	"mmmmbz!!mmmmbz!!" "mmmmbz!!mmmmbz!!" "mmmmbz!!mmmmbz!!" "mmmmbz!!mmmmbz!!"
	"!!!!!!!!!!!!!!!!" "................" "!!!m!!!!zZbB!!!!" "bbbbbbbbbbbbbbbb"
	"BZ!Bmmmmmmmmmmm!" "..........!....." "!!!!....bz......" "bbbbbbbbvvvvvvvv"
	"BB!.!!BZ!.!!!b!!" "mmmm!!!.mmmmmmmm" "bbbb!!!!zz!b!!!!" "!!!!!.mm......mm";
static const char two_byte_forms[] =
	"mmmm!.!!!!!!!m!!" "mmmmmmmmmmmmmmmm" "!!!!!!!!mmmmmmmm" "!.!.!!!!m!B!!!!!"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.!!!!mmmm"
	"zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "!!.mBm!!!!!mBmmm" "mmmmmmmmm!Bmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmm!";
/* clang-format on */

struct decoding {
	const uint8_t *next;
	unsigned opcode, rex;
	bool is_16_bit;
	unsigned mode, reg, base; /* Of ModRM, with their extensions. */
	bool has_index;
	int64_t displacement, immediate;
};

static int64_t take(struct decoding *d, unsigned size)
{
	uint64_t value = 0;

	memcpy(&value, d->next, size);
	d->next += size;
	return size ? (int64_t)(value << (64 - 8 * size)) >> (64 - 8 * size) : 0;
}

/* Returns the form. VEX and EVEX prefixes name one of the tables of two and three bytes. */
static char take_opcode(struct decoding *d)
{
	for (int i = 0;
	     i < 8 && *d->next && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", *d->next);
	     i++)
		d->is_16_bit |= *d->next++ == 0x66;
	if (*d->next >> 4 == 4)
		d->rex = *d->next++;

	unsigned first = *d->next++, table = 1;

	if (first == 0xc5 || first == 0xc4 || first == 0x62) {
		table = first == 0xc5 ? 1 : *d->next & 3;
		d->next += first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
	} else if (first != 0x0f) {
		d->opcode = first;
		return one_byte_forms[first];
	} else if (*d->next == 0x38 || *d->next == 0x3a) {
		table = *d->next++ == 0x38 ? 2 : 3;
	}

	unsigned last = *d->next++;

	d->opcode = TWO_BYTES | (table == 1 ? last : 0);
	return (char)(table == 1 ? two_byte_forms[last] : table == 2 ? 'm' : 'B');
}

static void take_modrm(struct decoding *d)
{
	unsigned byte = *d->next++, base = byte & 7;

	d->mode = byte >> 6;
	d->reg = (byte >> 3 & 7) | (d->rex & REX_R ? 8 : 0);
	if (d->mode != 3 && base == X86_RSP) {
		d->has_index = (*d->next >> 3 & 7) != X86_RSP;
		base = *d->next++ & 7;
	}
	d->base = base | (d->rex & REX_B ? 8 : 0);
	d->displacement = take(d, d->mode == 1                                    ? 1
				  : d->mode == 2 || (!d->mode && base == X86_RBP) ? 4
										  : 0);
}

static struct x86_instruction with(enum x86_effect effect, int64_t operand)
{
	return (struct x86_instruction){effect, operand, 0};
}

static bool is_among(const struct decoding *d, const char *opcodes)
{
	return d->opcode && d->opcode < TWO_BYTES && strchr(opcodes, (int)d->opcode);
}

/* Of an instruction with a ModRM operand and 64-bit registers. */
static struct x86_instruction effect_on_pointers(const struct decoding *d)
{
	const unsigned add = 0, subtract = 5, compare = 7;
	bool is_move = d->mode == 3 && is_among(d, "\x89\x8b");
	unsigned from = d->opcode == 0x89 ? d->reg : d->base,
		 to = d->opcode == 0x89 ? d->base : d->reg;

	if (is_move && from == X86_RSP && to == X86_RBP)
		return with(X86_FP_FROM_SP, 0);
	if (is_move && from == X86_RBP && to == X86_RSP)
		return with(X86_SP_FROM_FP, 0);
	if (d->opcode == 0x8d && d->reg == X86_RSP && d->mode && !d->has_index &&
	    (d->base | 1) == X86_RBP)
		return with(d->base == X86_RBP ? X86_SP_FROM_FP : X86_ADD_TO_SP, d->displacement);
	if (d->mode == 3 && d->base == X86_RSP && is_among(d, "\x81\x83")) {
		if (d->reg == add || d->reg == subtract)
			return with(X86_ADD_TO_SP, d->reg == add ? d->immediate : -d->immediate);
		return with(d->reg == compare ? X86_OTHER : X86_SCRAMBLE_SP, 0);
	}
	if ((d->mode == 3 && d->base == X86_RSP &&
	     is_among(d, "\x01\x09\x21\x29\x31\x87\x89\xc7\xf7")) ||
	    (d->reg == X86_RSP && is_among(d, "\x03\x0b\x23\x2b\x33\x63\x87\x8b\x8d")))
		return with(X86_SCRAMBLE_SP, 0);
	return with(X86_OTHER, 0);
}

static struct x86_instruction effect_of(const struct decoding *d)
{
	const unsigned call = 2, jump = 4, push = 6;
	unsigned opcode = d->opcode;

	if (opcode >> 4 == 5)
		return with(opcode & 8 ? X86_POP : X86_PUSH,
			    (opcode & 7) | (d->rex & REX_B ? 8 : 0));
	if (opcode >> 4 == 7 || opcode >> 2 == 0xe0 >> 2 || opcode >> 4 == (TWO_BYTES | 0x80) >> 4)
		return with(X86_BRANCH, d->immediate);
	if (is_among(d, "\xe9\xeb"))
		return with(X86_JUMP, d->immediate);
	if (is_among(d, "\x68\x6a\x9c") || (opcode == 0xff && d->reg == push))
		return with(X86_PUSH, -1);
	if (opcode == 0xe8 || (opcode == 0xff && d->reg == call))
		return with(X86_CALL, 0);
	if (opcode == 0xff && d->reg == jump)
		return with(!d->mode && d->base == X86_RBP && !d->has_index ? X86_RETURN
									    : X86_DEAD_END,
			    0);
	if (is_among(d, "\x9d\xc3\xc9"))
		return with(opcode == 0x9d ? X86_POP : opcode == 0xc3 ? X86_RETURN : X86_LEAVE, -1);
	return d->rex & REX_W ? effect_on_pointers(d) : with(X86_OTHER, 0);
}

struct x86_instruction x86_instruction_at(struct source *memory, remote_ptr address)
{
	uint8_t code[2 * LONGEST_INSTRUCTION + 2] = {0};
	size_t size = memory->read(memory, address, code, LONGEST_INSTRUCTION);
	struct decoding d = {.next = code};
	char form = take_opcode(&d);
	unsigned wide = d.is_16_bit && !(d.rex & REX_W) ? 2 : 4;

	if (strchr("mBZ", form))
		take_modrm(&d);
	/* Of these two groups, only "test" has an immediate. */
	if (is_among(&d, "\xf6\xf7") && d.reg % 8 < 2)
		form = d.opcode == 0xf6 ? 'B' : 'Z';
	if (form == 'v')
		d.immediate = take(&d, d.rex & REX_W ? 8 : wide);
	else
		d.immediate = take(&d, strchr("bB", form) ? 1 : strchr("zZ", form) ? wide : 0);

	struct x86_instruction found = effect_of(&d);

	found.length = (unsigned)(d.next - code);
	if (form == '!' || found.length > size)
		found.effect = X86_DEAD_END;
	return found;
}
