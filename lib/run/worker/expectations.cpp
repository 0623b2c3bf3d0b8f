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
std::string words_for(Basis basis) {
  const char* whose = basis.against == Basis::Against::kPeer ? "a peer's values" : "the expected values";
  return basis.has_planned_inputs() ? whose : fmt::format("on {}, {}", describe(basis.inputs), whose);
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

bool Expectations::is_adopted(std::size_t check, Basis basis) const {
  return basis.against == Basis::Against::kPeer || needs_reference(checks_[check]);
}

bool Expectations::covers(std::size_t check, Basis basis) const {
  if (basis.has_planned_inputs() || is_adopted(check, basis)) return true;
  const auto* values = std::get_if<ValuesCheck>(&checks_[check]);
  return values != nullptr && values->other_files.contains(basis.inputs);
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
  if (is_adopted(check, basis)) return store_.values(basis, check);
  const std::string& file = basis.has_planned_inputs() ? values.file : values.other_files.at(basis.inputs);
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

Column Expectations::on_device(std::size_t check, Basis basis, const std::function<std::string()>& make) {
  const std::string& buffer = std::get<ValuesCheck>(checks_[check]).buffer;
  const ElementType type = memory_.column(buffer).type;
  const auto make_and_note = [&] {
    std::string bytes = make();
    known_[{basis, check}] = {is_float(type) ? magnitudes_of(type, bytes) : Magnitudes{}};
    return bytes;
  };
  return {memory_.constant(fmt::format("{} of '{}' (check {})", words_for(basis), buffer, check), make_and_note), type};
}

Expected Expectations::values(std::size_t check, Basis basis) {
  const Column column = on_device(check, basis, [&] { return ordered_values(check, basis); });
  Known& known = known_[{basis, check}];
  if (!known.expected) known.expected = settle(check, basis, column, known.magnitudes);
  return *known.expected;
}

Magnitudes Expectations::magnitudes_on(std::size_t check, Basis basis) {
  if (!covers(check, basis)) return {};
  if (const auto known = known_.find({basis, check}); known != known_.end() && known->second.expected)
    return known->second.magnitudes;
  const ElementType type = memory_.column(std::get<ValuesCheck>(checks_[check]).buffer).type;
  return magnitudes_of(type, stored_values(check, basis));
}

Expected Expectations::settle(std::size_t check, Basis basis, Column values, Magnitudes magnitudes) {
  Expected expected{.values = values, .tolerance = std::get<ValuesCheck>(checks_[check]).tolerance};
  Tolerance& tolerance = expected.tolerance;
  const Basis planned = basis.on(InputSet::kPlanned);
  if (is_adopted(check, basis)) expected.noise = store_.entry(planned, check).noise;
  if (is_float(values.type)) {
    // A handful of sums may all have cancelled by chance, so those of like inputs help to tell their usual size.
    const double own_typical = magnitudes.typical;
    if (values.len() <= kFewElements && (basis == planned || basis.inputs == InputSet::kSecond))
      magnitudes.typical =
          std::max(own_typical, magnitudes_on(check, basis == planned ? basis.on(InputSet::kSecond) : planned).typical);
    if (basis != planned) {
      // Inputs that the user never saw may lie outside the function's domain.
      expected.leniency.finite_only = true;
      tolerance = following(tolerance, values.type, magnitudes_on(check, planned).most, magnitudes, expected.noise);
    } else if (tolerance.follows_data) {
      const ElementType rounded_as = tolerance.precision.value_or(values.type);
      tolerance.atol = std::min(scaled_atol(rounded_as, magnitudes, expected.noise), own_typical / 4);
      expected.must_vary = magnitudes.vary && expected.noise == 0 && values.len() > kFewElements;
    }
  }
  if (basis == Basis{} &&
      (tolerance.mismatches > 0 || (!tolerance.follows_data && tolerance.rtol + tolerance.atol > 0))) {
    const Deviation zeros = inspector_.compare_zeros(values, tolerance);
    expected.zeros_pass = zeros.abs_error > 0 && !expected.must_vary && is_tolerable(zeros, tolerance, values.len());
  }
  return expected;
}

void Expectations::adopt(Basis basis, const std::map<std::string, std::string>& files) {
  if (basis.has_planned_inputs()) store_.clear(basis.against);
  if (basis == Basis{}) release_other_bases();
  memory_.release_constants(words_for(basis));
  for (auto& [place, known] : known_) {
    if (place.first.against == basis.against && (place.first == basis || basis.inputs <= InputSet::kSecond))
      known.expected.reset();
  }
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    if (!is_adopted(index, basis)) continue;
    if (const auto* values = std::get_if<ValuesCheck>(&checks_[index])) {
      const ElementType type = memory_.column(values->buffer).type;
      const auto file = files.find(values->buffer);
      std::string bytes =
          file != files.end()
              ? read_elements(folder_.resolve(file->second), type, planned_array(file->second, "", values->buffer))
              : readback_.bytes(readback_.table({values->buffer}, values->count).columns[0].span);
      store_.put(basis, index, {.count = bytes.size() / size_of(type)}, bytes);
      // They are wanted at once, and reading them back from the store takes longer than the run.
      if (values->any_order.empty()) on_device(index, basis, [&] { return std::move(bytes); });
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

void Expectations::note_noise(std::size_t check, Basis basis, double noise) {
  ReferenceStore::Entry entry = store_.entry(basis, check);
  entry.noise = std::max(entry.noise, noise);
  store_.put(basis, check, entry);
  known_[{basis, check}].expected.reset();
}

void Expectations::release_other_bases() {
  for (const auto& [place, known] : known_) {
    if (place.first != Basis{}) memory_.release_constants(words_for(place.first));
  }
}

}  // namespace ptxtune::worker
