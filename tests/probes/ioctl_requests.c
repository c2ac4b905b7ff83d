/* Makes each request that the command line gives, once and without a descriptor. */
#include "probe.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		raw(SYS_ioctl, -1, strtoul(argv[i], NULL, 0), 0);
	return 0;
}
