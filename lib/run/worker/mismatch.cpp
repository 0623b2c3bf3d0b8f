#include "worker/mismatch.hpp"

#include <algorithm>
#include <cmath>
#include "worker/kinship.hpp"

namespace ptxtune::worker {
namespace {

/// To one significant digit, which is all that a tolerance needs.
double rounded_up(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)));
  return std::ceil(value / unit) * unit;
}

std::string facts_of(const ValuesCheck& check, Column got, const Expected& expected, const Deviation& deviation,
                     Inspector& inspector) {
  const auto element_at = [&](std::uint64_t index) {
    return fmt::format("{} {}: got {}, expected {}", check.any_order.empty() ? "index" : "sorted index", index,
                       element_text(got.type, inspector.element(got, index)),
                       element_text(got.type, inspector.element(expected.values, index)));
  };
  // Only the worst elements fail a tolerance that is just too tight for all.
  Tolerance nearly = expected.tolerance;
  nearly.atol = std::nextafter(deviation.excess, 0);
  const std::uint64_t first = deviation.first.value_or(0);
  const std::uint64_t worst =
      inspector.compare(got, expected.values.span.address, nearly, expected.leniency).first.value_or(first);
  const std::string count =
      fmt::format("buffer '{}': {} of {} elements mismatch", check.buffer, deviation.mismatches, got.len());
  if (worst == first) return fmt::format("{}, first and worst at {}", count, element_at(first));
  return fmt::format("{}, first at {}; worst at {}", count, element_at(first), element_at(worst));
}

std::string advice_of(const ValuesCheck& check, Column got, const Expected& expected, const Deviation& deviation,
                      Inspector& inspector) {
  const auto is_nan = [&](Column column) {
    return std::isnan(to_double(got.type, inspector.element(column, deviation.first.value_or(0))));
  };
  if (is_nan(got) && is_nan(expected.values)) return "NaN equals NaN only with equal_nan";
  if (!std::isfinite(deviation.excess)) return "no tolerance passes a NaN or an infinity";
  const auto contents = [&](const Column& column) {
    return inspector.hash_rows({&column, 1}, column.len(), false).sum;
  };
  if (contents(got) == contents(expected.values)) {
    return check.any_order.empty() ? "these are the right elements in another order; any_order would pass them"
                                   : "these are the right elements in the wrong rows";
  }
  // With room to spare, because other runs and the audit's inputs have other errors.
  const double atol = rounded_up(2 * std::max(deviation.excess, expected.noise));
  const std::string rtol = expected.tolerance.rtol > 0 ? fmt::format("rtol = {:g}, ", expected.tolerance.rtol) : "";
  std::string advice = fmt::format("{}atol = {:.1g} would pass", rtol, atol);
  const Deviation zeros = inspector.compare_zeros(expected.values, {expected.tolerance.rtol, atol});
  if (zeros.abs_error > 0 && zeros.mismatches == 0) advice += ", but so would an output of zeros";
  if (expected.noise == 0) return advice;
  return fmt::format("the reference's output varies between runs, by up to {:.2g}; {}", expected.noise, advice);
}

std::optional<Mismatch::Element> first_of(const ValuesCheck& check, Column got, const Expected& expected,
                                          const Deviation& deviation, Inspector& inspector) {
  if (!check.any_order.empty() || !deviation.first) return std::nullopt;
  const std::uint64_t index = *deviation.first;
  return Mismatch::Element{check.buffer, index, inspector.element(got, index),
                           inspector.element(expected.values, index)};
}

}  // namespace

Mismatch::Mismatch(const ValuesCheck& check, Column got, const Expected& expected, const Deviation& deviation,
                   Inspector& inspector)
    : Mismatch(facts_of(check, got, expected, deviation, inspector),
               advice_of(check, got, expected, deviation, inspector),
               first_of(check, got, expected, deviation, inspector)) {
  may_have_cancelled_ = worker::may_have_cancelled(expected, deviation);
}

Mismatch::Mismatch(std::string facts, const std::string& advice, std::optional<Element> first)
    : Rejection(Status::kWrongResult, "{} ({})", facts, advice), facts_(std::move(facts)), first_(std::move(first)) {}

Rejection Mismatch::because(std::string_view cause) const { return {Status::kWrongResult, "{} ({})", facts_, cause}; }

}  // namespace ptxtune::worker
