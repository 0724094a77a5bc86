/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/control.h"
#include "launcher/process.h"
#include "launcher/status.h"

#define GRACE_NS (2 * NS_PER_S)

int
process_catch_signals(struct watch *watch, struct message *why)
{
	static const int caught[] = {SIGCHLD, SIGHUP,  SIGINT,	SIGQUIT, SIGTERM,
				     SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM};
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_SIZE(caught); i++)
		sigaddset(&mask, caught[i]);
	(void)signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &mask, &watch->first_mask);
	watch->signals = signalfd(-1, &mask, SFD_CLOEXEC);
	if (watch->signals < 0)
		return explain(why, "cannot catch signals: %s", strerror(errno));
	return 0;
}

pid_t
process_start_keeper(struct watch *watch, struct message *why)
{
	int lifeline[2];
	pid_t keeper = -1;

	if (pipe2(lifeline, O_CLOEXEC) == 0)
		keeper = fork();
	if (keeper < 0)
		return explain(why, "cannot start a process: %s; raise `ulimit -u` and `ulimit -n`",
			       strerror(errno));
	if (keeper != 0) {
		close(lifeline[0]);
		return keeper;
	}
	close(lifeline[1]);
	watch->lifeline = lifeline[0];
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return 0;
}

int
process_cannot_run(const char *command, int error)
{
	report("cannot run %s: %s; check its name and PATH", command, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

pid_t
process_start_command(const struct watch *watch, char **command)
{
	int exec_result[2];
	int error = 0;
	pid_t child;

	if (pipe2(exec_result, O_CLOEXEC) != 0)
		return -errno;
	child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		sigprocmask(SIG_SETMASK, &watch->first_mask, NULL);
		execvp(command[0], command);
		error = errno;
		_exit(write(exec_result[1], &error, sizeof(error)) < 0 ? EXIT_CANNOT_RUN : 0);
	}
	if (child < 0)
		error = errno;
	/* Out of reach of a SIGKILL for the whole job, and still free to write to the terminal. */
	(void)signal(SIGTTOU, SIG_IGN);
	setpgid(0, 0);
	close(exec_result[1]);
	if (read(exec_result[0], &error, sizeof(error)) > 0)
		waitpid(child, NULL, 0);
	close(exec_result[0]);
	if (error != 0)
		return -error;
	return child;
}

static void
pass_signal(struct watch *watch, pid_t child)
{
	struct signalfd_siginfo caught;

	if (read(watch->signals, &caught, sizeof(caught)) <= 0 || caught.ssi_signo == SIGCHLD)
		return;
	if (caught.ssi_signo == SIGINT || caught.ssi_signo == SIGTERM)
		watch->interrupted = true;
	/* The terminal's own signals have reached the command already. */
	if (caught.ssi_code != SI_KERNEL || caught.ssi_signo == SIGHUP)
		kill(child, (int)caught.ssi_signo);
}

int
process_wait(struct watch *watch, pid_t child)
{
	struct pollfd sources[] = {
		{.fd = watch->signals, .events = POLLIN},
		{.fd = watch->listener, .events = POLLIN},
		{.fd = watch->lifeline, .events = POLLIN},
	};
	pid_t ended;
	int status;

	/* The keeper inherits the command's orphans, and reaps those too. */
	while ((ended = waitpid(-1, &status, WNOHANG)) != child) {
		if (ended > 0 || poll(sources, ARRAY_SIZE(sources), -1) <= 0)
			continue;
		if (sources[0].revents != 0)
			pass_signal(watch, child);
		if (sources[1].revents != 0)
			control_serve(watch->listener, watch->board_fd);
		if (sources[2].revents != 0) {
			sources[2].fd = -1;
			kill(child, SIGKILL);
		}
	}
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	watch->interrupted = true;
	return 128 + WTERMSIG(status);
}

/* Returns how many there were. */
static unsigned int
signal_children(int number)
{
	FILE *list = fopen("/proc/thread-self/children", "re");
	unsigned int count = 0;
	char *word = NULL;
	size_t size = 0;
	siginfo_t unused;

	if (list == NULL)
		return 0;
	while (getdelim(&word, &size, ' ', list) > 0) {
		pid_t child = (pid_t)strtol(word, NULL, 10);

		/* /proc may count in another PID namespace, so ask whether it is our child. */
		if (waitid(P_PID, child, &unused, WEXITED | WNOHANG | WNOWAIT) == 0)
			count += kill(child, number) == 0;
	}
	free(word);
	(void)fclose(list);
	return count;
}

void
process_end_orphans(void)
{
	uint64_t deadline = time_ns(CLOCK_MONOTONIC) + GRACE_NS;
	int number = SIGTERM;

	while (signal_children(number) != 0) {
		sleep_ns(NS_PER_MS);
		while (waitpid(-1, NULL, WNOHANG) > 0)
			continue;
		number = time_ns(CLOCK_MONOTONIC) > deadline ? SIGKILL : 0;
	}
}
