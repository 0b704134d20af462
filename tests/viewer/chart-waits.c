/* Why a thread waited: the words, the waker and the critical path. */
#include "chart-traces.h"

#include "details/details.h"
#include "events/sink.h"
#include "support/support.h"
#include "waits/causes.h"

enum
{
  MAIN,
  WORKER,
};

static uint32_t
stack_of (CprofMaker *maker, const char *function, uint32_t line)
{
  return cprof_catalog_intern_stack (maker->catalog, CPROF_NONE,
                                     cprof_maker_site (maker, function, line, CPROF_SITE_FRAME));
}

/* The main thread's frame lasts 100 ms. From 20 to 80 it waits for a lock that the worker has. */
static CprofDocument *
make_document (void)
{
  CprofEvent wait = cprof_wait_event (20 * CPROF_MS, 80 * CPROF_MS, MAIN, FALSE), lock = wait;
  CprofMaker maker;

  cprof_maker_init (&maker);
  cprof_maker_add_thread (&maker, "worker");
  cprof_catalog_info (maker.catalog)->has_waits = TRUE;
  lock.kind = CPROF_EVENT_CONTENTION;
  lock.site = cprof_maker_site (&maker, "pthread_mutex_lock", 0, 0);
  lock.object = cprof_maker_site (&maker, "score_lock", 0, 0);
  lock.stack = stack_of (&maker, "update_score", 90);
  lock.other_thread = WORKER;
  lock.other_stack = stack_of (&maker, "send_score", 82);
  cprof_sink_push (maker.sink, &wait);
  cprof_sink_push (maker.sink, &lock);
  cprof_sink_push (maker.sink,
                   &(CprofEvent){ CPROF_EVENT_WAKE, MAIN, 80 * CPROF_MS, .other_thread = WORKER,
                                  .other_stack = lock.other_stack });
  maker.thread = MAIN;
  cprof_maker_section (&maker, "frame", 0, 100 * CPROF_MS);
  maker.thread = WORKER;
  cprof_maker_section (&maker, "send", 0, 90 * CPROF_MS);
  return cprof_document_take (cprof_maker_finish (&maker));
}

static void
select_first (CprofDocument *document, CprofTrackKind kind)
{
  CprofBar bar;

  cprof_track_get_bar (cprof_trace_thread_track (cprof_document_get_trace (document), MAIN, kind),
                       0, 0, &bar);
  cprof_document_select_bar (document, &bar);
}

static char *
dup_details (CprofDocument *document)
{
  g_autoptr (CprofDetails) details = NULL;
  CprofDetailsQuestion question;

  cprof_causes_ask (cprof_causes_of (document));
  cprof_finish_jobs ();
  cprof_details_question_init (&question, document);
  details = cprof_details_new (&question, NULL);
  cprof_details_question_clear (&question);
  return cprof_details_dup_text (details);
}

static void
test_explains_a_wait (void)
{
  g_autoptr (CprofDocument) document = make_document ();
  g_autofree char *start = dup_details (document);
  g_autofree char *text = NULL;
  const CprofWake *wake;

  cprof_assert_contains (start, "Worst Lock");
  cprof_assert_contains (start, "score_lock");
  select_first (document, CPROF_TRACK_WAITS);
  text = dup_details (document);
  cprof_assert_contains (
      text, "In pthread_mutex_lock at game.c:90, for score_lock, held by worker in send_score");
  wake = cprof_dependencies_find_waker (cprof_causes_ask (cprof_causes_of (document)), MAIN,
                                        20 * CPROF_MS, 80 * CPROF_MS);
  g_assert_cmpuint (cprof_selection_of_waker (cprof_document_get_trace (document), wake).site, ==,
                    cprof_site_called (document, "send"));
}

static void
test_shows_a_path (void)
{
  g_autoptr (CprofDocument) document = make_document ();
  CprofCauses *causes = cprof_causes_of (document);
  const GArray *threads;

  select_first (document, CPROF_TRACK_SECTIONS);
  cprof_causes_show_path (causes, CPROF_SHOW_PATH_OF_BAR);
  cprof_finish_jobs ();
  threads = cprof_causes_get_path (causes)->threads;
  g_assert_cmpuint (g_array_index (threads, CprofPathShare, 0).thread, ==, WORKER);
  g_assert_cmpint (g_array_index (threads, CprofPathShare, 0).total_ns, ==, 80 * CPROF_MS);
  cprof_causes_show_path (causes, CPROF_SHOW_NO_PATH);
  cprof_finish_jobs ();
  g_assert_null (cprof_causes_get_path (causes));
}

/* Rows of waits and locks name a line, and no event. */
static void
test_line_gets_its_event (void)
{
  static const char *const names[][2] = { { "cpu-clock", "crunch" }, { "off-cpu", "take_lock" } };
  g_autoptr (CprofDocument) document = NULL;
  CprofMaker maker;

  cprof_maker_init (&maker);
  for (int i = 0; i < 2; i++)
    cprof_sink_push (maker.sink,
                     &(CprofEvent){ CPROF_EVENT_SAMPLE, MAIN, (i + 1) * CPROF_MS,
                                    .weight = CPROF_MS, .stack = stack_of (&maker, names[i][1], 1),
                                    .event = cprof_catalog_intern_event (maker.catalog, names[i][0],
                                                                         CPROF_UNIT_NS) });
  document = cprof_document_take (cprof_maker_finish (&maker));
  for (uint32_t event = 0; event < 2; event++)
    {
      g_autofree char *text = NULL;

      cprof_document_select_site (document, cprof_site_called (document, names[event][1]),
                                  CPROF_NONE);
      g_assert_cmpuint (cprof_document_get_event (document), ==, event);
      text = dup_details (document);
      cprof_assert_contains (text, "This Line");
    }
}

void
cprof_add_wait_tests (void)
{
  g_test_add_func ("/chart/waits/line-gets-its-event", test_line_gets_its_event);
  g_test_add_func ("/chart/waits/explains-a-wait", test_explains_a_wait);
  g_test_add_func ("/chart/waits/shows-a-path", test_shows_a_path);
}
