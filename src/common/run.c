#include "src/common/run.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "src/common/text.h"
#include "src/common/values.h"

#define SECONDS_PER_DAY 86400
#define PROGRAM_NAME_BYTES 48

/* YYYYMMDD. gmtime_r would fix the time zone before the traced program has had its say. */
static long utc_date(long days)
{
	static const int month_days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };

	for (long year = 1970;; year++) {
		const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

		for (long month = 0; month < 12; month++) {
			const int length = month_days[month] + (leap && month == 1);

			if (days < length)
				return year * 10000 + (month + 1) * 100 + days + 1;
			days -= length;
		}
	}
}

char *gjt_default_folder(const char *program)
{
	const long now = time(NULL);
	const long seconds = now % SECONDS_PER_DAY;
	char name[PROGRAM_NAME_BYTES];

	gjt_copy_plain_name(name, sizeof name, basename(program));
	GJT_AUTO_FREE char *folder =
		gjt_format(GJT_FOLDER_PREFIX "%s-%08ld-%02ld%02ld%02ld-%d", name,
			   utc_date(now / SECONDS_PER_DAY), seconds / 3600, seconds / 60 % 60,
			   seconds % 60, getpid());

	return folder ? gjt_absolute_path(folder) : NULL;
}

char *gjt_absolute_path(const char *path)
{
	const char *home = getenv("HOME");

	if (path[0] == '/')
		return strdup(path);
	if (home && strncmp(path, "~/", 2) == 0)
		return gjt_format("%s%s", home, path + 1);
	GJT_AUTO_FREE char *current = getcwd(NULL, 0);

	if (!current)
		return strdup(path);
	return gjt_format("%s/%s", current[1] ? current : "", path);
}

int gjt_make_folder(const char *path)
{
	GJT_AUTO_FREE char *partial = strdup(path);

	if (!partial)
		return -ENOMEM;
	for (char *end = partial; *end;) {
		end = strchrnul(end + 1, '/');
		const char separator = *end;

		*end = '\0';
		if (access(partial, F_OK) != 0 && mkdir(partial, 0700) != 0 && errno != EEXIST)
			return -errno;
		*end = separator;
	}
	return 0;
}

static int64_t number_in(const char *variable)
{
	const char *text = getenv(variable);
	int64_t number;

	return text && gjt_parse_count(gjt_span_of(text), &number) ? number : -1;
}

/* A batch script and an interactive shell are tasks too, but of no job that has ranks. */
static bool in_slurm_step(void)
{
	return getenv("SLURM_JOB_ID") && getenv("SLURM_STEP_ID") &&
	       (number_in("SLURM_STEP_NUM_TASKS") > 1 || number_in("SLURM_NTASKS") > 1);
}

int gjt_job_rank(void)
{
	/* The innermost launcher first: torchrun may run under mpirun, and mpirun under Slurm. */
	static const char *const variables[] = { "RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
						 "PMI_RANK", "SLURM_PROCID" };

	for (size_t i = 0; i < GJT_COUNT_OF(variables); i++) {
		const int64_t rank = number_in(variables[i]);

		if (rank >= 0 && rank <= INT_MAX)
			return (int)rank;
	}
	return -1;
}

char *gjt_job_name(void)
{
	static const char *const mpi_variables[] = { "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
						     "PMI_JOBID", "PMI_KVSNAME" };
	const char *torch_run = getenv("TORCHELASTIC_RUN_ID");
	const char *torch_port = getenv("MASTER_PORT");

	for (size_t i = 0; i < GJT_COUNT_OF(mpi_variables); i++)
		if (getenv(mpi_variables[i]))
			return gjt_format("mpi-%s", getenv(mpi_variables[i]));
	if (in_slurm_step())
		return gjt_format("slurm-%s.%s", getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"));
	if (torch_run)
		return gjt_format("torchrun-%s-%s", torch_run, torch_port ? torch_port : "");
	return strdup("");
}
