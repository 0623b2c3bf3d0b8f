#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "base/journal_file.hpp"
#include "space/space.hpp"

namespace ptxtune::tune {

/// What the model proposes depends on timings, so a second run would go its own way and measure anew. It proposes what
/// this file lists first instead, and the runner answers those from its own journal. After a first line that names the
/// search, each line is a configuration as JSON.
class SearchJournal {
 public:
  /// `setup` stands for the code, the data, the settings and the seed. An earlier run counts only if it had the same.
  SearchJournal(const std::filesystem::path& file, const std::string& setup, const space::Definition& space,
                bool fresh);

  [[nodiscard]] const std::vector<Config>& earlier() const { return earlier_; }
  /// Notes that `config` goes to the runner.
  void record(const Config& config);

 private:
  JournalFile file_;
  std::vector<Config> earlier_;
  std::set<Config> recorded_;
};

}  // namespace ptxtune::tune
