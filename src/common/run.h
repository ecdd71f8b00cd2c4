/* What ties the processes of one run together, and where their trace goes. Every string that is
 * returned is the caller's to free, and is NULL if memory ran out. */
#pragma once

#define GJT_FOLDER_PREFIX "gpujittrace-"
#define GJT_IMAGES_FOLDER "images"

/* The absolute path of gpujittrace-PROGRAM-DATE-PID in the current folder. */
char *gjt_default_folder(const char *program);
/* `path` from the current folder or, after "~/", from home. */
char *gjt_absolute_path(const char *path);
/* Makes a folder and its missing parents, private to their owner. Returns 0 or -errno. */
int gjt_make_folder(const char *path);

/* From the variables of MPI, Slurm and torchrun: -1 and "" outside a job. */
int gjt_job_rank(void);
char *gjt_job_name(void);
