/* A plain, strict reading of a trace, apart from the product's reader. Where that forgives, this
 * fails the test: on a bad checksum, an undefined id, time that runs backwards, or a list of open
 * sections that differs from the edges before it. */
#pragma once

#include "format/records.h"

#include <glib.h>

typedef struct
{
  const char *name;
  const char *file;
  uint32_t line;
  uint32_t module;
  uint64_t address;
} ModelSite;

typedef struct
{
  const ModelSite *site;
  int64_t begin_ns;
  int64_t end_ns;
  gboolean is_finished;
} ModelSection;

typedef struct
{
  CprofFileHeader header;
  uint64_t size;
  GHashTable *sites;  /* by id */
  GArray *sections;   /* ModelSection, thread by thread, in the order begun */
  GArray *records;    /* every other CprofRecord; its bytes are interned strings */
  guint n_threads;    /* that have events */
  uint64_t n_dropped; /* for any cause */
  /* All events as text: "outer{io:read{'note' #ff8800} open{}! mark(name)} | next thread", with a
   * "!" after what is unfinished. */
  GString *shape;
} Model;

/* Reads a file in the test's scratch folder. */
Model *model_load (const char *name);
void model_free (Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Model, model_free)

/* Counts the sections called @name, or all of them if it is NULL, that are finished or not. */
guint model_count (const Model *model, const char *name, gboolean is_finished);
/* Returns the @nth record of @kind, or from the end if @nth is negative, or NULL. */
const CprofRecord *model_record (const Model *model, CprofRecordKind kind, int nth);
