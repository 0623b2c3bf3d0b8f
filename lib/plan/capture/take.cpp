#include "capture/take.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/error.hpp"
#include "capture/types.hpp"
#include "formats/arguments.hpp"
#include "recording/names.hpp"

namespace ptxtune::capture {
namespace {

/// Without its namespaces, and fit to be a key in TOML.
std::string short_name(const std::string& stem) {
  constexpr std::size_t kLongest = 40;
  std::string name = stem.substr(stem.rfind(':') + 1, kLongest);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

std::optional<ElementType> target_type(std::string_view declared) {
  if (!declared.ends_with('*')) return std::nullopt;
  declared.remove_suffix(1);
  if (declared == "char" || declared == "unsigned char" || declared == "bool") return ElementType::kU8;
  return declared == "signed char" ? ElementType::kI8 : pointee_type_of(declared);
}

/// The rest may be anything, such as memory that was never written.
std::string changed_words(std::string_view before, std::string_view after) {
  constexpr std::size_t kWord = 8;
  std::string changed;
  for (std::size_t at = 0; at < after.size(); at += kWord) {
    if (before.substr(at, kWord) != after.substr(at, kWord)) changed += after.substr(at, kWord);
  }
  return changed;
}

/// It holds what its module gives it.
bool is_untouched_variable(const Part& part) {
  return part.is_variable() && !part.before.was_written && !part.has_changed() && part.takers == 0;
}

}  // namespace

ElementType Part::element_type() const { return type && memory.bytes % size_of(*type) == 0 ? *type : ElementType::kU8; }

std::vector<recording::Pointer> Part::pointers() const {
  const bool holds_numbers = type && *type != ElementType::kU8 && (is_float(*type) || size_of(*type) < sizeof(void*));
  return holds_numbers ? std::vector<recording::Pointer>() : before.pointers;
}

Take::Take(const Trace& trace, const RecordedScene& scene, KernelCode& code, const std::string& suffix)
    : trace_(&trace), scene_(&scene) {
  std::map<MemoryId, std::size_t> last_parts;
  for (const auto& event : scene.events) {
    if (const auto* launch = std::get_if<recording::Launch>(&event)) {
      if (!declared_.contains(launch->kernel)) code.require_recordable(launch->kernel);
      describe_parts(*launch);
    } else if (const auto* snapshot = std::get_if<recording::Snapshot>(&event); snapshot && snapshot->is_after) {
      parts[last_parts.at(snapshot->memory)].after = *snapshot;
    } else if (snapshot != nullptr) {
      first_parts_.emplace(snapshot->memory, parts.size());
      last_parts[snapshot->memory] = parts.size();
      parts.push_back({trace.memories.at(snapshot->memory), *snapshot});
    }
  }
  std::map<std::string, int> uses;
  for (Part& part : parts) {
    if (part.is_variable()) part.name = short_name(recording::stem_of(part.memory.variable));
    if (part.name.empty()) part.name = "memory";
    if (const int use = ++uses[part.name]; use > 1) part.name += fmt::format("-{}", use);
    part.name += suffix;
  }
}

void Take::describe_parts(const recording::Launch& launch) {
  const recording::Kernel& kernel = trace_->kernels.at(launch.kernel);
  if (!declared_.contains(launch.kernel)) declared_[launch.kernel] = declared_types(kernel.name, kernel.sizes.size());
  std::set<MemoryId> taken;
  for (const recording::Pointer& pointer : launch.pointers) {
    Part& part = parts[first_parts_.at(pointer.memory)];
    const auto index = std::ranges::upper_bound(kernel.offsets, pointer.at) - kernel.offsets.begin() - 1;
    part.takers += taken.insert(pointer.memory).second ? 1 : 0;
    if (part.name.empty()) {
      part.name = fmt::format("{}_{}", short_name(trace_->stems[launch.kernel]), index + 1);
      part.kernel = kernel.name;
    }
    const std::optional<ElementType> type =
        pointer.map.shape.empty() ? target_type(declared_[launch.kernel][index]) : type_of(pointer.map);
    // Of two types in one allocation, only bytes are right for both.
    if (type)
      part.type = part.type.value_or(*type) == *type && pointer.offset % size_of(*type) == 0 ? *type : ElementType::kU8;
  }
}

void Take::settle_output_types() {
  for (Part& part : parts) {
    if (!part.type && part.has_changed() && part.before.pointers.empty())
      part.type = float_type_of(
          changed_words(trace_->contents(part.before.digest), trace_->contents(part.after.value().digest)),
          part.kernel);
  }
}

const Part& Take::part_of(MemoryId id) const { return parts[first_parts_.at(id)]; }

Record Take::record_of(std::string bytes, const std::vector<recording::Pointer>& pointers, std::uint64_t start) const {
  Record record{std::move(bytes)};
  for (const recording::Pointer& pointer : pointers) {
    if (pointer.at - start >= record.bytes.size()) continue;
    Patch patch{pointer.at - start, part_of(pointer.memory).name, static_cast<std::int64_t>(pointer.offset)};
    if (!pointer.map.shape.empty()) {
      patch.type = type_of(pointer.map);
      patch.descriptor = tensor_map_of(pointer.map);
    }
    if (patch.offset + patch.size() > record.bytes.size()) continue;
    record.bytes.replace(patch.offset, patch.size(), patch.size(), '\0');
    record.patches.push_back(std::move(patch));
  }
  return record;
}

Buffer Take::buffer_of(const Part& part, Role role, const Store& store) const {
  constexpr std::uint64_t kMostWithPointers = std::uint64_t{16} << 20U;
  const ElementType type = part.element_type();
  Buffer buffer{part.name, type, static_cast<std::int64_t>(part.memory.bytes / size_of(type)), role, FillInit{}};
  // In a large array, a few numbers may look like addresses.
  const std::vector<recording::Pointer> pointers = part.pointers();
  if (!pointers.empty() && part.memory.bytes <= kMostWithPointers) {
    buffer.init = record_of(trace_->contents(part.before.digest), pointers, 0);
  } else if (!part.before.is_zeros) {
    buffer.init = FileInit{store(part.name + ".bin", part.before)};
  }
  return buffer;
}

std::vector<Arg> Take::arguments_of(const recording::Launch& launch, KernelCode& code) const {
  const recording::Kernel& kernel = trace_->kernels[launch.kernel];
  const std::vector<std::string>& in_ptx = code.parameter_types(launch.kernel);
  std::vector<Arg> arguments;
  for (std::size_t i = 0; i < kernel.sizes.size(); ++i) {
    Record record =
        record_of(launch.parameters.substr(kernel.offsets[i], kernel.sizes[i]), launch.pointers, kernel.offsets[i]);
    const std::string& declared = declared_.at(launch.kernel)[i];
    std::optional<ElementType> type = element_type_of(declared);
    if (!type && i < in_ptx.size()) type = parse_element_type(in_ptx[i]);
    if (record.patches.size() == 1 && record.bytes.size() == sizeof(void*) &&
        (declared.ends_with('*') || type == ElementType::kU64)) {
      const Patch& patch = record.patches.front();
      arguments.emplace_back(BufferArg{patch.buffer, static_cast<std::uint64_t>(std::get<std::int64_t>(patch.value))});
    } else if (record.patches.empty() && type && size_of(*type) == record.bytes.size()) {
      ScalarArg scalar{*type};
      std::memcpy(&scalar.value, record.bytes.data(), record.bytes.size());
      arguments.emplace_back(scalar);
    } else {
      arguments.emplace_back(std::move(record));
    }
  }
  return arguments;
}

std::vector<std::pair<std::uint32_t, Launch>> Take::launches(KernelCode& code) const {
  std::vector<std::pair<std::uint32_t, Launch>> made;
  std::map<MemoryId, Symbol> symbols;
  std::vector<Fill> fills;
  auto next_part = parts.begin();
  for (const auto& event : scene_->events) {
    if (const auto* fill = std::get_if<recording::Fill>(&event))
      fills.push_back({part_of(fill->memory).name, fill->byte});
    if (const auto* snapshot = std::get_if<recording::Snapshot>(&event); snapshot != nullptr && !snapshot->is_after) {
      if (const Part& part = *next_part++; part.is_variable() && !is_untouched_variable(part))
        symbols[part.memory.id] = {part.memory.variable, BufferArg{part.name}, symbols.contains(part.memory.id)};
    }
    const auto* recorded = std::get_if<recording::Launch>(&event);
    if (recorded == nullptr) continue;
    const recording::Kernel& kernel = trace_->kernels[recorded->kernel];
    const recording::Shape& shape = recorded->shape;
    Launch launch{.entry = kernel.name,
                  .grid = shape.grid,
                  .block = shape.block,
                  .shared_bytes = shape.shared_bytes,
                  .cooperative = shape.cooperative,
                  .programmatic = shape.programmatic && !made.empty(),
                  .prefer_shared = shape.prefer_shared,
                  .cluster = shape.cluster[0] != 0 ? std::optional(shape.cluster) : std::nullopt,
                  .args = arguments_of(*recorded, code),
                  .fills = std::exchange(fills, {})};
    for (auto& [id, symbol] : symbols) {
      if (trace_->memories.at(id).module != kernel.module) continue;
      launch.symbols.push_back(symbol);
      symbol.always = false;
    }
    made.emplace_back(recorded->kernel, std::move(launch));
  }
  return made;
}

}  // namespace ptxtune::capture
