/* Waits that have not ended. A sampler notes each now and then, from its start, and stores it as
 * usual once it is over. So a note counts only while nothing has replaced it. */
#include "io/native/context.h"

void
cprof_read_hold_ongoing (CprofReadContext *self, const CprofRecord *record, uint32_t thread)
{
  CprofThreadTimes *times = cprof_read_thread_times (self, thread);

  if (times->ongoing == 0)
    times->ongoing = g_array_set_size (self->ongoing, self->ongoing->len + 1)->len;
  g_array_index (self->ongoing, CprofRecord, times->ongoing - 1) = *record;
}

/* The reader cuts off each record what it has pushed before. */
static void
push_wait (CprofReadContext *self, CprofRecord *call)
{
  cprof_read_timed (self,
                    &(CprofRecord){ .kind = CPROF_RECORD_WAIT,
                                    .time_ns = call->time_ns,
                                    .length_ns = call->length_ns,
                                    .thread = call->thread },
                    NULL);
  if (call->stack != 0)
    cprof_read_timed (self,
                      &(CprofRecord){ .kind = CPROF_RECORD_SAMPLE,
                                      .time_ns = call->time_ns,
                                      .stack = call->stack,
                                      .thread = call->thread,
                                      .weight = call->length_ns,
                                      .event = call->value },
                      NULL);
  call->flags &= ~CPROF_BLOCKED_ONGOING;
  call->text = (CprofBytes){ 0 };
  if (call->site != 0)
    cprof_read_timed (self, call, NULL);
}

void
cprof_read_push_ongoing (CprofReadContext *self)
{
  for (guint i = 0; i < self->ongoing->len; i++)
    {
      CprofRecord *call = &g_array_index (self->ongoing, CprofRecord, i);
      uint32_t thread = cprof_tasks_thread (self->tasks, call->thread, NULL)->number;
      CprofThreadTimes *times = cprof_read_thread_times (self, thread);
      int64_t end_ns = call->time_ns + (int64_t) call->length_ns;

      times->ongoing = 0;
      if (times->end_ns[CPROF_EVENT_WAIT] > MAX (call->time_ns, times->shown_ns)
          || end_ns <= times->shown_ns)
        continue;
      push_wait (self, call);
      cprof_read_thread_times (self, thread)->shown_ns = end_ns;
    }
  g_array_set_size (self->ongoing, 0);
}
