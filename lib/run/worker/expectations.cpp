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

Expectations::Expectations(const Plan& plan, const PlanFolder& folder, driver::Stream& stream, Inspector& inspector,
                           Memory& memory, std::size_t problem)
    : checks_(plan.checks),
      has_recorded_reference_(has_recorded_reference(plan)),
      folder_(folder),
      inspector_(inspector),
      memory_(memory),
      readback_(stream, memory),
      store_(kReferenceFd, problem, plan.checks.size()),
      stays_on_device_(
          std::ranges::any_of(plan.buffers, [&](const Buffer& one) { return folder.loan_of(one) != nullptr; })) {}

bool Expectations::is_adopted(std::size_t check, Basis basis) const {
  return basis.against == Basis::Against::kPeer || needs_reference(checks_[check]) ||
         (has_recorded_reference_ && std::holds_alternative<ValuesCheck>(checks_[check]));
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
  if (is_adopted(check, basis)) {
    if (store_.entry(basis, check).is_on_device_only) throw LostValues{basis.inputs};
    return store_.values(basis, check);
  }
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

std::string Expectations::name_of_values(std::size_t check, Basis basis) const {
  return fmt::format("{} of '{}' (check {})", words_for(basis), std::get<ValuesCheck>(checks_[check]).buffer, check);
}

Column Expectations::output_of(std::size_t check) const {
  const auto& values = std::get<ValuesCheck>(checks_[check]);
  return readback_.table({values.buffer}, values.count).columns[0];
}

Expected Expectations::values(std::size_t check, Basis basis) {
  const std::string name = name_of_values(check, basis);
  if (!memory_.has_constant(name)) known_[{basis, check}].reset();
  const Column column{memory_.constant(name, [&] { return ordered_values(check, basis); }),
                      memory_.column(std::get<ValuesCheck>(checks_[check]).buffer).type};
  std::optional<Expected>& known = known_[{basis, check}];
  if (known) return *known;
  if (!is_adopted(check, basis)) magnitudes_of_files_[{basis, check}] = inspector_.magnitudes(column);
  return known.emplace(settle(check, basis, column, magnitudes_on(check, basis)));
}

Magnitudes Expectations::magnitudes_on(std::size_t check, Basis basis) {
  const ElementType type = memory_.column(std::get<ValuesCheck>(checks_[check]).buffer).type;
  if (!covers(check, basis) || !is_float(type)) return {};
  if (is_adopted(check, basis)) return store_.entry(basis, check).magnitudes;
  const auto [known, is_new] = magnitudes_of_files_.try_emplace({basis, check});
  if (is_new) known->second = magnitudes_of(type, stored_values(check, basis));
  return known->second;
}

Expected Expectations::settle(std::size_t check, Basis basis, Column values, Magnitudes magnitudes) {
  Expected expected{
      .values = values, .tolerance = std::get<ValuesCheck>(checks_[check]).tolerance, .most = magnitudes.most};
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

void Expectations::take_values(std::size_t check, Basis basis) {
  memory_.set_constant(name_of_values(check, basis), output_of(check).span);
  known_[{basis, check}].reset();
}

void Expectations::adopt_file(std::size_t check, Basis basis, const FileInit& file) {
  const std::string& buffer = std::get<ValuesCheck>(checks_[check]).buffer;
  const ElementType type = memory_.column(buffer).type;
  const std::string bytes = read_elements(folder_.resolve(file.path), type, planned_array(file.path, file.key, buffer));
  const Magnitudes magnitudes = is_float(type) ? magnitudes_of(type, bytes) : Magnitudes{};
  store_.put(basis, check, {.count = bytes.size() / size_of(type), .magnitudes = magnitudes}, bytes);
}

bool Expectations::turn_to_recorded_files() {
  bool has_any = false;
  for (std::size_t check = 0; has_recorded_reference_ && check < checks_.size(); ++check) {
    const auto* values = std::get_if<ValuesCheck>(&checks_[check]);
    if (values == nullptr || values->file.empty()) continue;
    const double noise = store_.entry({}, check).noise;
    adopt_file(check, {}, {values->file, values->key});
    note_noise(check, {}, noise);
    memory_.release_constants(name_of_values(check, {}));
    has_any = true;
  }
  return has_any;
}

void Expectations::adopt_values(std::size_t check, Basis basis, const std::map<std::string, std::string>& files) {
  const auto& values = std::get<ValuesCheck>(checks_[check]);
  if (const auto file = files.find(values.buffer); file != files.end()) return adopt_file(check, basis, {file->second});
  const Column output = output_of(check);
  const bool stays = stays_on_device_ && basis.against == Basis::Against::kPlan && values.any_order.empty();
  store_.put(basis, check,
             {.count = output.len(), .magnitudes = inspector_.magnitudes(output), .is_on_device_only = stays},
             stays ? "" : readback_.bytes(output.span));
  // They are wanted at once, and reading them back from the store takes longer than the run.
  if (values.any_order.empty()) take_values(check, basis);
}

void Expectations::renew(Basis basis) {
  for (std::size_t check = 0; check < checks_.size(); ++check) {
    if (is_adopted(check, basis) && store_.entry(basis, check).is_on_device_only) take_values(check, basis);
  }
}

void Expectations::adopt(Basis basis, const std::map<std::string, std::string>& files) {
  if (basis.has_planned_inputs()) store_.clear(basis.against);
  if (basis == Basis{}) release_other_bases();
  memory_.release_constants(words_for(basis));
  for (auto& [place, known] : known_) {
    if (place.first.against == basis.against && (place.first == basis || basis.inputs <= InputSet::kSecond))
      known.reset();
  }
  for (std::size_t index = 0; index < checks_.size(); ++index) {
    if (!is_adopted(index, basis)) continue;
    if (std::holds_alternative<ValuesCheck>(checks_[index])) {
      adopt_values(index, basis, files);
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
  known_[{basis, check}].reset();
}

void Expectations::release_other_bases() {
  for (const auto& [place, known] : known_) {
    if (place.first != Basis{}) memory_.release_constants(words_for(place.first));
  }
}

}  // namespace ptxtune::worker
