/* Forced into every file of the shim. glibc 2.34 gave these functions new versions when it moved
 * them into libc, and 2.38 renamed strtoll. Naming the first versions lets a shim that was built
 * on a new system load on glibc 2.28. */
#pragma once

#if defined(__x86_64__)
#define GJT_GLIBC_BASE "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define GJT_GLIBC_BASE "GLIBC_2.17"
#else
#error "CUDA on Linux means x86-64 or AArch64"
#endif

#define GJT_OLDEST_VERSION(name) __asm__(".symver " #name ", " #name "@" GJT_GLIBC_BASE)

GJT_OLDEST_VERSION(dladdr);
GJT_OLDEST_VERSION(dlclose);
GJT_OLDEST_VERSION(dlerror);
GJT_OLDEST_VERSION(dlopen);
#ifdef __x86_64__
__asm__(".symver dlmopen, dlmopen@GLIBC_2.3.4");
#else
GJT_OLDEST_VERSION(dlmopen);
#endif
GJT_OLDEST_VERSION(dlvsym);
GJT_OLDEST_VERSION(pthread_key_create);
GJT_OLDEST_VERSION(pthread_once);
GJT_OLDEST_VERSION(pthread_setspecific);
__asm__(".symver __isoc23_strtoll, strtoll@" GJT_GLIBC_BASE);
