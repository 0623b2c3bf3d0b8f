#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "worker/memory.hpp"

namespace ptxtune::worker {

/// The values that a candidate's launches give their modules' variables.
///
/// A `__constant__` variable with one value is set once. Any other is set in every run, by copies on the device, which
/// a held stream can queue.
class Variables {
 public:
  /// Bytes, or else a buffer's initial contents.
  struct Value {
    std::string bytes;
    BufferArg source;
    bool operator==(const Value&) const = default;
  };
  struct Variable {
    driver::Span span;
    bool is_writable = false;  ///< It may be a `__device__` one.
  };

  explicit Variables(Memory& memory) : memory_(&memory) {}

  /// For each Symbol, in the order of the steps. Throws a Rejection for a value that is too long.
  void give(std::size_t step, const Symbol& symbol, Variable variable, Value value);
  /// Comes after the last give(). Puts the values that runs need on the device.
  void stage();
  /// Frees those of all candidates so far.
  static void release_staged(Memory& memory);

  /// Sets those that are set once. Buffers must hold their initial contents.
  void set_lasting(driver::Stream& stream) const;
  /// Only those of them that take a buffer's contents.
  void refresh_lasting(driver::Stream& stream) const;

  [[nodiscard]] std::size_t copies_before(std::size_t step) const { return by_step_.count(step); }
  void queue_before(driver::Stream& stream, std::size_t step) const;

  /// Whether every run sets the variable at this address.
  [[nodiscard]] bool resets(CUdeviceptr address) const;
  [[nodiscard]] bool has_writable() const;
  /// After a run: true when one no longer holds the last value that it was given.
  [[nodiscard]] bool were_changed(driver::Stream& stream) const;

 private:
  struct Setting {
    std::size_t step = 0;
    Value value;
  };
  struct History {
    bool is_writable = false;
    std::vector<Setting> settings;

    [[nodiscard]] bool is_lasting() const { return !is_writable && settings.size() == 1; }
  };
  struct Copy {
    CUdeviceptr target = 0;
    driver::Span staged;
    BufferArg source;  ///< Instead of that.
  };

  /// Empty for a value that is bytes. Once a run is under way, the buffer itself may have changed.
  [[nodiscard]] driver::Span contents_of(const BufferArg& source, bool is_under_way) const;

  Memory* memory_;
  std::map<CUdeviceptr, History> histories_;
  std::multimap<std::size_t, Copy> by_step_;
};

}  // namespace ptxtune::worker
