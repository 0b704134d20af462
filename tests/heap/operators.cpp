// Uses every form of operator new and delete. With PLUGIN, it is a library with its own.
#include <cstdint>
#include <cstdlib>
#include <new>

#define PLACE extern "C" __attribute__ ((noinline))

#ifndef PLUGIN

static constexpr std::align_val_t wide{ 256 };

// Twelve blocks that are freed, and two that are not.
PLACE void
by_operators ()
{
  using std::nothrow;
  void *volatile block;

  ::operator delete (::operator new (1000));
  ::operator delete (::operator new (1000), 1000);
  ::operator delete (::operator new (1000, nothrow), nothrow);
  ::operator delete (::operator new (1000, wide), wide);
  ::operator delete (::operator new (1000, wide), 1000, wide);
  ::operator delete (::operator new (1000, wide, nothrow), wide, nothrow);
  ::operator delete[] (::operator new[] (1000));
  ::operator delete[] (::operator new[] (1000), 1000);
  ::operator delete[] (::operator new[] (1000, nothrow), nothrow);
  ::operator delete[] (::operator new[] (1000, wide), wide);
  ::operator delete[] (::operator new[] (1000, wide), 1000, wide);
  ::operator delete[] (::operator new[] (1000, wide, nothrow), wide, nothrow);
  block = ::operator new (1000);
  block = ::operator new[] (1000);
  (void) block;
}

int
main (int argc, char **)
{
  by_operators ();
  try
    {
      // mimalloc, where it is built as C, aborts instead of throwing.
      if (argc > 1)
        ::operator delete (::operator new (SIZE_MAX / 4));
    }
  catch (const std::bad_alloc &)
    {
      return 0;
    }
  return argc > 1;
}

#else

static bool has_used_own;
static void *volatile loaded;

void *
operator new (std::size_t)
{
  alignas (16) static char room[64];

  has_used_own = true;
  return room;
}

void
operator delete (void *) noexcept
{
}

void
operator delete (void *, std::size_t) noexcept
{
}

PLACE __attribute__ ((constructor)) void
PLUGIN ()
{
  loaded = std::malloc (13);
}

PLACE const char *
plugin_run ()
{
  loaded = ::operator new (1);
  return has_used_own ? "own" : "another's";
}

#endif
