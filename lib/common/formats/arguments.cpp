#include "formats/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "formats/wire.hpp"

namespace ptxtune {
namespace {

std::size_t argument_bytes(const Arg& arg) {
  return std::visit(wire::Overloaded{[](const BufferArg&) { return sizeof(std::uint64_t); },
                                     [](const Record& record) { return record.bytes.size(); },
                                     [](const auto& number) { return size_of(number.type); }},
                    arg);
}

/// An address counts as u64. Empty for a struct.
std::optional<ElementType> argument_type(const Arg& arg) {
  using Type = std::optional<ElementType>;
  return std::visit(wire::Overloaded{[](const BufferArg&) -> Type { return ElementType::kU64; },
                                     [](const Record&) -> Type { return std::nullopt; },
                                     [](const auto& number) -> Type { return number.type; }},
                    arg);
}

bool can_stand_for(ElementType given, ElementType taken) {
  if (size_of(given) != size_of(taken)) return false;
  // C has no type for a half, so its bits often travel as an unsigned short, in either direction.
  if (given == ElementType::kU16 || taken == ElementType::kU16 || taken == ElementType::kU8) return true;
  return is_float(given) ? given == taken : !is_float(taken) || size_of(taken) <= 2;
}

std::optional<std::string> size_mismatch(const Launch& launch, const std::vector<std::size_t>& parameter_bytes) {
  const char* whose = launch.ptx.empty() && !launch.cubin.empty() ? "kernel's" : "PTX";
  const std::size_t given = launch.args.size();
  const std::size_t taken = parameter_bytes.size();
  for (std::size_t i = 0; i < std::max(given, taken); ++i) {
    const std::size_t argument = i < given ? argument_bytes(launch.args[i]) : 0;
    const std::size_t parameter = i < taken ? parameter_bytes[i] : 0;
    if (i < given && i < taken && argument == parameter) continue;
    const std::string counts = given == taken ? "" : fmt::format(" ({} arguments for {} parameters)", given, taken);
    const auto* record = i < given ? std::get_if<Record>(&launch.args[i]) : nullptr;
    const bool wants_address = record != nullptr && argument == TensorMap::kBytes && !record->patches.empty() &&
                               parameter == sizeof(std::uint64_t);
    return fmt::format("argument {} of '{}' has {} bytes, but the {} parameter has {} bytes{}{}", i + 1, launch.entry,
                       argument, whose, parameter, counts,
                       wants_address ? "; to pass its address, make it the init of a u8 buffer" : "");
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> declared_types(const std::string& kernel, std::size_t count) {
  std::string text = ptx::demangled(kernel);
  for (const std::string_view qualifier : {" const", " volatile", " restrict", " __restrict"}) {
    erase_all(text, qualifier);
  }
  // From the end, because template arguments before the list may hold brackets and commas too.
  std::vector<std::string> types;
  int depth = 0;
  for (std::size_t at = text.size(), end = at - 1; at-- > 0;) {
    depth += text[at] == ')' || text[at] == '>' ? 1 : text[at] == '(' || text[at] == '<' ? -1 : 0;
    if (depth > 1 || (depth == 1 && text[at] != ',')) continue;
    if (at < end) types.emplace(types.begin(), trimmed(std::string_view(text).substr(at + 1, end - at - 1)));
    if (depth < 1) break;
    end = at;
  }
  return types.size() == count ? types : std::vector<std::string>(count);
}

std::optional<ElementType> pointee_type_of(std::string_view declared) {
  if (const auto scalar = element_type_of(declared)) return scalar;
  const bool is_vector = declared.ends_with('2') || declared.ends_with('3') || declared.ends_with('4');
  const auto lane = is_vector ? element_type_of(declared.substr(0, declared.size() - 1)) : std::nullopt;
  return lane && is_float(*lane) ? lane : std::nullopt;
}

std::optional<ElementType> element_type_of(std::string_view declared) {
  using enum ElementType;
  static const std::map<std::string_view, ElementType> kScalars{{"short", kI16},
                                                                {"unsigned short", kU16},
                                                                {"int", kI32},
                                                                {"unsigned int", kU32},
                                                                {"long", kI64},
                                                                {"unsigned long", kU64},
                                                                {"long long", kI64},
                                                                {"unsigned long long", kU64},
                                                                {"float", kF32},
                                                                {"double", kF64},
                                                                {"__half", kF16},
                                                                {"_Float16", kF16},
                                                                {"__nv_bfloat16", kBF16},
                                                                {"__nv_fp8_e4m3", kF8E4M3},
                                                                {"__nv_fp8_e5m2", kF8E5M2},
                                                                {"cutlass::half_t", kF16},
                                                                {"cutlass::bfloat16_t", kBF16}};
  const auto found = kScalars.find(declared);
  return found != kScalars.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::string> argument_mismatch(const Launch& launch, const ptx::EntrySignature& entry) {
  if (auto mismatch = size_mismatch(launch, entry.parameter_bytes)) return mismatch;
  const std::vector<std::string> declared = declared_types(entry.name, entry.parameter_bytes.size());
  for (std::size_t i = 0; i < launch.args.size(); ++i) {
    std::string ptx_type = entry.parameter_types[i];
    if (ptx_type.starts_with('s')) ptx_type[0] = 'i';
    const bool is_pointer = declared[i].ends_with('*');
    std::optional<ElementType> taken = is_pointer ? ElementType::kU64 : element_type_of(declared[i]);
    if (!taken) taken = parse_element_type(ptx_type);
    const std::optional<ElementType> given = argument_type(launch.args[i]);
    if (!given || !taken || size_of(*given) != size_of(*taken) || can_stand_for(*given, *taken)) continue;

    const auto* buffer = std::get_if<BufferArg>(&launch.args[i]);
    return fmt::format(
        "argument {} of '{}' is {}, but the parameter is {}; check the order and the types of the arguments", i + 1,
        launch.entry,
        buffer != nullptr ? fmt::format("the address of '{}'", buffer->buffer) : std::string(name_of(*given)),
        declared[i].empty() ? std::string(name_of(*taken))
                            : fmt::format("{} ({})", declared[i], is_pointer ? "an address" : name_of(*taken)));
  }
  return std::nullopt;
}

std::vector<std::string> pointer_doubts(const Launch& launch, const ptx::EntrySignature& entry,
                                        const std::vector<Buffer>& buffers) {
  std::vector<std::string> doubts;
  const std::vector<std::string> declared = declared_types(entry.name, entry.parameter_bytes.size());
  for (std::size_t i = 0; i < std::min(launch.args.size(), declared.size()); ++i) {
    const auto* address = std::get_if<BufferArg>(&launch.args[i]);
    if (address == nullptr || !declared[i].ends_with('*')) continue;
    const auto buffer = std::ranges::find(buffers, address->buffer, &Buffer::name);
    const auto target = pointee_type_of(std::string_view(declared[i]).substr(0, declared[i].size() - 1));
    // A buffer of bytes holds whatever the kernel likes.
    if (buffer == buffers.end() || !target || (size_of(buffer->type) == 1 && !is_float(buffer->type)) ||
        can_stand_for(buffer->type, *target))
      continue;
    doubts.push_back(fmt::format("argument {} is the {} buffer '{}', but the parameter is {}; should its type be {}?",
                                 i + 1, name_of(buffer->type), buffer->name, declared[i], name_of(*target)));
  }
  return doubts;
}

}  // namespace ptxtune
