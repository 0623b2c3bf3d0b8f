#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "driver/device.hpp"
#include "driver/stream.hpp"
#include "worker/memory.hpp"
#include "worker/modules.hpp"

namespace ptxtune::worker {

/// The kernel that a launch runs. One that names no entry means the module's only one.
const ptx::EntrySignature& entry_of(const Launch& launch, const ptx::Signatures& signatures);

/// A candidate's launches, with everything resolved for this device and these buffers.
class Pipeline {
 public:
  /// Throws a Rejection when a launch cannot work: bad PTX, arguments that do not fit, a limit of the device.
  Pipeline(const Candidate& candidate, const driver::Device& device, Modules& modules, Memory& memory,
           const Sizes& sizes);

  /// Sets the modules' variables. Buffers must hold their initial contents.
  void set_symbols(driver::Stream& stream) const;
  /// Only those that take a buffer's contents, for when the inputs have changed.
  void refresh_symbols(driver::Stream& stream) const;
  void queue_step(driver::Stream& stream, std::size_t index);
  /// The timed steps.
  void queue_run(driver::Stream& stream);

  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] std::size_t steps() const { return steps_.size(); }
  /// The first so many steps are a run. The rest only prepare its outputs for comparing.
  [[nodiscard]] std::size_t timed_steps() const { return timed_steps_; }
  /// Launches and fills in one run.
  [[nodiscard]] std::size_t operations() const;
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
  };
  struct Assignment {
    CUdeviceptr target = 0;
    std::string bytes;
    driver::Span source;  ///< Instead of `bytes`.
  };

  void add_symbols(const Launch& launch, const LoadedModule& loaded, Memory& memory, const Sizes& sizes);

  std::string id_;
  std::vector<Step> steps_;
  std::size_t timed_steps_ = 0;
  std::vector<Assignment> symbols_;
  std::vector<void*> parameters_;
  Resources resources_{.occupancy = 1};
  Code code_ = Code::kPtx;
  bool has_unfit_cubin_ = false;
  bool keeps_lines_ = false;
};

}  // namespace ptxtune::worker
