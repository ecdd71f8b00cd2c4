/* Runs a program as if this process were not there. */
#pragma once

#define GJT_EXIT_OWN_FAILURE 125

/* Waits for the program and passes signals on to it. Returns its wait status, or -1 after telling
 * the user why it could not start, with `*failure` set to 125, 126 or 127 as env has them. */
int gjt_run_child(char **arguments, char **environment, int *failure);
/* Ends as a program with that wait status did: returns its exit code, or dies of its signal. */
int gjt_exit_like(int status);
