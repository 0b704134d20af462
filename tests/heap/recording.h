/* Records a program's heap, and reads the events back into a plain list of blocks. */
#pragma once

#include "events/sink.h"
#include "support/support.h"

typedef struct
{
  CprofEvent alloc;
  const char *place; /* the innermost function of the workload */
  uint32_t process;
  gboolean is_freed;
  gboolean is_temporary;
} Block;

typedef struct
{
  CprofSink sink;
  CprofTestRun *run;
  CprofCatalog *catalog;
  GArray *blocks;
  GArray *ends;     /* the flags of each HEAP_END */
  GHashTable *live; /* a block's index plus 1, by process and number */
  int64_t last_ns;
  uint64_t n_calls; /* these two as counted */
  uint64_t n_bytes;
} Recording;

/* Estimates, which are exact if every block was taken. */
typedef struct
{
  double n_calls;
  double n_temporary;
  double bytes;
  double left_bytes;
} Totals;

/* Runs `cprof record WORDS` in a shell, where $WORKLOAD and $FOLDER are set. Fails the test if the
 * events break a promise of the format. */
Recording *recording_new (const char *format, ...) G_GNUC_PRINTF (1, 2);
void recording_free (Recording *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Recording, recording_free)

/* Of the blocks of @place. NULL takes all that came from malloc(). */
Totals recording_totals (const Recording *self, const char *place);
/* Returns the functions of @block's stack, outermost first, each followed by a semicolon. */
char *recording_stack (const Recording *self, const Block *block);

#define RECORDING_FOREACH(self, block)                                                             \
  for (const Block *(block) = (Block *) (self)->blocks->data,                                      \
                   *end = (block) + (self)->blocks->len;                                           \
       (block) < end; (block)++)

void cprof_test_add_heap_recording (void);
