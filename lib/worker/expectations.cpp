#include "worker/expectations.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "arrays/array_file.hpp"
#include "base/error.hpp"
#include "worker/row_order.hpp"

namespace ptxtune::worker {
namespace {

/// How messages, and Memory, name the expected values of a basis.
std::string_view words_for(Basis basis) {
  constexpr std::array<std::string_view, 4> kWords{"the expected values", "the second expected values",
                                                   "the values expected of signed inputs", "a peer's values"};
  return kWords.at(static_cast<std::size_t>(basis));
}

}  // namespace

bool is_tolerable(const Deviation& deviation, const Tolerance& tolerance, std::uint64_t elements) {
  return std::isfinite(deviation.abs_error) &&
         static_cast<double>(deviation.mismatches) / static_cast<double>(std::max<std::uint64_t>(elements, 1)) <=
             tolerance.mismatches;
}

Expectations::Expectations(const std::vector<Check>& checks, const PlanFolder& folder, driver::Stream& stream,
                           Inspector& inspector, Memory& memory, std::size_t problem)
    : checks_(checks),
      folder_(folder),
      inspector_(inspector),
      memory_(memory),
      readback_(stream, memory),
      store_(kReferenceFd, problem, checks.size()) {}

bool Expectations::covers(std::size_t check, Basis basis) const {
  if (basis == Basis::kPlanned || needs_reference(checks_[check])) return true;
  const auto* values = std::get_if<ValuesCheck>(&checks_[check]);
  return basis == Basis::kSecond && values != nullptr && !values->second_file.empty();
}

std::size_t Expectations::check_of(const std::string& buffer, const std::vector<std::string>& row) const {
  const auto found = std::ranges::find_if(checks_, [&](const Check& check) {
    const auto* values = std::get_if<ValuesCheck>(&check);
    return values != nullptr && values->buffer == buffer && values->any_order == row;
  });
  return static_cast<std::size_t>(found - checks_.begin());
}

std::string Expectations::stored_values(std::size_t check, Basis basis) const {
  const auto& values = std::get<ValuesCheck>(checks_[check]);
  if (values.file.empty()) return store_.values(basis, check);
  const std::string& file = basis == Basis::kSecond ? values.second_file : values.file;
  return read_elements(folder_.resolve(file), memory_.column(values.buffer).type,
                       planned_array(file, values.key, values.buffer));
}

std::string Expectations::ordered_values(std::size_t check, Basis basis) const {
  const auto& own = std::get<ValuesCheck>(checks_[check]);
  if (own.any_order.empty()) return stored_values(check, basis);
  std::vector<HostColumn> columns;
  const auto rows_in = [](const HostColumn& column) { return column.bytes.size() / size_of(column.type); };
  for (const std::string& buffer : own.any_order) {
    columns.push_back({memory_.column(buffer).type, stored_values(check_of(buffer, own.any_order), basis)});
    if (rows_in(columns.back()) != rows_in(columns.front())) {
      throw InputError("the expected values of '{}' and '{}' make rows, but differ in length", own.any_order[0],
                       buffer);
    }
  }
  sort_rows(columns);
  return std::move(columns[std::ranges::find(own.any_order, own.buffer) - own.any_order.begin()].bytes);
}

Expected Expectations::values(std::size_t check, Basis basis) {
  const std::string& buffer = std::get<ValuesCheck>(checks_[check]).buffer;
  const ElementType type = memory_.column(buffer).type;
  Known& known = known_[{basis, check}];
  const driver::Span span =
      memory_.constant(fmt::format("{} of '{}' (check {})", words_for(basis), buffer, check), [&] {
        std::string bytes = ordered_values(check, basis);
        known = {is_float(type) ? magnitudes_of(type, bytes) : Magnitudes{}};
        return bytes;
      });
  if (!known.expected) known.expected = settle(check, basis, {span, type}, known.magnitudes);
  return *known.expected;
}

double Expectations::typical_on_other_inputs(std::size_t check, Basis basis) const {
  const Basis other = basis == Basis::kSecond || basis == Basis::kSigned ? Basis::kPlanned : Basis::kSecond;
  if (needs_reference(checks_[check])) return store_.entry(other, check).typical;
  if (!covers(check, other)) return 0;
  return magnitudes_of(memory_.column(std::get<ValuesCheck>(checks_[check]).buffer).type, stored_values(check, other))
      .typical;
}

Expected Expectations::settle(std::size_t check, Basis basis, Column values, Magnitudes magnitudes) {
  Expected expected{.values = values, .tolerance = std::get<ValuesCheck>(checks_[check]).tolerance};
  Tolerance& tolerance = expected.tolerance;
  if (needs_reference(checks_[check])) expected.noise = store_.entry(Basis::kPlanned, check).noise;
  if (is_float(values.type)) {
    const double own_typical = magnitudes.typical;
    // A handful of sums may all have cancelled by chance, so those of the other inputs help to tell their usual size.
    if (values.len() <= kFewElements) magnitudes.typical = std::max(own_typical, typical_on_other_inputs(check, basis));
    const ElementType rounded_as = tolerance.precision.value_or(values.type);
    const double scaled = std::min(scaled_atol(rounded_as, magnitudes, expected.noise), own_typical / 4);
    if (tolerance.follows_data) {
      tolerance.atol = scaled;
      expected.must_vary = magnitudes.vary && expected.noise == 0 && values.len() > kFewElements;
    } else if (basis == Basis::kSigned) {
      // The user's tolerance was meant for sums that do not cancel.
      tolerance.rtol = std::max(tolerance.rtol, default_tolerance(values.type).rtol);
      tolerance.atol = std::max(tolerance.atol, scaled);
    }
  }
  // Inputs that the user never saw may lie outside the function's domain.
  tolerance.equal_nan |= basis == Basis::kSecond || basis == Basis::kSigned;
  if (basis == Basis::kPlanned &&
      (tolerance.mismatches > 0 || (!tolerance.follows_data && tolerance.rtol + tolerance.atol > 0))) {
    const Deviation zeros = inspector_.compare_zeros(values, tolerance);
    expected.zeros_pass = zeros.abs_error > 0 && !expected.must_vary && is_tolerable(zeros, tolerance, values.len());
  }
  return expected;
}

void Expectations::adopt(Basis basis) {
  if (basis == Basis::kPlanned) {
    store_.clear();
    release_other_bases();
  }
  memory_.release_constants(words_for(basis));
  for (auto& [place, known] : known_) known.expected.reset();
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    if (!needs_reference(checks_[index])) continue;
    if (const auto* values = std::get_if<ValuesCheck>(&checks_[index])) {
      const Column got = readback_.table({values->buffer}, values->count).columns[0];
      const std::string bytes = readback_.bytes(got.span);
      const bool is_few = is_float(got.type) && got.len() <= kFewElements;
      store_.put(basis, index, {.count = got.len(), .typical = is_few ? magnitudes_of(got.type, bytes).typical : 0},
                 bytes);
    } else if (const auto* digest = std::get_if<DigestCheck>(&checks_[index])) {
      const Readback::Table got = readback_.table({digest->buffer}, digest->count);
      store_.put(basis, index, {got.rows, inspector_.digest(got.columns[0].span)});
    } else {
      const auto& rows = std::get<RowsCheck>(checks_[index]);
      const Readback::Table got = readback_.table(rows.columns, rows.count);
      store_.put(basis, index, {got.rows, inspector_.hash_rows(got.columns, got.rows, false).sum});
    }
  }
}

void Expectations::note_noise(std::size_t check, double noise) {
  ReferenceStore::Entry entry = store_.entry(Basis::kPlanned, check);
  entry.noise = std::max(entry.noise, noise);
  store_.put(Basis::kPlanned, check, entry);
  known_[{Basis::kPlanned, check}].expected.reset();
}

void Expectations::release_other_bases() {
  for (const Basis basis : {Basis::kSecond, Basis::kSigned, Basis::kPeer}) memory_.release_constants(words_for(basis));
}

}  // namespace ptxtune::worker
