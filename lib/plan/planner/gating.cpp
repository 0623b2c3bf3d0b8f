#include "planner/gating.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

namespace ptxtune::planner {
namespace {

gate::Argument known_bytes(const Arg& arg) {
  if (const auto* scalar = std::get_if<ScalarArg>(&arg))
    return gate::known_argument(scalar->value, size_of(scalar->type));
  if (const auto* size = std::get_if<SizeArg>(&arg)) {
    const auto* number = std::get_if<std::int64_t>(&size->value);
    if (number != nullptr) return gate::known_argument(static_cast<std::uint64_t>(*number), size_of(size->type));
  }
  const auto* record = std::get_if<Record>(&arg);
  if (record == nullptr) return {};
  gate::Argument bytes;
  for (const char byte : record->bytes) bytes.emplace_back(static_cast<std::uint8_t>(byte));
  for (const Patch& patch : record->patches) {
    const std::size_t end = std::min<std::size_t>(patch.offset + patch.size(), bytes.size());
    for (std::size_t i = patch.offset; i < end; ++i) bytes[i].reset();
  }
  return bytes;
}

std::vector<gate::Pointer> pointers_of(const Launch& launch) {
  std::vector<gate::Pointer> pointers;
  std::vector<std::string_view> buffers;
  const auto add = [&](std::uint32_t argument, std::uint64_t position, std::string_view buffer, std::uint64_t offset) {
    const auto number = static_cast<std::uint32_t>(std::find(buffers.begin(), buffers.end(), buffer) - buffers.begin());
    if (number == buffers.size()) buffers.push_back(buffer);
    pointers.push_back({argument, position, number, offset});
  };
  for (std::uint32_t i = 0; i < launch.args.size(); ++i) {
    if (const auto* arg = std::get_if<BufferArg>(&launch.args[i])) add(i, 0, arg->buffer, arg->offset);
    const auto* record = std::get_if<Record>(&launch.args[i]);
    if (record == nullptr) continue;
    for (const Patch& patch : record->patches) {
      const auto* offset = std::get_if<std::int64_t>(&patch.value);
      if (!patch.buffer.empty() && !patch.has_descriptor() && offset != nullptr)
        add(i, patch.offset, patch.buffer, *offset);
    }
  }
  return pointers;
}

}  // namespace

Gate judge_launch(const gate::Judge& judge, const Launch& launch) {
  gate::Launch known{.entry = launch.entry,
                     .block = launch.block,
                     .grid = launch.grid,
                     .pointers = pointers_of(launch),
                     .shared_bytes = launch.shared_bytes};
  for (std::size_t axis = 0; axis < known.grid.size(); ++axis) {
    if (!launch.knows_grid(axis)) known.grid[axis] = 0;
  }
  known.arguments.reserve(launch.args.size());
  for (const Arg& arg : launch.args) known.arguments.push_back(known_bytes(arg));
  gate::Finding finding = judge.judge(known);
  const GateVerdict verdict = finding.verdict == gate::Verdict::kClean    ? GateVerdict::kClean
                              : finding.verdict == gate::Verdict::kCaveat ? GateVerdict::kCaveat
                                                                          : GateVerdict::kRefused;
  return {verdict, std::move(finding.reason)};
}

}  // namespace ptxtune::planner
