/* cuGetProcAddress hands out the addresses of exported symbols. Which symbol depends on a version
 * and on flags, so the driver is asked first, and its answer is swapped by address. */
#include <dlfcn.h>

#include "src/common/text.h"
#include "src/guest/loader.h"
#include "src/interpose/driver.h"
#include "src/record/recorder.h"
#include "tracepoints/via.h"

/* A variant's name starts with the call's, so they follow it in the sorted table. */
static const struct gjt_symbol *variant_at(const struct gjt_binding *binding,
					   const struct gjt_symbol *first, const void *address)
{
	for (const struct gjt_symbol *symbol = first;
	     symbol < gjt_symbols + gjt_symbol_count && gjt_starts_with(symbol->name, first->name);
	     symbol++)
		if (gjt_driver_symbol(binding, symbol->name) == address)
			return symbol;
	return NULL;
}

static void report_unknown_variant(const struct gjt_binding *binding, const char *name,
				   const void *address)
{
	struct gjt_object driver;
	struct gjt_object holder;
	Dl_info info;

	/* Anything else is a second interposer's function, which calls the driver through us. */
	if (!gjt_object_at(gjt_driver_symbol(binding, gjt_landmark(GJT_LIBRARY_DRIVER)), &driver) ||
	    !gjt_object_at(address, &holder) || holder.base != driver.base)
		return;
	gjt_notice("untraced",
		   "%s is newer than this version of gpujittrace; calls to it are not traced",
		   dladdr(address, &info) && info.dli_sname ? info.dli_sname : name);
}

static int swap(const struct gjt_call *call, const char *name, void **address, int result)
{
	GJT_AS_GUEST;

	if (result != 0 || !name || !address || !*address)
		return result;
	const struct gjt_symbol *first = gjt_symbol_named(name);
	const struct gjt_symbol *symbol = first ? variant_at(call->binding, first, *address) : NULL;

	if (symbol)
		*address = gjt_wrap(symbol, *address);
	else if (first)
		report_unknown_variant(call->binding, name, *address);
	return result;
}

int gjt_get_proc_address(struct gjt_call *call, const char *name, void **address, int version,
			 unsigned long long flags)
{
	return swap(call, name, address, GJT_REAL(call, name, address, version, flags));
}

int gjt_get_proc_address_v2(struct gjt_call *call, const char *name, void **address, int version,
			    unsigned long long flags, void *status)
{
	return swap(call, name, address, GJT_REAL(call, name, address, version, flags, status));
}
