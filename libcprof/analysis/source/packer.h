/* Gathers the own source files that traces point into, to be stored with them.
 *
 * A trace may name any path, and its copy is about to be sent to someone. So only text files with a
 * programming language's extension are taken. Unless the trace was recorded here, they must also
 * lie under a folder that the user chose, and not in a hidden one. */
#pragma once

#include "events/catalog.h"

#define CPROF_PACKED_FILE_MAX_BYTES (16 << 20)
#define CPROF_PACKED_TOTAL_MAX_BYTES (64 << 20)

typedef enum
{
  CPROF_PACKED_STORED,
  CPROF_PACKED_OUTSIDE, /* of the chosen folders */
  CPROF_PACKED_MISSING,
  CPROF_PACKED_NOT_SOURCE,
  CPROF_PACKED_TOO_LARGE,
  CPROF_PACKED_NO_ROOM,
  CPROF_N_PACKED_OUTCOMES,
} CprofPackedOutcome;

typedef struct
{
  char *path; /* the real one, if the file was found */
  CprofPackedOutcome outcome;
  gboolean may_differ; /* as in CprofStoredSource */
} CprofPackedFile;

/* Stores @source. Returns FALSE if there is no room for it. */
typedef gboolean (*CprofStoreSourceFunc) (const CprofStoredSource *source, gpointer data);

typedef struct CprofSourcePacker CprofSourcePacker;

/* @rules are as for a locator, or NULL. */
CprofSourcePacker *cprof_source_packer_new (GVariant *rules);
void cprof_source_packer_free (CprofSourcePacker *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofSourcePacker, cprof_source_packer_free)

/* Lets any trace name files under @folder. Returns FALSE if it is no folder. */
gboolean cprof_source_packer_allow (CprofSourcePacker *self, const char *folder);
/* The same for a folder that the user did not name, unless the home folder is in it. */
void cprof_source_packer_allow_default (CprofSourcePacker *self, const char *folder);
/* Lets any trace name any file. This is for one that the caller has just made. */
void cprof_source_packer_allow_all (CprofSourcePacker *self);

/* Passes to @store each file that the own sites of @catalog name, and that it lacks. @trace_path is
 * where it was read from, or NULL. The limit on the total spans all calls. */
void cprof_source_packer_run (CprofSourcePacker *self, CprofCatalog *catalog,
                              const char *trace_path, CprofStoreSourceFunc store, gpointer data);
/* The same, into a set. */
void cprof_source_packer_fill (CprofSourcePacker *self, CprofCatalog *catalog,
                               const char *trace_path, CprofStoredSources *sources);

/* Returns a new array of each CprofPackedFile with @outcome so far, by path. */
GPtrArray *cprof_source_packer_list (const CprofSourcePacker *self, CprofPackedOutcome outcome);
/* Adds lines for a terminal to @messages: every file that was stored, and why others were not. */
void cprof_source_packer_describe (const CprofSourcePacker *self, GPtrArray *messages);
