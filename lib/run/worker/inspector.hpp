#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arrays/tolerance.hpp"
#include "arrays/variations.hpp"
#include "driver/device.hpp"
#include "driver/stream.hpp"
#include "protocol/worker_messages.hpp"

namespace ptxtune::worker {

/// Device memory with its element type.
struct Column {
  driver::Span span;
  ElementType type = ElementType::kU8;

  [[nodiscard]] std::uint64_t len() const { return span.bytes / size_of(type); }
  [[nodiscard]] Column first(std::uint64_t elements) const { return {{span.address, elements * size_of(type)}, type}; }
};

/// A sum over a buffer, and the lowest index at which something is amiss.
struct Finding {
  std::uint64_t sum = 0;
  std::optional<std::uint64_t> first;
};

/// How one array differs from another. An error is infinite where a NaN or an infinity mismatches.
struct Deviation {
  std::uint64_t mismatches = 0;
  std::optional<std::uint64_t> first;
  double abs_error = 0;
  double rel_error = 0;
  double excess = 0;      ///< The least `atol` that passes every element, beside the `rtol` that was used.
  bool constant = false;  ///< The compared array holds one value throughout.
};

/// Which errors a comparison passes over, besides those within its tolerance.
struct Leniency {
  bool finite_only = false;  ///< Those of elements that are expected to be NaN, infinite or nearly so.
  CUdeviceptr slack = 0;     ///< 0, or a double for each element: errors up to that.
  double near = 0;           ///< As in Comparison of ptx/runner/arguments.h.
};

struct Watched {
  driver::Span span;
  std::uint8_t guard_byte = 0;
  bool digest = false;
};

/// The host side of ptx/runner/kernels.cu. Calls that return something wait for it.
class Inspector {
 public:
  static constexpr std::size_t kGuardBytes = 4096;

  Inspector(driver::Stream& stream, driver::Module module, const driver::Device& device);

  /// Sets each element to a value that cannot pass for the expected one.
  void poison(Column target, CUdeviceptr expected);
  static Bits poison_for(ElementType type, Bits expected);
  Deviation compare(Column got, CUdeviceptr expected, const Tolerance& tolerance, Leniency leniency = {});
  Deviation compare_zeros(Column expected, const Tolerance& tolerance);
  /// Raises each element's `slack` to `factor` times its distance from the expected one.
  void widen(CUdeviceptr slack, Column got, CUdeviceptr expected, double factor);
  /// Flips some of the lowest `bits` bits of each normal float. The same call again flips them back.
  void jiggle(Column floats, int bits, std::uint64_t seed);
  /// Queues the setting of every element.
  void set(Column target, Bits value);
  /// As varied(), but floats may be rounded otherwise.
  void vary(Column target, const Variation& variation);
  /// Zeros for integers.
  Magnitudes magnitudes(Column values);
  /// True when all elements have the same bits.
  bool is_constant(Column values) { return compare(values, values.span.address, {}).constant; }
  /// `initial` is 0 where the buffer starts as poison.
  Survey survey(Column expected, CUdeviceptr initial);
  /// Without a name.
  Answer sketch(Column expected, const Tolerance& tolerance);
  /// Queues the filling of every SM's shared memory.
  void fill_shared(std::uint8_t byte);
  /// As byte_digest().
  std::uint64_t digest(driver::Span span);
  /// The sum of row_hash(), and with `sorted` the first row that does not follow its predecessor.
  Finding hash_rows(std::span<const Column> columns, std::uint64_t rows, bool sorted);
  Bits element(Column column, std::uint64_t index);

  /// Sets the buffers that inspect() looks at.
  void watch(const std::vector<Watched>& entries);
  /// For each watched buffer, a digest and the first changed byte of its two guard bands taken as one.
  std::vector<Finding> inspect();

  void stay_busy(double seconds);
  /// How long the GPU takes for a fixed number of cycles. That shows a change of clock sooner than NVML, and without
  /// it.
  double pace_ms();
  void launch_empty();
  /// Queues a read of one word in each line of the span.
  void read_through(driver::Span span, std::uint64_t line_bytes = 128);

 private:
  template <typename... Args>
  void launch(const driver::Function& kernel, std::uint64_t items, std::uint32_t rows, Args... args);
  std::string contents(driver::Span span);
  CUdeviceptr cleared_findings(std::size_t count);
  std::vector<Finding> read_findings(std::size_t count);

  driver::Stream& stream_;
  std::uint32_t sm_count_;
  std::uint32_t shared_bytes_;  ///< The most that a block can have.
  driver::Module module_;
  driver::Function poison_, compare_, digest_, hash_rows_, inspect_, stay_busy_, count_cycles_, read_lines_, widen_,
      jiggle_, survey_, sketch_, fill_shared_, set_elements_, shrink_, draw_, take_census_;
  std::array<driver::Event, 4> pace_events_;
  driver::DeviceMemory findings_;
  driver::DeviceMemory watched_;
  std::size_t watched_count_ = 0;
  std::uint64_t longest_digest_ = 0;
};

}  // namespace ptxtune::worker
