/* Writes events as the embedded recorder would have, straight into an archive. */
#pragma once

#include <stdio.h>

#include "tools/read/source.h"

/* What one thread has that is not in the archive yet. */
struct gjt_rewritten_stream;

/* Files go under a folder of that name. The file name's ending chooses the compression. */
struct gjt_rewriter *gjt_rewriter_new(FILE *file, const char *file_name, const char *folder);
void gjt_rewriter_add_file(struct gjt_rewriter *rewriter, const char *name, const void *data,
			   size_t size);
/* Writes the rest and frees all. */
bool gjt_rewriter_finish(struct gjt_rewriter *rewriter, GError **error);

/* Starts a process's folder, and returns its name, which the rewriter owns. */
const char *gjt_rewriter_add_process(struct gjt_rewriter *rewriter, const char *host, int32_t pid);
struct gjt_rewritten_stream *gjt_rewriter_add_stream(struct gjt_rewriter *rewriter,
						     const char *process, int32_t pid, int32_t tid);

void gjt_rewrite(struct gjt_rewritten_stream *stream, const struct gjt_event *event);
/* Events from here on can be taken back, until the hold is ended. */
void gjt_rewrite_hold(struct gjt_rewritten_stream *stream);
void gjt_rewrite_end_hold(struct gjt_rewritten_stream *stream, bool keeps);
