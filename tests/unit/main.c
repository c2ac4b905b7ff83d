#include "unit.h"

#include <stdlib.h>
#include <string.h>

static Suite *suite;

/* A file's tests register in a row and form one case: CK_RUN_CASE=base_test.c runs them alone. */
void unit_register(const char *file, const TTest *test)
{
	static const char *case_file;
	static TCase *current_case;

	if (!suite)
		suite = suite_create("utrace");
	if (!case_file || strcmp(case_file, file) != 0) {
		case_file = file;
		current_case = tcase_create(basename(file));
		tcase_set_timeout(current_case, 60);
		suite_add_tcase(suite, current_case);
	}
	tcase_add_test(current_case, test);
}

int main(void)
{
	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);
	int failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
