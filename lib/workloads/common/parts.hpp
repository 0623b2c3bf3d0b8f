#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "spec/blueprint.hpp"

/// Shorthand for the parts that workloads build their plans from.
namespace ptxtune::workloads {

constexpr std::uint64_t ceil_div(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

/// Not initialised: a run must write what it reads.
inline Buffer device_buffer(std::string name, ElementType type, std::uint64_t len, Role role = Role::kScratch) {
  return {.name = std::move(name), .type = type, .len = static_cast<std::int64_t>(len), .role = role};
}

inline Buffer input_buffer(const std::string& name, ElementType type, std::string_view bytes, const StoreData& store) {
  Buffer buffer = device_buffer(name, type, bytes.size() / size_of(type), Role::kIn);
  buffer.init = bytes.empty() ? Init{FillInit{}} : Init{FileInit{store(name + ".bin", bytes)}};
  return buffer;
}

/// A launch's time in the checking run, so that every verdict is a profile.
inline TraceField step_time(const std::string& label) {
  return {.path = "step_nanos." + label, .source = Observation{Observation::Kind::kElapsedNanos, {label}}};
}

}  // namespace ptxtune::workloads
