/*
 * program.c
 *		A shell command's output as a stream.
 *
 * The command gets a process group of its own, so that a scan that ends early can stop all of it.
 * pclose() could only wait for it, for however long it runs.
 */
#include "postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "miscadmin.h"
#include "storage/fd.h"

#include "source/stream.h"

#define GRACE_MILLISECONDS 200

typedef struct ProgramStream
{
	Stream stream;
	int fd;
	pid_t pid; /* 0 once it has been reaped */
} ProgramStream;

static void
stop_program(void *argument)
{
	ProgramStream *program = argument;
	siginfo_t exited = {0};

	if (program->fd >= 0)
	{
		close(program->fd);
		ReleaseExternalFD();
	}
	if (program->pid == 0)
		return;
	kill(-program->pid, SIGTERM);
	for (int waited = 0; waited < GRACE_MILLISECONDS && exited.si_pid == 0; waited++)
	{
		pg_usleep(1000);
		waitid(P_PID, program->pid, &exited, WEXITED | WNOHANG | WNOWAIT);
	}
	kill(-program->pid, SIGKILL);
	while (waitpid(program->pid, NULL, 0) < 0 && errno == EINTR)
		;
}

static void
await_success(ProgramStream *program)
{
	int status = -1;

	for (long pause = 50; waitpid(program->pid, &status, WNOHANG) == 0;
		 pause = Min(2 * pause, 50000))
	{
		CHECK_FOR_INTERRUPTS();
		pg_usleep(pause);
	}
	program->pid = 0;
	if (status != 0)
		ereport(ERROR, errcode(ERRCODE_EXTERNAL_ROUTINE_EXCEPTION),
				errmsg("program \"%s\" failed", program->stream.name),
				errdetail_internal("%s", wait_result_to_str(status)),
				errhint("What it wrote to its standard error is in the server log."));
}

static int
read_program(Stream *stream, char *buffer, int size)
{
	ProgramStream *program = (ProgramStream *) stream;
	int length = stream_read_pipe(stream, program->fd, buffer, size);

	if (length == 0)
		await_success(program);
	return length;
}

/* Returns an error number, or 0. */
static int
spawn(ProgramStream *program, int output)
{
	char *arguments[] = {"sh", "-c", unconstify(char *, program->stream.name), NULL};
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
											  POSIX_SPAWN_SETSIGMASK);
	error = posix_spawn(&program->pid, "/bin/sh", &actions, &attributes, arguments, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

Stream *
program_open(const char *command)
{
	ProgramStream *program =
		stream_make(sizeof(ProgramStream), command, read_program, stop_program);
	int ends[2];
	int error;

	program->fd = -1;
	if (!AcquireExternalFD())
		error = errno;
	else if (pipe2(ends, O_CLOEXEC) != 0)
	{
		error = errno;
		ReleaseExternalFD();
	}
	else
	{
		program->fd = ends[0];
		error = spawn(program, ends[1]);
		close(ends[1]);
	}
	if (error != 0)
	{
		program->pid = 0;
		errno = error;
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not execute command \"%s\": %m", command));
	}
	return &program->stream;
}
