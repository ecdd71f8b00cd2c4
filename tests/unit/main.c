#include <stdlib.h>

#include "tests/unit/suites.h"

int main(void)
{
	TCase *const cases[] = { value_tests(), override_tests(), image_tests(), ctf_tests(),
				 model_tests() };
	Suite *suite = suite_create("gpujittrace");

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		tcase_set_timeout(cases[i], 60);
		suite_add_tcase(suite, cases[i]);
	}

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);

	const int failures = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
