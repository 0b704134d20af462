/* The dictionary: a sampler's definitions in keep-latest mode.
 *
 * They are kept in memory, and copied into the current edition when a record first needs them
 * there, so old editions can be overwritten. The id of a stack is only a handle: each edition
 * numbers its stacks anew. Any thread may call these. */
#pragma once

#include "format/records.h"

#pragma GCC visibility push(hidden)

typedef struct CprofDictionary CprofDictionary;

/* In the flags of a site: a sweep may forget it. Other sites last. */
#define CPROF_SITE_FLEETING 1

/* Returns NULL if the trace that @join_value names has no editions. */
CprofDictionary *cprof_dictionary_new (const char *join_value);
CprofDictionary *cprof_dictionary_ref (CprofDictionary *self);
/* @is_final says that nobody will sample into the trace again. @self may be NULL. */
void cprof_dictionary_unref (CprofDictionary *self, bool is_final);

/* Whether a record of @kind is a definition, or adds to one. */
bool cprof_dictionary_takes (CprofRecordKind kind);
/* As cprof_writer_add() and cprof_writer_string(). */
uint32_t cprof_dictionary_define (CprofDictionary *self, const CprofRecord *record);
uint32_t cprof_dictionary_string (CprofDictionary *self, CprofBytes text);

/* Puts what the timed @record refers to in one edition, sets @serial to that edition's, and gives
 * @record its numbers for stacks. The text of a heap run then lasts until the next call. Returns 0
 * or a CprofDropCause. */
unsigned cprof_dictionary_cover (CprofDictionary *self, CprofRecord *record, uint64_t *serial);

/* Memory is freed by mark and sweep, once enough is new. The sweep forgets every stack that was not
 * marked, and reuses its id. It forgets a process, a thread, a fleeting site, a string or a frame
 * outside any module if that was neither marked nor used since the sweep before. */
bool cprof_dictionary_wants_sweep (CprofDictionary *self);
void cprof_dictionary_mark (CprofDictionary *self, CprofIdSpace space, uint32_t id);
void cprof_dictionary_sweep (CprofDictionary *self);
bool cprof_dictionary_has (CprofDictionary *self, CprofIdSpace space, uint32_t id);

#pragma GCC visibility pop
