#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "formats/sweep.hpp"

namespace ptxtune::planner {

/// The folder that a plan is written to, locked against other planners.
///
/// Code and data files are named after their contents, so they never replace another plan's or a user's, and an earlier
/// plan stays whole until plan.json is replaced. If that never happens, what was added is taken away again.
class OutputFolder {
 public:
  /// Throws InputError when the folder is in use, or has a plan.json that is not a plan.
  explicit OutputFolder(std::filesystem::path root, std::uint64_t most_plan_bytes = kMaxJsonBytes);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path plan_file() const { return root_ / "plan.json"; }

  /// These return the relative path, and may be called from any thread.
  std::string store_code(std::string_view bytes, const std::string& extension);
  std::string store_data(std::string_view name, std::string_view bytes);

  /// One plan for each of the sweep's problems. A single one is plan.json itself. Throws InputError, and
  /// replaces nothing, when one of them could not be read back.
  void write(const SweepPlan& sweep, const std::vector<Plan>& plans);
  /// Removes the files of earlier plans, and code that these do not use.
  void remove_stale_files(const std::vector<Plan>& plans);

 private:
  void write_sweep_plans(const SweepPlan& sweep, const std::vector<Plan>& plans);
  std::string store(const std::string& prefix, const std::string& extension, std::string_view bytes,
                    std::map<std::string, std::string>& stored);

  std::filesystem::path root_;
  std::uint64_t most_plan_bytes_;
  bool made_root_ = false;
  bool written_ = false;
  Fd lock_;
  std::mutex mutex_;
  std::map<std::string, std::string> ptx_by_digest_;
  std::map<std::string, std::string> data_by_digest_;
  std::vector<std::filesystem::path> added_;
  std::set<std::string> stale_plans_;  ///< Those of an earlier sweep's problems that have not been written again.
};

}  // namespace ptxtune::planner
