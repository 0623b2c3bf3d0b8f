#include "worker/kinship.hpp"

#include <algorithm>
#include <cmath>

#include "arrays/elements.hpp"
#include "arrays/likeness.hpp"
#include "input/text_file.hpp"
#include "worker/row_order.hpp"

namespace ptxtune::worker {
namespace {

bool is_within_share(const Deviation& deviation, std::uint64_t len, double share) {
  constexpr std::uint64_t kFewestWithOneMiss = 16;
  return std::isfinite(deviation.abs_error) && len >= kFewestWithOneMiss &&
         static_cast<double>(deviation.mismatches) <= std::max(1.0, share * static_cast<double>(len));
}

bool match(const HostColumn& got, const HostColumn& expected, const Tolerance& tolerance) {
  const std::size_t width = size_of(got.type);
  for (std::uint64_t i = 0; i < got.bytes.size() / width; ++i) {
    const Bits own = element_at(got.bytes, width, i);
    const Bits other = element_at(expected.bytes, width, i);
    if (own == other) continue;
    const double wanted = to_double(got.type, other);
    if (!is_float(got.type) ||
        !(std::fabs(to_double(got.type, own) - wanted) <= tolerance.atol + tolerance.rtol * std::fabs(wanted)))
      return false;
  }
  return true;
}

/// None for a buffer that the kernel reaches in another way, as through a struct.
std::optional<ptx::Parameters> parameters_for(const std::string& buffer, const Launch& launch) {
  ptx::Parameters parameters{launch.entry, {}};
  for (std::uint32_t i = 0; i < launch.args.size(); ++i) {
    const auto* address = std::get_if<BufferArg>(&launch.args[i]);
    if (address != nullptr && address->buffer == buffer) parameters.indexes.push_back(i);
  }
  return parameters.indexes.empty() ? std::nullopt : std::optional(parameters);
}

}  // namespace

bool may_have_cancelled(const Expected& expected, const Deviation& deviation) {
  constexpr double kMostShare = 0.005;
  return expected.tolerance.follows_data && is_within_share(deviation, expected.values.len(), kMostShare);
}

void Kinship::turn_to(const Candidate& candidate) {
  kernels_.clear();
  for (const Launch* launch : kernels_of(candidate)) kernels_.push_back(*launch);
  is_one_launch_ = candidate.launches.size() == 1;
}

ptx::Habits Kinship::habits(const Difference& difference) {
  // Among several launches, one may pass on what another has rounded or ordered.
  const auto through = is_one_launch_ ? parameters_for(difference.check->buffer, kernels_[0]) : std::nullopt;
  ptx::Habits all;
  for (const Launch& launch : kernels_) {
    const std::string& file = launch.ptx;
    if (file.empty()) continue;
    const auto [own, is_new] = habits_.try_emplace({file, through});
    try {
      if (is_new)
        own->second = ptx::habits_of(ptx::parse_module(read_code(folder_.resolve(file), kMaxJsonBytes), file), through);
    } catch (const InputError&) {
      continue;  // Code that cannot be read is no evidence.
    }
    all.rounds_to_integers |= own->second.rounds_to_integers;
    all.orders_by_atomics |= own->second.orders_by_atomics;
    all.draws_random_numbers |= own->second.draws_random_numbers;
  }
  return all;
}

bool Kinship::are_near_misses(const Difference& difference, double near) {
  const Expected& expected = difference.expected;
  Leniency leniency = expected.leniency;
  leniency.near = near;
  return inspector_.compare(difference.got, expected.values.span.address, expected.tolerance, leniency).mismatches == 0;
}

bool Kinship::is_rounded_otherwise(const Difference& difference) {
  // What moves an integer's rounding is an error in the float before it, which is larger where that was coarse.
  constexpr double kMostShare = 0.002;
  constexpr double kMostShareOfCoarse = 0.02;
  const auto is_coarse = [](const Buffer& buffer) { return is_float(buffer.type) && size_of(buffer.type) < 4; };
  const Tolerance& tolerance = difference.expected.tolerance;
  const Column& got = difference.got;
  const double share = std::ranges::any_of(plan_.buffers, is_coarse) ? kMostShareOfCoarse : kMostShare;
  if (is_float(got.type) || tolerance.is_strict || tolerance.rtol + tolerance.atol + tolerance.mismatches > 0 ||
      !is_within_share(difference.deviation, got.len(), share) || !habits(difference).rounds_to_integers)
    return false;
  // A lone miss may be an element that was never written.
  const Bits first = inspector_.element(got, difference.deviation.first.value_or(0));
  const Bits wanted = inspector_.element(difference.expected.values, difference.deviation.first.value_or(0));
  const Bits unwritten =
      memory_.uniform_value(difference.check->buffer).value_or(Inspector::poison_for(got.type, wanted));
  return (first != unwritten || unwritten == 0 || difference.deviation.mismatches > 1) &&
         are_near_misses(difference, 1);
}

bool Kinship::has_same_rows(const std::vector<Difference>& columns) {
  std::vector<Column> got;
  std::vector<Column> expected;
  for (const Difference& column : columns) {
    got.push_back(column.got);
    expected.push_back(column.expected.values);
  }
  const std::uint64_t rows = got.front().len();
  if (inspector_.hash_rows(got, rows, false).sum == inspector_.hash_rows(expected, rows, false).sum) return true;
  if (std::ranges::none_of(got, is_float, &Column::type)) return false;
  const auto sorted = [&](const std::vector<Column>& table) {
    std::vector<HostColumn> copy;
    copy.reserve(table.size());
    for (const Column& column : table) copy.push_back({column.type, readback_.bytes(column.span)});
    sort_rows(copy);
    return copy;
  };
  const std::vector<HostColumn> ours = sorted(got);
  const std::vector<HostColumn> theirs = sorted(expected);
  for (std::size_t i = 0; i < ours.size(); ++i) {
    if (!match(ours[i], theirs[i], columns[i].expected.tolerance)) return false;
  }
  return true;
}

bool Kinship::keeps_rows(const std::vector<Difference>& reordered) {
  std::map<std::uint64_t, std::vector<Difference>> by_length;
  for (const Difference& one : reordered) by_length[one.got.len()].push_back(one);
  for (auto& [length, columns] : by_length) {
    // Integers sort alike on both sides, so they lead.
    std::ranges::stable_sort(columns, {}, [](const Difference& one) { return is_float(one.got.type); });
    if (columns.size() > RowsCheck::kMaxColumns || (columns.size() > 1 && !has_same_rows(columns))) return false;
  }
  return true;
}

bool Kinship::has_only_seeds() const {
  return std::ranges::none_of(plan_.buffers, [&](const Buffer& buffer) {
    return holds_input(buffer) && memory_.column(buffer.name).len() > kFewElements;
  });
}

std::optional<Caution> Kinship::kind_of(const Difference& difference) {
  const std::optional<Bits> initial = memory_.uniform_value(difference.check->buffer);
  const auto numbers_in = [&](Column column) { return inspector_.survey(column, 0).telling; };
  // Most wrong outputs are ruled out by this, without the way through the host.
  const bool counts_parts = initial.value_or(0) == 0 || std::isnan(to_double(difference.got.type, initial.value_or(0)));
  const bool may_be_parts = !counts_parts || numbers_in(difference.got) != numbers_in(difference.expected.values);
  const bool is_random =
      difference.got.len() == difference.expected.values.len() && habits(difference).draws_random_numbers;
  if (!may_be_parts && !is_random) return std::nullopt;
  const std::string got = readback_.bytes(difference.got.span);
  const std::string expected = readback_.bytes(difference.expected.values.span);
  const TwoOutputs both{difference.got.type, got, expected, difference.expected.tolerance, initial};
  if (is_random && (are_masked_alike(both) || (has_only_seeds() && are_distributed_alike(both))))
    return Caution::kRandomStream;
  return may_be_parts && are_partial_sums(both) ? std::optional(Caution::kPartialSums) : std::nullopt;
}

std::optional<Caution> Kinship::known_kind_of(const Difference& difference) {
  const auto [known, is_new] = kinds_.try_emplace(fmt::format(
      "{} {} {} {} {}", difference.check->buffer, difference.got.len(), habits(difference).draws_random_numbers,
      inspector_.digest(difference.got.span), inspector_.digest(difference.expected.values.span)));
  if (is_new) known->second = kind_of(difference);
  return known->second;
}

bool Kinship::is_open(const ValuesCheck& check) const {
  const bool is_elected = plan_.reference && plan_.reference->kind == Reference::Kind::kFirst && check.file.empty();
  return (is_elected || plan_.recorded) && check.any_order.empty();
}

bool Kinship::explains_length(const Difference& difference, Verdict& verdict) {
  const ValuesCheck& check = *difference.check;
  const std::optional<Caution> kind = is_open(check) && !check.count ? known_kind_of(difference) : std::nullopt;
  if (kind) verdict.cautions.insert(*kind);
  return kind.has_value();
}

bool Kinship::explains(const Difference& difference, Verdict& verdict, std::vector<Difference>& reordered) {
  const Expected& expected = difference.expected;
  if (may_have_cancelled(expected, difference.deviation) && are_near_misses(difference, 2 * expected.most)) return true;
  std::optional<Caution> kind;
  if (is_rounded_otherwise(difference)) {
    kind = Caution::kRoundedIntegers;
  } else if (is_open(*difference.check) && habits(difference).orders_by_atomics && has_same_rows({difference})) {
    kind = Caution::kAtomicOrder;
    reordered.push_back(difference);
  } else if (is_open(*difference.check)) {
    kind = known_kind_of(difference);
  }
  if (kind) verdict.cautions.insert(*kind);
  return kind.has_value();
}

}  // namespace ptxtune::worker
