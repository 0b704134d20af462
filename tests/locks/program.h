/* The program that the tests record. Its first argument names a scenario. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#define NOINLINE __attribute__ ((noinline))

void sleep_ms (long ms);
pthread_t start_thread (void *(*function) (void *), void *data);
/* Returns once another thread of this process is asleep on a futex in the @size bytes at @object.
 */
void await_sleeper (const void *object, size_t size);

/* meanings.c: prints the result of many odd calls. */
void run_meanings (void);
/* contention.c */
void run_contention (void);
void run_crowd (void);
/* pipeline.c: @words are the way to hand work on, and each stage's milliseconds for a job. */
void run_pipeline (char **words);
