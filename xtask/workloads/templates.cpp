// A few lines that instantiate much of the standard library, for a dump typical of C++: many
// small functions, long names and landing pads.
#include <algorithm>
#include <iostream>
#include <map>
#include <regex>
#include <string>
#include <vector>

int main() {
  const std::regex word("[A-Za-z]+");
  std::map<std::string, int> counts;
  for (std::string line; std::getline(std::cin, line);)
    for (std::sregex_iterator at(line.begin(), line.end(), word), end; at != end; ++at)
      ++counts[at->str()];

  std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto &a, const auto &b) { return a.second > b.second; });
  for (const auto &[text, count] : ranked)
    std::cout << count << ' ' << text << '\n';
}
