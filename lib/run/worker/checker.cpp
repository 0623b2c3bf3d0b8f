#include "worker/checker.hpp"

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"
#include "worker/mismatch.hpp"
#include "worker/row_order.hpp"

namespace ptxtune::worker {
namespace {

void record_accuracy(Verdict& verdict, const Accuracy& found, bool failed) {
  const auto held = std::ranges::find(verdict.accuracy, found.buffer, &Accuracy::buffer);
  if (held == verdict.accuracy.end()) return verdict.accuracy.push_back(found);
  const Accuracy earlier = std::exchange(*held, found);
  if (failed) return;
  held->max_abs_error = std::max(found.max_abs_error, earlier.max_abs_error);
  held->max_rel_error = std::max(found.max_rel_error, earlier.max_rel_error);
  held->mismatches = std::max(found.mismatches, earlier.mismatches);
}

}  // namespace

void Checker::judge(Basis basis, Verdict& verdict) {
  reordered_.clear();
  arranged_.clear();
  sorted_copies_.clear();
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    if (!expectations_.covers(index, basis)) continue;
    try {
      std::visit([&](const auto& check) { this->judge(check, index, basis, verdict); }, checks_[index]);
    } catch (Rejection& rejection) {
      if (expectations_.is_adopted(index, basis)) rejection.mark_as_disagreement();
      throw;
    }
  }
  if (kinship_.keeps_rows(reordered_)) return;
  Rejection torn(Status::kWrongResult, "buffer '{}' has the right elements, but not in the order of the other outputs",
                 reordered_.back().check->buffer);
  torn.mark_as_disagreement();
  throw std::move(torn);
}

bool Checker::note_variation(Basis basis) {
  arranged_.clear();
  sorted_copies_.clear();
  bool varies = false;
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    const auto* check = std::get_if<ValuesCheck>(&checks_[index]);
    if (check == nullptr || !expectations_.is_adopted(index, basis)) continue;
    const Expected expected = expectations_.values(index, basis);
    const Column got = output(*check, basis);
    if (got.len() != expected.values.len()) continue;
    const double moved = inspector_.compare(got, expected.values.span.address, expected.tolerance).abs_error;
    if (moved == 0 || !std::isfinite(moved)) continue;
    expectations_.note_noise(index, basis, moved);
    varies = true;
  }
  return varies;
}

std::vector<Checker::Pair> Checker::pairs(Basis basis) {
  arranged_.clear();
  sorted_copies_.clear();
  std::vector<Pair> all;
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    const auto* check = std::get_if<ValuesCheck>(&checks_[index]);
    if (check != nullptr && expectations_.covers(index, basis))
      all.push_back({output(*check, basis), expectations_.values(index, basis)});
  }
  return all;
}

std::vector<Survey> Checker::survey(Basis basis) {
  std::vector<Survey> surveys(checks_.size());
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    if (!expectations_.covers(index, basis)) continue;
    const auto* check = std::get_if<ValuesCheck>(&checks_[index]);
    if (check == nullptr) {
      surveys[index].telling = 1;
      continue;
    }
    const Column expected = expectations_.values(index, basis).values;
    const Column buffer = memory_.column(check->buffer);
    // Sorted rows no longer stand where they started.
    const bool has_start = memory_.has_init(check->buffer) && buffer.len() >= expected.len() &&
                           (check->any_order.empty() || memory_.uniform_value(check->buffer));
    Survey& own = surveys[index] = inspector_.survey(expected, has_start ? buffer.span.address : 0);
    if (basis.has_planned_inputs()) own.telling += own.overflowed;
  }
  return surveys;
}

std::vector<Answer> Checker::answers() {
  std::vector<Answer> answers;
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    const ReferenceStore::Entry adopted =
        expectations_.is_adopted(index, {}) ? expectations_.entry(index, {}) : ReferenceStore::Entry{};
    if (const auto* values = std::get_if<ValuesCheck>(&checks_[index])) {
      const Expected expected = expectations_.values(index, {});
      answers.emplace_back(inspector_.sketch(expected.values, expected.tolerance)).name = values->buffer;
    } else if (const auto* digest = std::get_if<DigestCheck>(&checks_[index])) {
      answers.push_back({.name = digest->buffer, .digest = digest->digest.value_or(adopted.sum)});
    } else {
      const auto& rows = std::get<RowsCheck>(checks_[index]);
      answers.push_back({rows.name, rows.rows.value_or(adopted.count), rows.checksum.value_or(adopted.sum)});
    }
  }
  return answers;
}

Column Checker::output(const ValuesCheck& check, Basis basis) {
  if (check.any_order.empty()) return readback_.table({check.buffer}, check.count).columns[0];
  if (!arranged_.contains(check.buffer)) arrange_rows(check, basis);
  return arranged_.at(check.buffer);
}

