/* The kernel's types that depend on the architecture. Part of kernel.h. */
#pragma once

#ifdef MACHINE_aarch64
struct thread_info {
	unsigned long flags;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};

struct pt_regs {
	uint64_t regs[31], sp, pc, orig_x0;
	int32_t syscallno;
};
#else
struct thread_info {
	uint32_t status;
};

struct thread_struct {
	unsigned long fsbase;
};

struct pt_regs {
	unsigned long bp, bx, r10, r9, r8, cx, dx, si, di, orig_ax, ip, sp;
};
#endif
