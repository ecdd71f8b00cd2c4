/* The files of a trace. Each appears whole or not at all, and no descriptor stays open. Functions
 * that return int give 0 or -errno. */
#pragma once

#include "src/common/ctf.h"

const char *gjt_trace_folder(void);
/* Makes the trace's folder if need be, and in it this process's, with its metadata. */
int gjt_folder_create(void);

/* Publishes `path` with that content, unless it is already there. */
int gjt_file_publish(const char *path, const void *data, size_t size);

/* An emptied packet under a hidden name. Using it again spares the kernel the work of new pages. */
struct gjt_spare_packet {
	struct gjt_ctf_packet *mapped; /* NULL if there is none */
	char *path;
};

/* Publishes a packet that holds only `header`, and maps it. `spare` may be NULL; it is used up. */
int gjt_packet_create(const struct gjt_ctf_packet *header, uint32_t number,
		      struct gjt_spare_packet *spare, struct gjt_ctf_packet **packet);
/* Maps an earlier packet again. */
int gjt_packet_open(uint32_t stream, uint32_t number, struct gjt_ctf_packet **packet);
void gjt_packet_unmap(struct gjt_ctf_packet *packet);
/* Takes a mapped packet out of the trace: into `spare`, or for good if that is NULL. */
void gjt_packet_retire(struct gjt_ctf_packet *packet, uint32_t number,
		       struct gjt_spare_packet *spare);
