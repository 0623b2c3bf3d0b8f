#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capture/code.hpp"
#include "launch/launch.hpp"

namespace ptxtune::capture {

/// Memory as a scene found it. It becomes a buffer.
struct Part {
  recording::Memory memory;
  recording::Snapshot before;
  std::optional<recording::Snapshot> after;
  std::string name;
  std::optional<ElementType> type;  ///< Where a signature or a tensor map gives it.
  std::string kernel;               ///< The first that takes it.
  std::size_t takers = 0;           ///< Launches.

  [[nodiscard]] bool is_variable() const { return !memory.variable.empty(); }
  [[nodiscard]] bool has_changed() const { return after && after->digest != before.digest; }
  [[nodiscard]] bool is_written() const { return has_changed() && (!is_variable() || takers > 0); }
  /// Bytes, where its type is unknown or does not fit.
  [[nodiscard]] ElementType element_type() const;
  /// Those that are not numbers of its type.
  [[nodiscard]] std::vector<recording::Pointer> pointers() const;
};

/// Keeps bytes under a name like this one, and gives their path.
using Store = std::function<std::string(const std::string& name, const recording::Snapshot& contents)>;

/// One recorded scene, in the terms of a plan. The trace must outlive it.
class Take {
 public:
  /// `suffix` ends each part's name. Throws InputError for what cannot be recorded.
  Take(const Trace& trace, const RecordedScene& scene, KernelCode& code, const std::string& suffix);

  /// Callers may change names and types.
  std::vector<Part> parts;

  /// Looks at the contents of changed parts whose types are unknown. The recording must have its outputs.
  void settle_output_types();

  [[nodiscard]] Buffer buffer_of(const Part& part, Role role, const Store& store) const;
  /// With each one's kernel. Their `ptx` and `cubin` are empty.
  [[nodiscard]] std::vector<std::pair<std::uint32_t, Launch>> launches(KernelCode& code) const;

 private:
  void describe_parts(const recording::Launch& launch);
  [[nodiscard]] const Part& part_of(MemoryId id) const;
  [[nodiscard]] Record record_of(std::string bytes, const std::vector<recording::Pointer>& pointers,
                                 std::uint64_t start) const;
  [[nodiscard]] std::vector<Arg> arguments_of(const recording::Launch& launch, KernelCode& code) const;

  const Trace* trace_;
  const RecordedScene* scene_;
  std::map<MemoryId, std::size_t> first_parts_;
  std::map<std::uint32_t, std::vector<std::string>> declared_;  ///< By kernel: its parameters' C++ types.
};

}  // namespace ptxtune::capture
