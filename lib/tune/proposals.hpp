#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/journal_file.hpp"
#include "search/search.hpp"
#include "spec/settle.hpp"

namespace ptxtune::tune {

/// The configurations that a run tries: what the search proposes, after those of an earlier run of the same search.
class Proposals {
 public:
  /// Throws InputError for an exhaustive search that has no limit and does not fit in a plan.
  Proposals(const spec::Settled& settled, search::Options options, bool has_budget,
            const std::filesystem::path& folder);

  /// True when outcomes change what is proposed.
  [[nodiscard]] bool learns() const { return options_.strategy == search::StrategyKind::kModel; }
  /// How many there will be, where that is known.
  [[nodiscard]] std::optional<std::uint64_t> total() const { return total_; }
  /// How many may be without an outcome at once, for a model that has `jobs` compilers. More would keep the compilers
  /// no busier, or leave it too little to learn from.
  [[nodiscard]] std::uint64_t model_width(unsigned jobs) const;

  /// True when an earlier run left a journal; then identify() must come before ask().
  [[nodiscard]] bool may_resume() const { return learns() && std::filesystem::exists(journal_path_); }
  /// `setup` stands for the code, the data and the settings. An earlier run counts only if it had the same.
  void identify(const std::string& setup, bool fresh);

  /// Fewer than `count` only at the end.
  std::vector<Config> ask(std::uint64_t count);
  /// Notes that `config` goes to the runner. Comes after identify().
  void record(const Config& config);
  void tell(const Config& config, search::Outcome outcome);

 private:
  const spec::Settled& settled_;
  search::Options options_;
  std::optional<std::uint64_t> total_;
  /// What the model proposes depends on timings, so a second run would go its own way and measure anew. It proposes
  /// what this file lists first instead, and the runner answers those from its own journal. After a first line that
  /// names the search, each line is a configuration as JSON.
  std::filesystem::path journal_path_;
  std::optional<JournalFile> journal_;
  std::set<Config> recorded_;
  std::optional<search::Search> search_;
};

}  // namespace ptxtune::tune
