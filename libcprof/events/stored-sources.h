/* The source files that a trace carries. Any thread may add one or look one up. */
#pragma once

#include <glib.h>

/* It lives as long as its set. */
typedef struct
{
  char *file; /* as sites name it, without "." and ".." if it is absolute */
  char *text; /* valid UTF-8, and never to be taken for anything but text */
  size_t length;
  gboolean may_differ; /* from the text that was compiled */
} CprofStoredSource;

typedef struct CprofStoredSources CprofStoredSources;

CprofStoredSources *cprof_stored_sources_new (void);
void cprof_stored_sources_free (CprofStoredSources *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofStoredSources, cprof_stored_sources_free)

/* Copies @text, with what is not UTF-8 replaced. If @file is there with another text, that text
 * stays and is marked as one that may differ, and this returns FALSE. */
gboolean cprof_stored_sources_add (CprofStoredSources *self, const char *file, const char *text,
                                   size_t length, gboolean may_differ);
/* Returns the text of a site's @file, or NULL. A relative path also finds the one stored file that
 * ends alike, since only the recording machine could tell where it starts. */
const CprofStoredSource *cprof_stored_sources_find (CprofStoredSources *self, const char *file);
/* Returns a new array of the CprofStoredSource entries, in the order that they were added. */
GPtrArray *cprof_stored_sources_list (CprofStoredSources *self);
