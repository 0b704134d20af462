/* Records the sections that its argument names. */
#include <cerrno>
#include <coroutine>
#include <cprof.h>
#include <cstdio>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

struct Parser
{
  static void
  run ()
  {
    CPROF_FUNCTION ();
  }
};

struct Renderer
{
  static void
  run ()
  {
    CPROF_FUNCTION ();
  }
};

template <typename T>
static void
process (T)
{
  CPROF_FUNCTION ();
}

static void
functions ()
{
  Parser::run ();
  for (int i = 0; i < 2; i++)
    Renderer::run ();
  for (int i = 0; i < 3; i++)
    process ('a');
  for (int i = 0; i < 4; i++)
    process (1.0);
}

template <typename Text>
static void
named (const Text &text)
{
  CPROF_SECTION_NAMED (text);
}

static bool
names ()
{
  char buffer[] = "first";
  int n_evaluated = 0;

  errno = EDOM;
  named (buffer);
  buffer[0] = 'F';
  named (buffer);
  named (buffer);
  named (std::string_view ("view and no more", 4));
  named (std::string_view ());
  named (static_cast<const char *> (nullptr));
  CPROF_SECTION_NAMED ("string " + std::to_string (++n_evaluated));
  return n_evaluated == 1 && errno == EDOM;
}

/* More than the recorder keeps. */
static void
long_names ()
{
  for (int i = 0; i < 600; i++)
    named (std::string_view (std::to_string (i) + std::string (70000, 'x')).substr (0, 60000));
}

struct Task
{
  struct promise_type
  {
    Task
    get_return_object ()
    {
      return { std::coroutine_handle<promise_type>::from_promise (*this) };
    }
    std::suspend_never
    initial_suspend ()
    {
      return {};
    }
    std::suspend_always
    final_suspend () noexcept
    {
      return {};
    }
    void
    return_void ()
    {
    }
    void
    unhandled_exception ()
    {
    }
  };
  std::coroutine_handle<promise_type> handle;
};

static Task
serve ()
{
  CPROF_ASYNC_SECTION ("request");
  co_await std::suspend_always ();
}

/* Two end on this thread, two on another, and one by being destroyed. */
static void
coroutines ()
{
  std::vector<Task> tasks;

  tasks.reserve (5);
  for (int i = 0; i < 5; i++)
    {
      CPROF_SECTION ("accept");
      tasks.push_back (serve ());
    }
  tasks[0].handle.resume ();
  tasks[3].handle.resume ();
  std::thread ([&] {
    tasks[1].handle.resume ();
    tasks[2].handle.resume ();
  }).join ();
  for (Task &task : tasks)
    task.handle.destroy ();
}

static bool
two_traces ()
{
  Task unrecorded = serve ();
  bool ok = cprof_recording_start ("first.cprof", nullptr) == 0;
  Task earlier = serve ();

  named ("both");
  ok = ok && cprof_recording_stop () == 0 && cprof_recording_start ("trace.cprof", nullptr) == 0;
  named ("both");
  unrecorded.handle.destroy ();
  earlier.handle.destroy ();
  serve ().handle.destroy ();
  return ok;
}

int
main (int argc, char **argv)
{
  std::string_view what = argc > 1 ? argv[1] : "";

  if (what == "functions")
    functions ();
  else if (what == "long-names")
    long_names ();
  else if (what == "coroutines")
    coroutines ();
  else
    return (what == "names" ? names () : two_traces ()) ? 0 : 1;
  return 0;
}
