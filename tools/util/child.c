#include "tools/util/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/util/terminal.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static sigset_t forwarded_signals(void)
{
	static const int signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,  SIGUSR1, SIGUSR2,
				       SIGALRM, SIGTERM, SIGXCPU, SIGWINCH, SIGCHLD };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaddset(&set, signals[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(&set, number);
	return set;
}

static int wait_for(pid_t child, const sigset_t *signals)
{
	siginfo_t info;
	int status;

	while (waitpid(child, &status, WNOHANG) != child) {
		if (sigwaitinfo(signals, &info) < 0 || info.si_signo == SIGCHLD)
			continue;
		/* The terminal signals the whole group, so the program has those already. Only a
		 * hangup goes to the session's leader alone. */
		if (info.si_code == SI_KERNEL ? info.si_signo == SIGHUP && getsid(0) == getpid()
					      : info.si_pid != child)
			kill(child, info.si_signo);
	}
	return status;
}

int gjt_run_child(char **arguments, char **environment, int *failure)
{
	const sigset_t signals = forwarded_signals();
	sigset_t old_mask;
	int report[2];
	int error = 0;

	*failure = GJT_EXIT_OWN_FAILURE;
	/* If SIGCHLD is ignored there is no status to wait for. The program gets it back as it was.
	 */
	void (*const old_child_handler)(int) = signal(SIGCHLD, SIG_DFL);

	sigprocmask(SIG_BLOCK, &signals, &old_mask);
	const pid_t child = pipe2(report, O_CLOEXEC) == 0 ? fork() : -1;

	if (child < 0) {
		gjt_tell("cannot start a process: %s", g_strerror(errno));
		return -1;
	}
	if (child == 0) {
		signal(SIGCHLD, old_child_handler);
		sigprocmask(SIG_SETMASK, &old_mask, NULL);
		execvpe(arguments[0], arguments, environment);
		error = errno;
		_exit(write(report[1], &error, sizeof error) < 0 ? GJT_EXIT_OWN_FAILURE
								 : EXIT_CANNOT_RUN);
	}
	close(report[1]);
	const bool has_started = read(report[0], &error, sizeof error) != sizeof error;

	close(report[0]);
	const int status = wait_for(child, &signals);

	/* What came as the program ended was meant for it, and must not cost the user the summary.
	 */
	while (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	if (has_started)
		return status;
	gjt_tell("cannot run %s: %s", arguments[0], g_strerror(error));
	*failure = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	return -1;
}

int gjt_exit_like(int status)
{
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	/* The program's core dump is the one that matters. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	signal(WTERMSIG(status), SIG_DFL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}
