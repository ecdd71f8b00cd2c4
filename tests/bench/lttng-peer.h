#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER peer
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/lttng-peer.h"

#if !defined(LTTNG_PEER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_PEER_H
#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(peer, entry_one, LTTNG_UST_TP_ARGS(void *, first),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_hex(uintptr_t, first, (uintptr_t)first)))
LTTNG_UST_TRACEPOINT_EVENT(peer, entry_two, LTTNG_UST_TP_ARGS(void *, first, void *, second),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_hex(uintptr_t, first, (uintptr_t)first)
			    lttng_ust_field_integer_hex(uintptr_t, second, (uintptr_t)second)))
LTTNG_UST_TRACEPOINT_EVENT(peer, exit, LTTNG_UST_TP_ARGS(int, result),
	LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int32_t, result, result)))
/* clang-format on */
#endif

#include <lttng/tracepoint-event.h>
