#include "tools/util/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* In an argument that openat does not read, this marks a call that has been checked. It keeps
 * honest code from being misled by its input, and is no defence against hostile machine code. */
#define CHECKED 0x67756573U

#ifdef __x86_64__
#define RESULT(machine) ((machine).gregs[REG_RAX])
#define FOLDER(machine) ((machine).gregs[REG_RDI])
#define PATH(machine) ((machine).gregs[REG_RSI])
#define FLAGS(machine) ((machine).gregs[REG_RDX])
#else
#define RESULT(machine) (*(long long *)&(machine).regs[0])
#define FOLDER(machine) ((machine).regs[0])
#define PATH(machine) ((machine).regs[1])
#define FLAGS(machine) ((machine).regs[2])
#endif

static char *const *readable_paths;

static bool is_readable(const char *path)
{
	for (char *const *allowed = readable_paths; *allowed; allowed++)
		if (g_str_has_prefix(path, *allowed) &&
		    (!path[strlen(*allowed)] || path[strlen(*allowed)] == '/'))
			return true;
	return false;
}

/* Returns a descriptor or -errno. */
static long open_if_allowed(int folder, const char *path, int flags)
{
	char real[PATH_MAX];

	if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != O_RDONLY ||
	    (folder != AT_FDCWD && path[0] != '/'))
		return -EACCES;
	if (!realpath(path, real) || !is_readable(real))
		return -ENOENT;

	const long fd = syscall(SYS_openat, AT_FDCWD, real, flags, 0, CHECKED);

	return fd < 0 ? -errno : fd;
}

static void answer_open(int number, siginfo_t *info, void *data)
{
	ucontext_t *context = data;
	const int saved_errno = errno;

	(void)number;
	(void)info;
	RESULT(context->uc_mcontext) = open_if_allowed((int)FOLDER(context->uc_mcontext),
						       (const char *)PATH(context->uc_mcontext),
						       (int)FLAGS(context->uc_mcontext));
	errno = saved_errno;
}

bool gjt_confine(char *const *readable)
{
#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define UNLESS_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)
#define REFUSE(call) UNLESS_SKIP(SYS_##call, 1), ANSWER(SECCOMP_RET_ERRNO | EPERM)
	struct sock_filter steps[] = {
		LOAD(nr),
#ifdef __x86_64__
		REFUSE(open),
		REFUSE(creat),
		REFUSE(mkdir),
		REFUSE(rmdir),
		REFUSE(unlink),
		REFUSE(rename),
		REFUSE(link),
		REFUSE(symlink),
#endif
		REFUSE(mkdirat),
		REFUSE(unlinkat),
		REFUSE(renameat),
		REFUSE(renameat2),
		REFUSE(linkat),
		REFUSE(symlinkat),
		REFUSE(truncate),
		REFUSE(execve),
		REFUSE(execveat),
		REFUSE(socket),
		UNLESS_SKIP(SYS_openat, 3),
		LOAD(args[4]),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CHECKED, 1, 0),
		ANSWER(SECCOMP_RET_TRAP),
		ANSWER(SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { G_N_ELEMENTS(steps), steps };

	readable_paths = readable;
	return sigaction(SIGSYS,
			 &(struct sigaction){ .sa_sigaction = answer_open, .sa_flags = SA_SIGINFO },
			 NULL) == 0 &&
	       prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}
