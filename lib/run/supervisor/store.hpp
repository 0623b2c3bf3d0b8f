#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "supervisor/journal.hpp"

namespace ptxtune::supervisor {

/// The verdict file, its journal, and what earlier runs left in them.
class Store {
 public:
  /// Takes the lock. Throws InputError, leaving the file untouched, when it holds anything but this run's verdicts.
  Store(std::filesystem::path file, const Verdicts& header, bool fresh);

  /// Call it once the run is sure to start. Leaves a whole file there, so that there is one however the run ends.
  void begin(const Verdicts& header);

  /// An earlier run's verdict with this key, handed out once.
  std::optional<Verdict> take(const std::string& key);
  /// Likewise the `not_run` verdict of a candidate that was still running when an earlier run's budget ended.
  std::optional<Verdict> take_abandoned(const std::string& key);
  /// Throws InputError when verdicts of candidates other than `only` have not been taken, and so would be lost.
  void require_others_kept(const std::string& only) const;
  /// The winner of an earlier run that had exactly the verdicts taken so far, and raced them to the end.
  [[nodiscard]] std::optional<std::string> standing_winner() const;
  /// Those of that run. None where no winner stands.
  [[nodiscard]] std::vector<Answer> standing_answers() const;
  /// None where some of that run's verdicts were not taken, as after a change of the code.
  [[nodiscard]] std::vector<Service> earlier_services() const;

  /// True when the earlier verdicts came from `merge`, and so from several GPUs.
  [[nodiscard]] bool was_merged() const { return merged_; }
  /// True when the output is a device or a pipe, which has no journal and cannot be resumed.
  [[nodiscard]] bool is_stream() const { return !journal_; }

  void record(const Verdict& verdict);
  void sync_if_due();
  /// Replaces the file. Unless it is complete, the journal stays, with every earlier verdict that it lacks. Results
  /// that would be lost are kept in another file.
  void finish(const Verdicts& verdicts);

 private:
  void read_earlier_file(const Verdicts& header);
  /// Keeps the file as it was found, with the journal's verdicts added.
  void keep_earlier(const Verdicts& header) const;

  struct Earlier {
    Verdict verdict;
    bool journalled = false;
  };

  std::filesystem::path file_;
  bool fresh_;
  bool file_is_whole_ = false;
  bool file_is_complete_ = false;
  bool merged_ = false;
  std::optional<Journal> journal_;
  std::unordered_map<std::string, Earlier> earlier_;
  std::unordered_map<std::string, Verdict> abandoned_;
  std::optional<std::string> earlier_winner_;
  std::vector<Answer> earlier_answers_;
  std::vector<Service> earlier_services_;
};

}  // namespace ptxtune::supervisor
