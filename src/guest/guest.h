/* Manners in someone else's process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GJT_EXPORT __attribute__((visibility("default")))
/* For what a sanitizer's runtime calls, such as dlsym, before it is ready for instrumented code. */
#define GJT_BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread")))
/* The default model may allocate on a thread's first access, inside whatever call made it. */
#define GJT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

struct gjt_guest {
	int saved_errno;
	int cancel_state;
};

struct gjt_guest gjt_guest_enter(void);
void gjt_guest_leave(const struct gjt_guest *guest);

/* For the rest of the scope the thread cannot be cancelled, and afterwards errno is as before. */
#define GJT_AS_GUEST \
	__attribute__((cleanup(gjt_guest_leave))) const struct gjt_guest guest = gjt_guest_enter()

struct gjt_file_status {
	uint64_t device, inode, size;
	bool is_regular;
};

bool gjt_file_status(int fd, struct gjt_file_status *status);
/* Whether a file may be this large. Going past RLIMIT_FSIZE would kill the program. */
bool gjt_size_is_allowed(uint64_t bytes);

/* Notes what stderr is before the program runs. */
void gjt_remember_stderr(void);
/* One line on stderr, unless the program has since put something else in its place. */
void gjt_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
