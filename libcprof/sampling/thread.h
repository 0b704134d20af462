/* The clock and the threads of the sampler. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

#define CPROF_NS_PER_S UINT64_C (1000000000)
#define CPROF_NS_PER_MS UINT64_C (1000000)

/* CLOCK_MONOTONIC. */
uint64_t cprof_now_ns (void);

/* Starts a thread that takes none of the process's signals. Returns 0 or a negative errno. */
int cprof_thread_start (pthread_t *thread, const char *name, void *(*run) (void *), void *data);
/* sem_wait(), but a signal does not end it. */
void cprof_semaphore_wait (sem_t *semaphore);
