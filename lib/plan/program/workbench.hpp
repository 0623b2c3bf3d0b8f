#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>

#include "base/arch.hpp"
#include "base/process.hpp"
#include "capture/recording.hpp"
#include "program/memo.hpp"
#include "program/private_copy.hpp"
#include "spec/spec.hpp"

namespace ptxtune::program {

struct Run {
  std::optional<std::string> failure;  ///< With the last of what it printed. The rest is then empty.
  bool did_not_build = false;
  std::string output;
  capture::Trace trace;
  Seconds wall{};
};

/// Builds a program's configurations, each in a private copy, and runs them under the recorder. Thread-safe.
class Workbench {
 public:
  /// `program` must outlive it. `device` counts as the runner's --device does.
  Workbench(const spec::ProgramSpec& program, Arch arch, std::uint32_t device);

  /// A configuration names the knobs that differ from the source, and any macros.
  void build(const Config& config) { copy_for(config); }
  /// Those in the files that its build opened.
  std::vector<Knob> knobs_read_by(const Config& config) { return copy_for(config)->knobs; }
  /// Builds it if need be. A run that is timed has the GPU to itself.
  Run run(const Config& config, const capture::Request& request);
  /// Its copy will probably not be needed again, and goes if room is short.
  void set_aside(const Config& config);
  /// From now on, a run may take a few times as long as this.
  void expect_runs_of(Seconds usual);
  /// Ends all builds and runs, which then throw.
  void cancel() { is_cancelled_ = true; }

  [[nodiscard]] const std::filesystem::path& scratch() const { return scratch_.path(); }

 private:
  struct Built {
    PrivateCopy copy;
    std::optional<std::string> failure;
    std::vector<Knob> knobs;
  };
  struct Ending {
    std::optional<std::string> failure;
    std::string output;
    Seconds wall{};
  };

  std::shared_ptr<const Built> copy_for(const Config& config);
  [[nodiscard]] Command build_command(const Config& config, const PrivateCopy& copy) const;
  Ending execute(Command command, const std::atomic<double>& limit_s) const;
  [[nodiscard]] Command command_in(const PrivateCopy& copy, std::vector<std::string> words, const Config& config) const;
  Run run_once(const PrivateCopy& copy, const Config& config, const capture::Request& request);

  const spec::ProgramSpec& program_;
  std::vector<std::filesystem::path> neighbours_;
  Arch arch_;
  std::uint32_t device_;
  std::filesystem::path nvcc_;
  std::set<std::string> libraries_;
  TemporaryFolder scratch_{"recordings"};
  std::atomic<double> build_limit_s_;
  std::atomic<double> run_limit_s_;
  std::atomic<bool> is_cancelled_{false};
  std::atomic<std::uint64_t> runs_{0};
  std::atomic<std::uint64_t> running_{0};
  std::atomic<std::uint64_t> bytes_kept_{0};
  std::shared_mutex gpu_;
  Memo<Config, std::shared_ptr<const Built>> builds_;
};

}  // namespace ptxtune::program
