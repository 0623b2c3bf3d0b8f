#include "program/aftermath.hpp"

#include <algorithm>
#include <cmath>

#include "arrays/elements.hpp"
#include "arrays/tolerance.hpp"
#include "capture/types.hpp"
#include "program/printout.hpp"

namespace ptxtune::program {
namespace {

double typical_size(const std::string& bytes, ElementType type) {
  return is_float(type) ? magnitudes_of(type, bytes).typical : 0;
}

}  // namespace

/// Against the first run. An element that holds zeros there, and poison in the second, was never written.
std::optional<std::string> Aftermath::difference(std::size_t index, const std::string& contents) const {
  const recording::Result& result = first_.results[index];
  const std::string expected = first_.contents(result.digest);
  if (contents.size() != expected.size()) return std::nullopt;
  const auto known = rules_.types.find(result.memory);
  ElementType type =
      known != rules_.types.end() ? known->second : capture::float_type_of(expected, "").value_or(ElementType::kU8);
  if (expected.size() % size_of(type) != 0) type = ElementType::kU8;
  const std::size_t size = size_of(type);
  const std::size_t count = expected.size() / size;
  // A few numbers that are read again and again are a solver's residuals, which end as rounding noise.
  if (is_float(type) && count <= kFewElements && result.copies > 2) return std::nullopt;

  const std::string second = second_.trace.contents(second_.trace.results[index].digest);
  if (second.size() != expected.size()) return "in the length of a result";
  const Bits poison = element_at(std::string(size, static_cast<char>(kPoisonByte)), size, 0);
  const double rtol = std::max(kCoarseTolerance, rules_.check.rtol.value_or(0));
  const double atol = std::max(kCoarseTolerance * typical_size(expected, type), rules_.check.atol.value_or(0));
  std::size_t wrong = 0;
  std::size_t example = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Bits want = element_at(expected, size, i);
    const Bits got = element_at(contents, size, i);
    if (got == want || (want == 0 && element_at(second, size, i) == poison)) continue;
    const double wanted = to_double(type, want);
    const double found = to_double(type, got);
    if (is_float(type) &&
        (std::abs(found - wanted) <= atol + rtol * std::abs(wanted) || (std::isnan(found) && std::isnan(wanted))))
      continue;
    if (wrong++ == 0) example = i;
  }
  if (static_cast<double>(wrong) <= rules_.check.mismatches.value_or(0) * static_cast<double>(count))
    return std::nullopt;
  return fmt::format("in {} of {} elements, such as {} for {} at {}", wrong, count,
                     element_text(type, element_at(contents, size, example)),
                     element_text(type, element_at(expected, size, example)), example);
}

bool Aftermath::is_steady() const {
  const std::vector<recording::Result>& again = second_.trace.results;
  if (again.size() != first_.results.size()) return false;
  for (std::size_t i = 0; i < again.size(); ++i) {
    if (again[i].digest != first_.results[i].digest && difference(i, second_.trace.contents(again[i].digest)))
      return false;
  }
  return true;
}

/// Results are paired in the order of their last copies. Where the runs have not as many, only the last ones are.
std::optional<std::string> Aftermath::other_results(const Run& run) const {
  const std::vector<recording::Result>& again = second_.trace.results;
  const std::vector<recording::Result>& others = run.trace.results;
  if (again.size() != first_.results.size() || again.empty() || others.empty()) return std::nullopt;
  for (std::size_t i = others.size() == again.size() ? 0 : again.size() - 1; i < again.size(); ++i) {
    const recording::Result& other = others[others.size() - again.size() + i];
    if (other.digest == again[i].digest || rules_.unchecked.contains(again[i].memory)) continue;
    const std::optional<std::string> how = difference(i, run.trace.contents(other.digest));
    if (how && !difference(i, second_.trace.contents(again[i].digest)))
      return fmt::format(
          "copies other results to the host than as written, {}; if rounding explains that, give a spec's [check] an "
          "rtol above {}",
          *how, kCoarseTolerance);
  }
  return std::nullopt;
}

}  // namespace ptxtune::program
