/* Keeps a long name or path from filling an export.
 *
 * A trace holds each text once, but most formats repeat it for every event, line or bar, so their
 * size would be the product of its length and its uses. */
#pragma once

#include "io/export/writer.h"

/* No text of up to this many bytes is ever shortened. */
#define CPROF_EXPORT_MAX_TEXT_BYTES 4096
/* The same for what programs read. Ordinary C++ has names past the first limit. */
#define CPROF_EXPORT_MAX_EXACT_BYTES 16384

/* @text may be NULL in these four. */

static inline gboolean
cprof_text_is_long (const char *text)
{
  return text != NULL
         && strnlen (text, CPROF_EXPORT_MAX_TEXT_BYTES + 1) > CPROF_EXPORT_MAX_TEXT_BYTES;
}

static inline gboolean
cprof_text_may_be_shortened (const char *text)
{
  return text != NULL
         && strnlen (text, CPROF_EXPORT_MAX_EXACT_BYTES + 1) > CPROF_EXPORT_MAX_EXACT_BYTES;
}

/* For what only people read: a copy of @text, which ends in an ellipsis at the limit. */
char *cprof_long_text_dup_start (const char *text);

/* For what programs read. Call it each time that @text, which must outlive the job, is written. It
 * returns @text until the repeats of long texts take too much, and then its short form. */
const char *cprof_long_text_fit (CprofExportJob *job, const char *text);

/* These two are for a writer that knows its size beforehand. */

/* Whether @n_excess bytes past the limit are too many for a file of @n_written bytes, when the
 * different texts have @n_distinct such bytes. */
gboolean cprof_long_text_is_too_much (double n_excess, double n_distinct, double n_written);
/* Returns the start of the long @text and a hash of the whole, which the job keeps, and warns. */
const char *cprof_long_text_shorten (CprofExportJob *job, const char *text);

CprofLongTexts *cprof_long_texts_new (void);
void cprof_long_texts_free (CprofLongTexts *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofLongTexts, cprof_long_texts_free)
