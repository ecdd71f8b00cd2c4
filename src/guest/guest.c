#include "src/guest/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LINE_BYTES 1200

static struct gjt_file_status first_stderr;
static bool had_stderr;

struct gjt_guest gjt_guest_enter(void)
{
	struct gjt_guest guest = { .saved_errno = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guest.cancel_state);
	return guest;
}

void gjt_guest_leave(const struct gjt_guest *guest)
{
	pthread_setcancelstate(guest->cancel_state, NULL);
	errno = guest->saved_errno;
}

bool gjt_file_status(int fd, struct gjt_file_status *status)
{
	struct stat raw;

	/* fstat is a symbol only from glibc 2.33 on. */
	if (syscall(SYS_fstat, fd, &raw) != 0)
		return false;
	*status = (struct gjt_file_status){ raw.st_dev, raw.st_ino, (uint64_t)raw.st_size,
					    S_ISREG(raw.st_mode) };
	return true;
}

bool gjt_size_is_allowed(uint64_t bytes)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur;
}

void gjt_remember_stderr(void)
{
	had_stderr = gjt_file_status(STDERR_FILENO, &first_stderr);
}

/* A daemon may have a data file as descriptor 2 by now, and a pipe that nobody reads would block
 * the program or kill it. */
static bool stderr_takes(size_t bytes)
{
	struct pollfd request = { .fd = STDERR_FILENO, .events = POLLOUT };
	struct gjt_file_status now;

	return had_stderr && gjt_file_status(STDERR_FILENO, &now) &&
	       now.device == first_stderr.device && now.inode == first_stderr.inode &&
	       (!now.is_regular || gjt_size_is_allowed(now.size + bytes)) &&
	       poll(&request, 1, 0) == 1 && request.revents == POLLOUT;
}

void gjt_say(const char *format, ...)
{
	GJT_AS_GUEST;
	char line[LINE_BYTES] = "gpujittrace: ";
	size_t length = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + length, sizeof line - length, format, arguments);
	va_end(arguments);
	for (; line[length]; length++)
		if ((unsigned char)line[length] < ' ')
			line[length] = '?';
	line[length++] = '\n';
	if (stderr_takes(length) && write(STDERR_FILENO, line, length) < 0)
		had_stderr = false;
}
