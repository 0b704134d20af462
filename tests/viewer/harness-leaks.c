/* Finds what cprof leaks in a window test, among what GTK and its libraries leak.
 *
 * LeakSanitizer's suppressions cannot tell the two apart. Its quick unwinder sees no further than
 * g_malloc(), its slow one makes each test take many seconds, and a pattern for GTK would also
 * match every callback of ours. So each allocation is judged as it is made, with libunwind.
 *
 * A leaked widget is still reachable from GTK's tables, so objects are also counted, in any build.
 */
#include "harness.h"

/* Our objects that have been on the screen, until they are disposed of. */
static GHashTable *living;

/* It has a section to itself, by which its frame is known. */
__attribute__ ((noinline, section ("main_loop"))) void
cprof_ui_iterate (gboolean may_block)
{
  g_main_context_iteration (NULL, may_block);
  /* A tail call would leave no frame. */
  __asm__ volatile("");
}

#ifdef HAVE_LEAK_SANITIZER
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <sanitizer/lsan_interface.h>

/* Enough to get from malloc() through a constructor such as gtk_label_new() to its caller. */
#define N_FRAMES 14
#define N_PLANTED 16

/* The linker defines these, and the sanitizer calls the hook. */
extern const char __ehdr_start[], etext[], __start_main_loop[], __stop_main_loop[];
void __sanitizer_malloc_hook (const volatile void *block, size_t size);

__attribute__ ((no_sanitize ("address", "undefined"))) void
__sanitizer_malloc_hook (const volatile void *block, size_t size)
{
  static __thread gboolean is_inside;
  const char *frames[N_FRAMES];
  int n_frames, i = 1; /* the first frame is this function's */

  if (is_inside)
    return;
  is_inside = TRUE;
  n_frames = unw_backtrace ((void **) frames, N_FRAMES);
  while (i < n_frames && (frames[i] < __ehdr_start || frames[i] >= etext))
    i++;
  if (i >= n_frames || (frames[i] >= __start_main_loop && frames[i] < __stop_main_loop))
    __lsan_ignore_object ((const void *) block);
  is_inside = FALSE;
}

/* Plants several, since a stale copy of a pointer may hide one. */
static void
assert_leak_is_found (gpointer (*allocate) (void), GDestroyNotify release)
{
  uintptr_t hidden[N_PLANTED];

  for (int i = 0; i < N_PLANTED; i++)
    hidden[i] = ~(uintptr_t) allocate ();
  g_assert_true (__lsan_do_recoverable_leak_check ());
  for (int i = 0; i < N_PLANTED; i++)
    release ((gpointer) ~hidden[i]);
}

static gpointer
new_text (void)
{
  return g_strdup_printf ("planted in %s", g_test_get_path ());
}

static gpointer
new_toolkit_object (void)
{
  return gtk_string_object_new ("planted");
}
#endif

static void
forget (gpointer data, GObject *object)
{
  g_hash_table_remove (living, object);
}

static void
remember (gpointer object)
{
  if (object != NULL && g_str_has_prefix (G_OBJECT_TYPE_NAME (object), "Cprof")
      && g_hash_table_add (living, object))
    g_object_weak_ref (object, forget, NULL);
}

static gboolean
on_unrealize (GSignalInvocationHint *hint, guint n_values, const GValue *values, gpointer data)
{
  gpointer widget = g_value_get_object (&values[0]);

  /* The toolkit takes a reference to this group of the preferences, and never drops it. */
  if (!g_str_equal (G_OBJECT_TYPE_NAME (widget), "CprofColorRules"))
    remember (widget);
  if (CPROF_IS_TAB (widget))
    remember (cprof_tab_get_document (widget));
  return TRUE;
}

void
cprof_ui_watch_leaks (void)
{
  living = g_hash_table_new (NULL, NULL);
  g_type_class_unref (g_type_class_ref (GTK_TYPE_WIDGET));
  g_signal_add_emission_hook (g_signal_lookup ("unrealize", GTK_TYPE_WIDGET), 0, on_unrealize, NULL,
                              NULL);
}

static char *
describe_living (void)
{
  GString *text = g_string_new ("the end of");
  GHashTableIter iter;
  gpointer object;

  g_hash_table_iter_init (&iter, living);
  while (g_hash_table_iter_next (&iter, &object, NULL))
    g_string_append_printf (text, " %s", G_OBJECT_TYPE_NAME (object));
  return g_string_free (text, FALSE);
}

void
cprof_ui_assert_no_leaks (void)
{
  for (int64_t since_us = g_get_monotonic_time (); g_hash_table_size (living) > 0;)
    {
      g_autofree char *awaited = describe_living ();

      cprof_ui_step (since_us, awaited);
    }
#ifdef HAVE_LEAK_SANITIZER
  if (__lsan_do_recoverable_leak_check ())
    g_error ("memory was leaked; for whole stacks, run this test with fast_unwind_on_malloc=0");
#endif
}

static void
test_planted_memory (void)
{
#ifdef HAVE_LEAK_SANITIZER
  assert_leak_is_found (new_text, g_free);
  assert_leak_is_found (new_toolkit_object, g_object_unref);
#else
  g_test_skip ("it needs a build by GCC with AddressSanitizer, and libunwind");
#endif
}

static void
test_planted_reference (void)
{
  g_autoptr (CprofDocument) planted = NULL;

  cprof_ui_open (cprof_test_write ("run.folded", "a;b 1\n", -1));
  planted = g_object_ref (cprof_ui_document ());
  gtk_window_destroy (GTK_WINDOW (cprof_ui_window ()));
  cprof_ui_wait (g_hash_table_size (living) == 1);
  g_assert_true (g_hash_table_contains (living, planted));
}

void
cprof_ui_add_leak_tests (void)
{
  cprof_ui_add ("/leaks/planted-memory-is-found", test_planted_memory);
  cprof_ui_add ("/leaks/planted-reference-is-found", test_planted_reference);
}
