#pragma once

#include <check.h>
#include <glib.h>

TCase *value_tests(void);
TCase *override_tests(void);
TCase *image_tests(void);
TCase *ctf_tests(void);
TCase *model_tests(void);
