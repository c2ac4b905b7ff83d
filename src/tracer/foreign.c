#include "tracer/foreign.h"

#include "arch/arch.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "proc/syscall.h"

#include <fcntl.h>
#include <unistd.h>

bool foreign_refuse_process(pid_t pid)
{
	if (!proc_runs_refused_code(pid))
		return false;
	say("Process %d is not traced: %s programs are not supported", pid,
	    arch_host()->refused_name);
	return true;
}

bool foreign_refuse_file(const char *path)
{
	if (!arch_host()->refused_machine)
		return false;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf32_Ehdr header;

	if (read(fd, &header, sizeof header) != sizeof header ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_machine != arch_host()->refused_machine)
		return false;
	say("Cannot trace '%s': %s programs are not supported", path, arch_host()->refused_name);
	return true;
}
