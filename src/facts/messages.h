/* From CUDA 12.9 on, the driver can say in words why a call failed. */
#pragma once

/* Once, after the driver is initialized. */
void gjt_listen_to_driver(void);
