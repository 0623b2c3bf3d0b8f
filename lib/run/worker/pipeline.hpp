#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "driver/device.hpp"
#include "driver/stream.hpp"
#include "worker/memory.hpp"
#include "worker/modules.hpp"
#include "worker/variables.hpp"

namespace ptxtune::worker {

/// The kernel that a launch runs. One that names no entry means the module's only one.
const ptx::EntrySignature& entry_of(const Launch& launch, const ptx::Signatures& signatures);

/// A candidate's launches, with everything resolved for this device and these buffers.
class Pipeline {
 public:
  /// Steps that are queued at once, and timed by one pair of events. A new one begins where the weight changes, where a
  /// variable is set, at fresh buffers, at the first untimed step, and before the driver's queue could fill up.
  struct Stretch {
    std::size_t first = 0;
    std::size_t end = 0;
    double weight = 1;
    std::size_t operations = 0;  ///< With the copies that set variables before it.
    std::size_t fills = 0;
    /// In a recorded plan, its first launch's buffers, where no earlier launch has any of them. The program came here
    /// from making that data, and not from the launches before.
    std::vector<driver::Span> fresh;
  };

  /// Throws a Rejection when a launch cannot work: bad PTX, arguments that do not fit, a limit of the device.
  Pipeline(const Candidate& candidate, const driver::Device& device, Modules& modules, Memory& memory,
           const Sizes& sizes, bool is_recorded);

  void queue_step(driver::Stream& stream, std::size_t index);
  /// Its steps, without the variables that are set before them.
  void queue(driver::Stream& stream, const Stretch& stretch);
  /// Comes after a run. Only the first call does anything.
  void look_at_variables(driver::Stream& stream);

  [[nodiscard]] const Variables& variables() const { return variables_; }
  /// Whether its kernels change a variable that it gives a value. Empty while it takes a run to tell.
  [[nodiscard]] std::optional<bool> changes_symbols() const { return changes_symbols_; }
  /// Those of the timed steps come first.
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  [[nodiscard]] std::vector<Stretch> timed_stretches() const;
  /// All the timed steps. Empty where they differ in weight, or a variable is set among them.
  [[nodiscard]] const std::optional<Stretch>& as_one_group() const { return one_group_; }
  /// Of the timed steps.
  [[nodiscard]] double least_weight() const { return least_weight_; }

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] std::size_t steps() const { return steps_.size(); }
  /// The first so many steps are a run. The rest only prepare its outputs for comparing.
  [[nodiscard]] std::size_t timed_steps() const { return timed_steps_; }
  [[nodiscard]] const Resources& resources() const { return resources_; }
  [[nodiscard]] Code code() const { return code_; }
  [[nodiscard]] bool has_unfit_cubin() const { return has_unfit_cubin_; }
  /// True when its code asks L2 to evict some lines last.
  [[nodiscard]] bool keeps_lines() const { return keeps_lines_; }
  /// True when this step may start before the one before it ends, unless an event is put between them.
  [[nodiscard]] bool overlaps_previous(std::size_t index) const {
    return index < timed_steps_ && steps_[index].shape.programmatic;
  }

 private:
  struct Step {
    driver::Function function;
    driver::Shape shape;
    std::vector<std::string> arguments;
    std::vector<std::pair<driver::Span, std::uint8_t>> fills;
    std::vector<driver::Span> fresh;
  };

  void find_stretches(const std::vector<Launch>& launches);
  void add_symbols(const Launch& launch, const LoadedModule& loaded, Memory& memory, const Sizes& sizes);

  std::string id_;
  std::vector<Step> steps_;
  std::size_t timed_steps_ = 0;
  Variables variables_;
  std::optional<bool> changes_symbols_;
  std::vector<Stretch> stretches_;
  std::optional<Stretch> one_group_;
  double least_weight_ = 1;
  std::vector<void*> parameters_;
  Resources resources_{.occupancy = 1};
  Code code_ = Code::kPtx;
  bool has_unfit_cubin_ = false;
  bool keeps_lines_ = false;
};

}  // namespace ptxtune::worker
