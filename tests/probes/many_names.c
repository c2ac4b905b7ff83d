/* Usage: many_names COUNT. Looks for that many files, none of which exists. */
#include "probe.h"

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	for (long count = strtol(argv[1], NULL, 10); count > 0; count--) {
		char name[32];

		snprintf(name, sizeof name, "file-%ld", count);
		REQUIRE(access(name, F_OK) < 0);
	}
	return 0;
}
