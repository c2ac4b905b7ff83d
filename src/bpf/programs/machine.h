/* What the programs need to know of the architecture that they run on. */
#pragma once

#include "bpf/programs/kernel.h"
#include "bpf/records.h"

#ifdef MACHINE_aarch64
#include "bpf/programs/machine_aarch64.h"
#else
#include "bpf/programs/machine_x86.h"
#endif

static __always_inline const struct pt_regs *registers_of(struct task_struct *task)
{
	return (const struct pt_regs *)bpf_task_pt_regs(task);
}