void Checker::arrange_rows(const ValuesCheck& check, Basis basis) {
  const Readback::Table got = readback_.table(check.any_order, check.count);
  std::vector<Column> sorted;
  sorted.reserve(got.columns.size());
  for (const std::string& buffer : check.any_order) {
    sorted.push_back(expectations_.values(expectations_.check_of(buffer, check.any_order), basis).values);
  }
  // Exactly the expected rows show by their checksum, which spares the way through the host.
  const auto checksum = [&](const std::vector<Column>& table) {
    return inspector_.hash_rows(table, got.rows, false).sum;
  };
  if (sorted.front().len() != got.rows || checksum(sorted) != checksum(got.columns)) {
    std::vector<HostColumn> rows;
    rows.reserve(got.columns.size());
    for (const Column& column : got.columns) rows.push_back({column.type, readback_.bytes(column.span)});
    sort_rows(rows);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const CUdeviceptr copy = sorted_copies_.emplace_back(rows[i].bytes.size() + 1).address();
      stream_.upload(copy, rows[i].bytes);
      sorted[i].span = {copy, rows[i].bytes.size()};
    }
  }
  for (std::size_t i = 0; i < sorted.size(); ++i) arranged_[check.any_order[i]] = sorted[i];
}

void Checker::judge(const ValuesCheck& check, std::size_t index, Basis basis, Verdict& verdict) {
  const Expected expected = expectations_.values(index, basis);
  const Column got = output(check, basis);
  if (got.len() != expected.values.len()) {
    if (kinship_.explains_length({&check, got, expected}, verdict)) return;
    throw Rejection(Status::kWrongResult, "buffer '{}' has {} elements, expected {}", check.buffer, got.len(),
                    expected.values.len());
  }
  const Tolerance& tolerance = expected.tolerance;
  const Deviation deviation = inspector_.compare(got, expected.values.span.address, tolerance, expected.leniency);
  const bool is_constant = expected.must_vary && deviation.constant;
  const bool tolerable = is_tolerable(deviation, tolerance, got.len()) ||
                         kinship_.explains({&check, got, expected, deviation}, verdict, reordered_);
  if (const bool failed = is_constant || !tolerable;
      failed || basis.has_planned_inputs() || basis.against == Basis::Against::kPeer) {
    record_accuracy(verdict,
                    {check.buffer, tolerance.rtol, tolerance.atol, deviation.abs_error, deviation.rel_error, got.len(),
                     deviation.mismatches},
                    failed);
  }
  if (expected.zeros_pass) verdict.cautions.insert(Caution::kZerosPass);
  if (!tolerable) throw Mismatch(check, got, expected, deviation, inspector_);
  if (is_constant) {
    throw Rejection(Status::kWrongResult,
                    "buffer '{}': all {} elements are {}, but the expected values vary, by up to {:.2g} from that "
                    "(rtol = {:g} would pass)",
                    check.buffer, got.len(), element_text(got.type, inspector_.element(got, 0)), deviation.abs_error,
                    tolerance.rtol);
  }
}

void Checker::judge(const DigestCheck& check, std::size_t index, Basis basis, Verdict& /*verdict*/) {
  const Column got = readback_.table({check.buffer}, check.count).columns[0];
  const std::uint64_t digest = inspector_.digest(got.span);
  const std::uint64_t expected =
      !expectations_.is_adopted(index, basis) ? check.digest.value() : expectations_.entry(index, basis).sum;
  if (digest != expected) {
    throw Rejection(Status::kWrongResult, "buffer '{}': the digest of its {} elements is {}, expected {}", check.buffer,
                    got.len(), hex64(digest), hex64(expected));
  }
}

void Checker::judge(const RowsCheck& check, std::size_t index, Basis basis, Verdict& /*verdict*/) {
  // What the plan gives holds for its own inputs only.
  const bool planned = basis == Basis{};
  const Readback::Table got = readback_.table(check.columns, check.count);
  const std::uint64_t rows = planned && check.rows ? *check.rows : expectations_.entry(index, basis).count;
  if (got.rows != rows)
    throw Rejection(Status::kWrongResult, "'{}' has {} rows, expected {}", check.name, got.rows, rows);
  const Finding finding = inspector_.hash_rows(got.columns, got.rows, check.sorted);
  const std::uint64_t checksum = planned && check.checksum ? *check.checksum : expectations_.entry(index, basis).sum;
  if (finding.sum != checksum) {
    throw Rejection(Status::kWrongResult, "'{}' has checksum {} over its {} rows, expected {}", check.name,
                    hex64(finding.sum), rows, hex64(checksum));
  }
  if (finding.first) {
    throw Rejection(Status::kWrongResult, "'{}' is not sorted: row {} does not follow the one before it", check.name,
                    *finding.first);
  }
}

}  // namespace ptxtune::worker
