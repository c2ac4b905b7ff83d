/* The fields of io_uring's submission queue entry. The BPF programs include this too. */
#pragma once

#define SQE_SIZE 64
#define UNKNOWN_OPERATION 100 /* Its row stands for any opcode without one. */

/* A field is its offset, which is a multiple of 4, plus 1, 2 or 3 for 16, 32 or 64 bits. */
/* clang-format off */
#define SQE_FIELDS(X) \
	X(ZERO, zero, 0) \
	X(FD, fd, 4 + 2) \
	X(OFF, off, 8 + 3) \
	X(ADDR, addr, 16 + 3) \
	X(LEN, len, 24 + 2) \
	X(OP_FLAGS, op_flags, 28 + 2) \
	X(USER_DATA, user_data, 32 + 3) \
	X(ADDR_LEN, addr_len, 44 + 1) \
	X(FILE_INDEX, file_index, 44 + 2) \
	X(ADDR3, addr3, 48 + 3)
/* clang-format on */

#define AS_SQE_FIELD(name, spelling, value) SQE_##name = (value),
enum sqe_field {
	SQE_FIELDS(AS_SQE_FIELD)
};

/* Added to the index of a file that is registered with a ring, which is no descriptor. */
#define FIXED_FILE 0x40000000

static inline uint64_t sqe_get(const uint64_t sqe[SQE_SIZE / 8], uint8_t field)
{
	uint64_t word = sqe[field / 8 % (SQE_SIZE / 8)] >> (field & 4) * 8;

	return (field & 3) == 3 ? word : word & ((1ULL << (field & 3) * 16) - 1);
}
