#include "worker/trace.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "expr/evaluate.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

std::uint64_t observed(const StepObservation& step, Observation::Kind kind) {
  switch (kind) {
    case Observation::Kind::kElapsedNanos:
      if (!std::isfinite(step.ms) || step.ms < 0) throw Rejection(Status::kFault, "an event time is {} ms", step.ms);
      return static_cast<std::uint64_t>(std::llround(step.ms * 1e6));
    case Observation::Kind::kKernelLaunches:
      return step.tally.kernel_launches;
    case Observation::Kind::kHostWriteOps:
      return step.tally.host_writes;
    case Observation::Kind::kEventPairs:
      return step.event_pairs;
    case Observation::Kind::kTimingSyncs:
      return step.timing_syncs;
  }
  return 0;
}

std::uint64_t observed(const Observation& what, const std::vector<Launch>& launches,
                       const std::vector<StepObservation>& steps) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const bool named = std::find(what.steps.begin(), what.steps.end(), launches[i].label) != what.steps.end();
    if (named || (what.steps.empty() && launches[i].timed)) sum += observed(steps[i], what.kind);
  }
  return sum;
}

Json element_json(ElementType type, std::string_view bytes, std::size_t index) {
  Bits bits = 0;
  std::memcpy(&bits, bytes.data() + index * size_of(type), size_of(type));
  if (is_float(type)) {
    const double value = to_double(type, bits);
    return std::isfinite(value) ? Json(value) : Json(element_text(type, bits));
  }
  return is_signed_integer(type) ? Json(to_int64(type, bits)) : Json(bits);
}

Json& place_of(Json& root, const std::string& path) {
  Json* place = &root;
  for (std::size_t start = 0; start <= path.size();) {
    const std::size_t end = std::min(path.find('.', start), path.size());
    if (!place->is_object()) *place = Json::object();
    place = &(*place)[path.substr(start, end - start)];
    start = end + 1;
  }
  return *place;
}

std::string filled_in(const std::string& message, const std::map<std::string, std::string>& shown) {
  std::string text;
  std::size_t done = 0;
  for (std::size_t open = 0; (open = message.find('{', open)) != std::string::npos; ++open) {
    const std::size_t close = message.find('}', open);
    const auto value =
        close == std::string::npos ? shown.end() : shown.find(message.substr(open + 1, close - open - 1));
    if (value == shown.end() || open < done) continue;
    text += message.substr(done, open - done) + value->second;
    done = close + 1;
  }
  return text + message.substr(done);
}

}  // namespace

Trace::Trace(const std::vector<TraceField>& fields, const std::vector<Launch>& launches,
             const std::vector<StepObservation>& steps, const Reader& read) {
  for (const TraceField& field : fields) {
    Json value;
    if (const auto* constant = std::get_if<TraceConstant>(&field.source)) {
      value = constant->value;
    } else if (const auto* observation = std::get_if<Observation>(&field.source)) {
      value = observed(*observation, launches, steps);
    } else {
      const auto& first = std::get<DeviceValue>(field.source);
      const std::string bytes = read(first, std::max(field.elements, 1U));
      if (field.elements == 0) value = element_json(first.type, bytes, 0);
      for (std::uint32_t i = 0; i < field.elements; ++i) value.push_back(element_json(first.type, bytes, i));
    }
    place_of(json_, field.path) = note(field.path, value, field.names);
  }
}

Json Trace::note(const std::string& path, const Json& value, const std::map<std::int64_t, std::string>& names) {
  Json shown = value;
  if (value.is_structured()) {
    for (const auto& item : shown.items()) item.value() = note(path + "." + item.key(), item.value(), names);
  } else if (value.is_number_integer()) {
    const bool beyond = value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX;
    const std::int64_t number = beyond ? INT64_MAX : value.get<std::int64_t>();
    values_[path] = number;
    if (const auto name = names.find(number); name != names.end()) shown = name->second;
  } else if (value.is_boolean()) {
    values_[path] = value.get<bool>();
  } else if (value.is_string()) {
    values_[path] = value.get<std::string>();
  } else if (value.is_number()) {
    values_[path] = value.get<double>();
  }
  shown_[path] = shown.is_string() ? shown.get<std::string>() : shown.dump();
  return shown;
}

bool Trace::holds(const Condition& condition, const Constants& sizes) const {
  try {
    return expr::evaluate(condition.require, sizes, values_) != 0;
  } catch (const InputError& error) {
    // Such as a division by a count that this candidate left at 0.
    throw Rejection(Status::kWrongResult, "the condition '{}' cannot be worked out from its trace: {}",
                    condition.name.empty() ? condition.require : condition.name, error.what());
  }
}

void Trace::require(const std::vector<Condition>& conditions, const Constants& sizes) const {
  for (const Condition& condition : conditions) {
    if (holds(condition, sizes)) continue;
    std::map<std::string, std::string> shown = shown_;
    for (const auto& [name, value] : sizes) shown.emplace(name, std::to_string(value));
    const std::string why =
        condition.message.empty() ? "not " + condition.require : filled_in(condition.message, shown);
    throw Rejection(condition.over_limit ? Status::kOverLimit : Status::kWrongResult, "{}{}{}", condition.name,
                    condition.name.empty() ? "" : ": ", why);
  }
}

}  // namespace ptxtune::worker
