/* The kernel's types that depend on the architecture. Part of kernel.h. */
#pragma once

struct thread_info {
	uint32_t status;
};

struct thread_struct {
	unsigned long fsbase;
};

struct pt_regs {
	unsigned long bp, bx, r10, r9, r8, cx, dx, si, di, orig_ax, ip, sp;
};
