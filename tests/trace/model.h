/* A random trace kept as plain lists, for brute force to check the fast code against. */
#pragma once

#include "store/store.h"

#define MODEL_N_THREADS 3
#define MODEL_N_SITES 5

typedef struct
{
  int64_t start_ns;
  int64_t end_ns;
  uint32_t site;
  uint32_t thread;
  uint32_t depth;
  int parent; /* an index, or -1 */
  gboolean is_finished;
  uint32_t rgb;
} ModelSection;

typedef struct
{
  CprofCatalog *catalog;
  CprofStore *store;
  CprofTrace *trace;
  GRand *rand;
  GArray *sections; /* thread by thread, in the order begun */
  GArray *waits;
  int64_t end_ns;
} Model;

/* One process, MODEL_N_THREADS threads and MODEL_N_SITES section sites named s0, s1…, no events. */
Model *cprof_model_new (guint32 seed);
/* Adds about @n_sections to each thread, with ties, recursion, waits and unfinished sections. */
Model *cprof_model_new_random (guint32 seed, int n_sections);
void cprof_model_free (Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Model, cprof_model_free)

/* Replaces the model's trace with a new snapshot. */
CprofTrace *cprof_model_snapshot (Model *model);
/* Pushes edges written as "a+0 b+2 -5 ?9": a begin, an end, an unfinished end. */
void cprof_model_push_edges (Model *model, uint32_t thread, const char *script);
/* Pushes a cpu-clock sample whose stack is written as "main:3;work:10", a line after each name. */
void cprof_model_push_sample (Model *model, int64_t time_ns, double weight, const char *stack);
/* The number of the first site called @name. */
uint32_t cprof_model_site (Model *model, const char *name);

void cprof_test_add_catalog (void);
void cprof_test_add_order (void);
void cprof_test_add_query (void);
void cprof_test_add_summary (void);
void cprof_test_add_digest (void);
void cprof_test_add_call_tree (void);
void cprof_test_add_inspect (void);
void cprof_test_add_places (void);
void cprof_test_add_heap (void);
void cprof_test_add_transforms (void);
void cprof_test_add_tables (void);
void cprof_test_add_text (void);
