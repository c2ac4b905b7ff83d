/* Makes the x86-64 call whose number it is given. Only for calls that are harmless or injected. */
#include "probe.h"

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	raw(strtol(argv[1], NULL, 0), 0, 2, 3, 4, 5, 6);
	return 0;
}
