#include "tracepoints/vocabulary.h"

const struct gjt_constant gjt_family_names[] = {
	{ GJT_FAMILY_LINK, "link" },
	{ GJT_FAMILY_MODULE, "module" },
	{ GJT_FAMILY_COMPILE, "compile" },
	{ GJT_FAMILY_STREAM, "stream" },
	{ GJT_FAMILY_EVENT, "event" },
	{ GJT_FAMILY_LAUNCH, "launch" },
	{ GJT_FAMILY_CONTEXT, "context" },
	{ GJT_FAMILY_MEMORY, "memory" },
	{ 0, NULL },
};

const char *gjt_constant_name(const struct gjt_constant *constants, int64_t value)
{
	while (constants->name && constants->value != value)
		constants++;
	return constants->name;
}

int gjt_field_shown_as(enum gjt_event_id event, enum gjt_show show)
{
	const struct gjt_event_type *type = &gjt_event_types[event];

	for (uint32_t i = 0; i < type->field_count; i++)
		if (type->fields[i].show == show)
			return (int)i;
	return -1;
}

int gjt_field_named(enum gjt_event_id event, const char *name)
{
	const struct gjt_event_type *type = &gjt_event_types[event];

	for (uint32_t i = 0; i < type->field_count; i++)
		if (strcmp(type->fields[i].name, name) == 0)
			return (int)i;
	return -1;
}
