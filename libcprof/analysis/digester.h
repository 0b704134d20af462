/* Makes the digests of a trace on other cores while it loads. */
#pragma once

#include "analysis/digest.h"

typedef struct CprofDigester CprofDigester;

CprofDigester *cprof_digester_new (void);
/* Hands a newer snapshot to the workers. */
void cprof_digester_offer (CprofDigester *self, CprofTrace *trace);
/* Stops the workers, and waits for them. */
void cprof_digester_free (CprofDigester *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CprofDigester, cprof_digester_free)
