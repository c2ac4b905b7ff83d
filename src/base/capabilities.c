#include "base/capabilities.h"

#include <sys/syscall.h>
#include <unistd.h>

static bool exchange(long call, struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3])
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};

	return syscall(call, &header, sets) == 0;
}

bool capability_is_effective(unsigned capability)
{
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	return exchange(SYS_capget, sets) &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

bool capabilities_drop(void)
{
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

	return exchange(SYS_capset, none);
}
