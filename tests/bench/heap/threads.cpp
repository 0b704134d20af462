// Four threads index made-up documents in standard containers: `threads N_DOCUMENTS`.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

using Index = std::unordered_map<std::string, std::vector<int>>;

static std::string
write_document (std::mt19937 &random)
{
  std::ostringstream text;

  for (int i = 0; i < 100; i++)
    text << "a-rather-long-word-" << random () % 20000 << ' ';
  return text.str ();
}

static void
index_document (Index &index, int number, const std::string &document)
{
  std::istringstream text (document);
  std::map<std::string, int> counts;

  for (std::string word; text >> word;)
    counts[word]++;
  for (const auto &count : counts)
    index[count.first].push_back (number);
}

int
main (int argc, char **argv)
{
  int n_documents = argc > 1 ? static_cast<int> (std::strtol (argv[1], nullptr, 10)) : 1;
  std::vector<std::thread> threads;

  for (int seed = 0; seed < 4; seed++)
    threads.emplace_back ([=] {
      std::mt19937 random (seed);
      Index index;

      for (int i = 0; i < n_documents; i++)
        index_document (index, i, write_document (random));
    });
  for (auto &thread : threads)
    thread.join ();
}
