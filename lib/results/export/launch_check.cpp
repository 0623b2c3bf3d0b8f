#include "export/launch_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "expr/evaluate.hpp"
#include "formats/families.hpp"
#include "formats/launch.hpp"
#include "formats/plan_files.hpp"
#include "formats/serialize.hpp"
#include "input/json_object.hpp"
#include "launch/evaluator.hpp"

namespace ptxtune::exporter {
namespace {

/// Works out what a candidate leaves to the runner.
struct OnDevice {
  const Constants& sizes;

  [[nodiscard]] std::int64_t value_of(const Quantity& quantity) const {
    const auto* text = std::get_if<std::string>(&quantity);
    return text != nullptr ? expr::evaluate(*text, sizes) : std::get<std::int64_t>(quantity);
  }

  void settle(Record& record) const {
    std::erase_if(record.patches, [&](const Patch& patch) {
      if (!patch.buffer.empty() || patch.offset > record.bytes.size() ||
          patch.size() > record.bytes.size() - patch.offset)
        return false;
      const Bits bits = to_bits(patch.type, value_of(patch.value));
      std::memcpy(&record.bytes[patch.offset], &bits, patch.size());
      return true;
    });
  }

  void settle(Arg& arg) const {
    if (auto* record = std::get_if<Record>(&arg)) settle(*record);
    if (const auto* size = std::get_if<SizeArg>(&arg))
      arg = ScalarArg{size->type, to_bits(size->type, value_of(size->value))};
  }

  void settle(Launch& launch) const {
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis) {
      std::string& formula = launch.grid_formulas.at(axis);
      if (!formula.empty()) launch.grid.at(axis) = static_cast<std::uint32_t>(value_of(std::exchange(formula, {})));
    }
    for (Arg& arg : launch.args) settle(arg);
    for (Symbol& symbol : launch.symbols) settle(symbol.value);
  }
};

/// What a kernel gets, however it was spelt. It takes a settled argument.
Record as_record(const Arg& arg) {
  if (const auto* number = std::get_if<ScalarArg>(&arg))
    return {std::string(reinterpret_cast<const char*>(&number->value), size_of(number->type))};
  if (const auto* address = std::get_if<BufferArg>(&arg))
    return Record::of({.buffer = address->buffer, .value = static_cast<std::int64_t>(address->offset)});
  return std::get<Record>(arg);
}

/// Formulas do not say which code a launch runs. They spell a struct of one field as that field, and a NaN as its bits.
void spell_alike(Launch& exported, const Launch& measured) {
  std::tie(exported.label, exported.ptx, exported.cubin, exported.entry) =
      std::tie(measured.label, measured.ptx, measured.cubin, measured.entry);
  for (std::size_t at = 0; at < std::min(exported.args.size(), measured.args.size()); ++at) {
    if (as_record(exported.args[at]) == as_record(measured.args[at])) exported.args[at] = measured.args[at];
  }
  for (std::size_t at = 0; at < std::min(exported.symbols.size(), measured.symbols.size()); ++at) {
    Arg& ours = exported.symbols[at].value;
    const Arg& theirs = measured.symbols[at].value;
    const bool is_copied = std::holds_alternative<BufferArg>(ours) || std::holds_alternative<BufferArg>(theirs);
    if (!is_copied && as_record(ours) == as_record(theirs)) ours = theirs;
  }
}

std::optional<std::string> difference_at(const std::string& path, const Json& exported, const Json& measured) {
  if (exported == measured) return std::nullopt;
  if (exported.is_object() && measured.is_object()) {
    Json keys = measured;
    keys.update(exported);
    for (const auto& member : keys.items()) {
      const std::string& key = member.key();
      if (auto found = difference_at(fmt::format("{}{}{}", path, path.empty() ? "" : ".", key),
                                     exported.value(key, Json()), measured.value(key, Json())))
        return found;
    }
    return std::nullopt;
  }
  if (exported.is_array() && measured.is_array() && (exported.empty() || exported[0].is_structured())) {
    if (exported.size() != measured.size())
      return fmt::format("'{}' would have {} entries, but {} were measured", path, exported.size(), measured.size());
    for (std::size_t at = 0; at < exported.size(); ++at) {
      if (auto found = difference_at(fmt::format("{}[{}]", path, at), exported[at], measured[at])) return found;
    }
    return std::nullopt;
  }
  const auto shown = [](const Json& json) { return json.is_null() ? "unset" : excerpt(compact_json(json)); };
  return fmt::format("'{}' would be {}, but was {} when it was measured", path, shown(exported), shown(measured));
}

}  // namespace

std::optional<std::string> first_difference(const formulas::Run& run, const Plan& plan, const Candidate& measured,
                                            std::uint32_t sm_count) {
  const Constants device{{std::string(formulas::kSmCount), sm_count}};
  const OnDevice runner{device};
  Constants constants = integers_of(plan.problem);
  constants.insert(device.begin(), device.end());
  const Config floats = floats_of(plan.problem);
  formulas::Evaluator evaluator(run.buffers, constants, floats);

  std::vector<Launch> ours;
  for (const formulas::Launch& launch : run.launches) {
    if (evaluator.takes_part(launch)) ours.push_back(evaluator.launch(launch));
  }
  std::vector<Launch> theirs = measured.launches;
  for (std::size_t at = 0; at < theirs.size(); ++at) {
    runner.settle(theirs[at]);
    if (at < ours.size()) spell_alike(ours[at], theirs[at]);
  }
  const auto to_json = [](const Launch& launch) { return as_json(launch); };
  if (auto found = difference_at("launches", json_list(ours, to_json), json_list(theirs, to_json))) return found;

  const std::vector<Buffer> planned = buffers_of(plan, measured);
  for (const formulas::Buffer& symbolic : run.buffers) {
    const auto named = std::ranges::find(planned, symbolic.name, &Buffer::name);
    if (named == planned.end()) return fmt::format("no buffer '{}' was measured", symbolic.name);
    Buffer buffer = *named;
    buffer.len = runner.value_of(buffer.len);
    if (auto* record = std::get_if<Record>(&buffer.init)) runner.settle(*record);
    if (!symbolic.contents) buffer.init = {};
    if (auto found = difference_at("buffers." + buffer.name, as_json(evaluator.buffer(symbolic)), as_json(buffer)))
      return found;
  }
  // A number that no launch holds was replaced above, and may have matched by chance.
  return evaluator.over_limit();
}

}  // namespace ptxtune::exporter
