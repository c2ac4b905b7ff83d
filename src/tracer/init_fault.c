#include "tracer/init_fault.h"

#include "arch/registers.h"
#include "proc/threads.h"

#include <signal.h>

static bool is_fault(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
	       signal == SIGTRAP || signal == SIGSYS;
}

bool init_fault_prepare(const struct stop *stop)
{
	int signal = stop->signal.number;
	siginfo_t info;

	memcpy(&info, stop->signal.info, sizeof info);
	if (!is_fault(signal) || info.si_code <= SI_USER || proc_own_id(stop->tid, "NStgid") != 1 ||
	    proc_signal_disposition(stop->tid, signal) != SIGNAL_DEFAULT)
		return false;

	/* These two come after their instruction. */
	if (signal == SIGSYS)
		arch_change_instruction_pointer(
			stop->tid,
			stop->instruction_pointer - arch_abi(stop->abi)->call_instruction.length);
	else if (signal == SIGTRAP && info.si_code == SI_KERNEL)
		arch_change_instruction_pointer(stop->tid, stop->instruction_pointer -
								   arch_host()->trap_ip_offset);
	return true;
}
