/* A threaded C++ program with no sections: it counts the requests in a made-up log, by path.
 * It has one fault, which docs/guide.md finds, and -DFIXED mends. Usage: log-stats [BATCHES] */
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace logs
{

struct Request
{
  std::string path;
  long bytes;
};

using Totals = std::map<std::string, long>;

static std::vector<std::string>
generate (unsigned seed, int n_lines)
{
  std::vector<std::string> lines;

  for (int i = 0; i < n_lines; i++)
    {
      seed = seed * 1664525 + 1013904223;
      lines.push_back ("GET /catalogue/articles/" + std::to_string (seed >> 23) + " "
                       + std::to_string (seed % 9000));
    }
  return lines;
}

template <typename Record>
static std::vector<Record>
parse (const std::vector<std::string> &lines)
{
  std::vector<Record> records;

  for (const std::string &line : lines)
    {
      size_t space = line.rfind (' ');

      records.push_back ({ line.substr (4, space - 4), std::stol (line.substr (space)) });
    }
  return records;
}

static bool
#ifdef FIXED
is_blocked (const std::vector<std::string> &blocked, const Request &request)
#else
is_blocked (std::vector<std::string> blocked, const Request &request)
#endif
{
  for (const std::string &path : blocked)
    if (path == request.path)
      return true;
  return false;
}

static void
count (const std::vector<Request> &requests, const std::vector<std::string> &blocked,
       Totals &totals)
{
  for (const Request &request : requests)
    {
      /* The fault: is_blocked() takes the list by value, so each call copies it. */
      if (is_blocked (blocked, request))
        continue;
      totals[request.path] += request.bytes;
    }
}

static void
work (unsigned seed, unsigned n_batches, Totals &totals)
{
  const std::vector<std::string> blocked (12, "/catalogue/drafts/unpublished");

  for (unsigned batch = 0; batch < n_batches; batch++)
    count (parse<Request> (generate (seed + batch, 50000)), blocked, totals);
}

}

int
main (int argc, char **argv)
{
  const unsigned n_batches = argc > 1 ? std::strtoul (argv[1], nullptr, 10) : 12;
  std::vector<logs::Totals> totals (3);
  std::vector<std::thread> workers;

  for (unsigned i = 0; i < totals.size (); i++)
    workers.emplace_back (logs::work, 1000 * i, n_batches, std::ref (totals[i]));
  for (std::thread &worker : workers)
    worker.join ();
  std::printf ("%zu paths\n", totals[0].size ());
  return 0;
}
