/* Ordinary use of cprof.h. */
#include "scenario.h"

#include <math.h>
#include <signal.h>
#include <sys/prctl.h>

static void
named_function (void)
{
  CPROF_FUNCTION ();
}

SCENARIO (nesting)
{
  CPROF_SECTION ("outer");

  for (int i = 0; i < 2; i++)
    {
      CPROF_SECTION_IN ("gc", "mark");
      named_function ();
    }
  CPROF_BEGIN ("load");
  CPROF_BEGIN_IN ("io", "read");
  CPROF_END ();
  CPROF_END ();
}

SCENARIO (site)
{
  /* clang-format off */
  CPROF_SECTION ("here"); printf ("%s:%d", __FILE__, __LINE__);
  /* clang-format on */
}

SCENARIO (notes)
{
  char text[] = "copied";

  cprof_annotate ("in no section");
  CPROF_BEGIN ("outer");
  {
    CPROF_SECTION ("inner");
    cprof_annotate ("%s %d", text, 7);
    text[0] = 'x';
    cprof_color (0xff8800);
  }
  cprof_annotate ("late");
  cprof_color (0);
  CPROF_END ();
}

SCENARIO (points)
{
  char name[] = "first";

  cprof_snapshot (name, UINT64_MAX);
  memcpy (name, "other", sizeof name);
  cprof_snapshot (name, 0);
  cprof_plot ("queue", -12.5);
  cprof_plot ("queue", INFINITY);
  cprof_mark ("vsync");
  cprof_frame ();
}

static void *
end_request (void *data)
{
  cprof_async_end ("request", UINT64_MAX);
  return NULL;
}

SCENARIO (async)
{
  cprof_async_begin ("request", UINT64_MAX);
  cprof_async_begin ("request", 2);
  join (spawn (end_request, NULL));
}

SCENARIO (memory)
{
  size_t size = 32 << 20;
  char *volatile block;

  if (HAS_SANITIZER)
    skip ("the sanitizer replaces malloc");
  if (!HAS_GLIBC (0))
    skip ("only glibc tells the size of its heap");
  cprof_snapshot_process ("before");
  block = malloc (size);
  CHECK (block != NULL);
  explicit_bzero (block, size);
  cprof_snapshot_process ("after");
  free (block);
}

/* Prints the clock before and after each edge of sections of many lengths. */
SCENARIO (times)
{
  for (int64_t length_ns = 1; length_ns < 200000000; length_ns *= 3)
    {
      int64_t times_ns[4] = { now_ns () };

      CPROF_BEGIN ("timed");
      times_ns[1] = now_ns ();
      while ((times_ns[2] = now_ns ()) < times_ns[1] + length_ns)
        tick (length_ns % 2);
      CPROF_END ();
      times_ns[3] = now_ns ();
      for (int i = 0; i < 4; i++)
        printf ("%lld ", (long long) times_ns[i]);
    }
}

static void *
name_by_call (void *data)
{
  cprof_set_thread_name ("a name longer than the kernel allows");
  tick (1);
  return NULL;
}

static void *
name_late (void *data)
{
  tick (1);
  CHECK (prctl (PR_SET_NAME, "renamed") == 0);
  return NULL;
}

SCENARIO (thread_names)
{
  join (spawn (name_by_call, NULL));
  join (spawn (name_late, NULL));
}

SCENARIO (subsystems)
{
  CPROF_SECTION ("plain");
  CPROF_SECTION_IN ("GC", "mark");
  CPROF_BEGIN_IN ("io", "read");
  cprof_annotate ("path");
  {
    CPROF_SECTION_IN ("net-io", "send");
  }
  CPROF_END ();
}

/* The second time round, the sites know that they are off. */
SCENARIO (subsystems_twice)
{
  scenario_subsystems (NULL);
  scenario_subsystems (NULL);
}

SCENARIO (switching)
{
  for (int i = 0; i < 3; i++)
    {
      CPROF_BEGIN_IN ("gc", "mark");
      CHECK (cprof_switch_subsystems (i == 0 ? "-gc" : "+gc") == 0);
      {
        CPROF_SECTION_IN ("gc", "sweep");
        CHECK (cprof_switch_subsystems ("-all,+") == -EINVAL);
      }
      CPROF_END ();
    }
  CHECK (cprof_switch_subsystems (NULL) == -EINVAL);
}

SCENARIO (start_and_stop)
{
  CPROF_SECTION ("before");

  CHECK (cprof_recording_stop () == -ENOENT);
  CHECK (cprof_recording_save ("copy.cprof") == -ENOENT);
  CHECK (cprof_recording_start (NULL, NULL) == -EINVAL);
  CHECK (cprof_recording_start ("missing/t.cprof", NULL) == -ENOENT);
  CHECK (cprof_recording_start (".", NULL) == -EISDIR);

  CHECK (cprof_recording_start ("first.cprof", NULL) == 0);
  {
    CPROF_SECTION ("across");

    stop ();
    tick (1);
    start ();
    CHECK (cprof_recording_start ("other.cprof", NULL) == -EALREADY);
    cprof_annotate ("on a section of the first trace");
    tick (1);
  }
  CPROF_BEGIN ("open");
  stop ();
  CPROF_END ();
}

SCENARIO (tick) { tick (argument != NULL ? strtol (argument, NULL, 10) : 1); }

SCENARIO (start_and_tick)
{
  start ();
  tick (1);
  stop ();
}

SCENARIO (die)
{
  CPROF_SECTION ("open");

  tick (2);
  cprof_annotate ("last words");
  if (strcmp (argument, "_exit") == 0)
    _exit (0);
  signal (SIGSEGV, SIG_DFL);
  raise (strcmp (argument, "kill") == 0 ? SIGKILL : SIGSEGV);
}

SCENARIO (errno_kept)
{
  errno = EDOM;
  tick (200000);
  {
    CPROF_SECTION ("new");
    cprof_annotate ("text");
    cprof_snapshot_process ("memory");
    cprof_set_thread_name ("name");
  }
  CHECK (errno == EDOM);
}

SCENARIO (odd_names)
{
  size_t size = 1 << 20;
  char *huge = calloc (1, size + 1);
  void (*volatile annotate) (const char *format, ...) = cprof_annotate;

  CHECK (huge != NULL);
  memset (huge, 'x', size);
  CPROF_BEGIN ("");
  cprof_mark (NULL);
  cprof_mark ("");
  cprof_mark ("\xff\xfe");
  annotate (NULL);
  CPROF_END ();
  cprof_async_begin (NULL, 0);
  cprof_async_end (NULL, 0);
  cprof_set_thread_name (huge);

  CPROF_BEGIN ("long");
  cprof_mark (huge);
  for (size_t i = 0; i < size; i++)
    huge[i] = "\xc3\xa9"[i % 2];
  cprof_annotate ("x%s", huge);
  CPROF_END ();
  free (huge);
}

SCENARIO (many_names)
{
  long before_kib = 0;

  for (int i = 0; i < 200000; i++)
    {
      char name[32];

      snprintf (name, sizeof name, "name %d", i);
      cprof_mark (name);
      if (i == 100000)
        before_kib = resident_kib ();
    }
  CHECK (HAS_SANITIZER || resident_kib () - before_kib < 2048);
}

void instrumented (int depth);

CPROF_INSTRUMENT_FUNCTIONS ();

SCENARIO (functions) { instrumented (1); }
