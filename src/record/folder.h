/* The files of a trace. Each appears whole or not at all, and no descriptor stays open. Functions
 * that return int give 0 or -errno. */
#pragma once

#include "src/common/ctf.h"

const char *gjt_trace_folder(void);
/* Makes the trace's folder if need be, and in it this process's, with its metadata. */
int gjt_folder_create(void);

/* Publishes `path` with that content, unless it is already there. */
int gjt_file_publish(const char *path, const void *data, size_t size);

/* Publishes a packet that holds only `header`, and maps it. */
int gjt_packet_create(const struct gjt_ctf_packet *header, uint32_t number,
		      struct gjt_ctf_packet **packet);
/* Maps an earlier packet again. */
int gjt_packet_open(uint32_t stream, uint32_t number, struct gjt_ctf_packet **packet);
void gjt_packet_unmap(struct gjt_ctf_packet *packet);
void gjt_packet_remove(uint32_t stream, uint32_t number);
