#include "spec/checks.hpp"

#include <algorithm>
#include <map>

#include "formats/data.hpp"
#include "launch/evaluator.hpp"

namespace ptxtune::spec {
namespace {

bool is_output(const BufferSpec& buffer) { return buffer.role == Role::kOut || buffer.role == Role::kInout; }

/// A tolerance for all buffers is meant for the floats among them.
Tolerance tolerance_of(const BufferSpec& buffer, const BufferCheckSpec& own, const KernelSpec& kernel) {
  const auto is_float_output = [](const BufferSpec& other) { return is_output(other) && is_float(other.type); };
  return spec::tolerance_of(buffer.type, own, kernel.check,
                            is_float(buffer.type) || std::ranges::none_of(kernel.buffers, is_float_output));
}

class CheckMaker {
 public:
  CheckMaker(const KernelSpec& kernel, const Constants& constants, const StoreData& store, Plan& plan)
      : kernel_(kernel), constants_(constants), store_(store), plan_(plan) {}

  void add(const BufferSpec& buffer, const BufferCheckSpec& own) {
    ValuesCheck check{
        .buffer = buffer.name, .tolerance = tolerance_of(buffer, own, kernel_), .any_order = own.any_order};
    std::optional<std::uint64_t> compared = fixed_length(buffer);
    if (const auto* counter = std::get_if<formulas::Address>(&own.count)) {
      const auto holder = std::ranges::find(kernel_.buffers, counter->buffer, &BufferSpec::name);
      check.count = DeviceValue{.buffer = holder->name, .type = holder->type};
      compared.reset();
    } else if (const auto* formula = std::get_if<Term>(&own.count)) {
      const std::uint64_t count = amount(*formula);
      if (compared && count > *compared) formula->place.fail("'{}' has only {} elements", buffer.name, *compared);
      check.count = hold_count(buffer, count);
      compared = count;
    } else if (!compared) {
      buffer.place.fail(
          "the length of '{0}' varies, so it cannot be compared whole; say how many elements count, as in [check] "
          "count = {{ {0} = \"n\" }}, or give it the role \"scratch\"",
          buffer.name);
    }
    if (own.expected) check.file = store_expected(buffer, *own.expected, compared);
    join_row(check, own, compared);
    plan_.checks.emplace_back(std::move(check));
  }

 private:
  [[nodiscard]] std::uint64_t amount(const Term& formula) const {
    return formulas::Evaluator(kernel_.buffers, constants_, {}).amount(formula, "count");
  }

  [[nodiscard]] std::optional<std::uint64_t> fixed_length(const BufferSpec& buffer) const {
    return varies(buffer.len, constants_) ? std::nullopt : std::optional(amount(buffer.len));
  }

  /// Buffers that are reordered together must be compared alike, so they take the count of the first among them.
  void join_row(ValuesCheck& check, const BufferCheckSpec& own, std::optional<std::uint64_t> compared) {
    if (check.any_order.size() < 2) return;
    const auto& [first, its_length] = rows_.try_emplace(check.any_order, check, compared).first->second;
    if (compared != its_length || (!compared && check.count != first.count) ||
        check.file.empty() != first.file.empty()) {
      own.place.fail(
          "'{}' and '{}' are reordered together, so they need one length or count, and 'expected' for both or neither",
          first.buffer, check.buffer);
    }
    if (check.count.has_value() != first.count.has_value())
      own.place.fail("give both '{}' and '{}' a count", first.buffer, check.buffer);
    check.count = first.count;
  }

  DeviceValue hold_count(const BufferSpec& buffer, std::uint64_t count) {
    const std::string name = count_buffer_of(buffer.name);
    plan_.buffers.push_back({name, ElementType::kU64, std::int64_t{1}, Role::kIn, FillInit{count}});
    return {.buffer = name, .type = ElementType::kU64};
  }

  std::string store_expected(const BufferSpec& buffer, const DataSpec& data, std::optional<std::uint64_t> compared) {
    const std::string bytes = load_data(data, buffer);
    if (const std::uint64_t elements = bytes.size() / size_of(buffer.type); compared && elements != *compared) {
      data.place.fail("the data has {} elements, but {} of '{}' are compared", elements, *compared, buffer.name);
    }
    return store_(buffer.name + ".expected.bin", bytes);
  }

  const KernelSpec& kernel_;
  const Constants& constants_;
  const StoreData& store_;
  Plan& plan_;
  /// By `any_order`: its first check, and how many elements that compares.
  std::map<std::vector<std::string>, std::pair<ValuesCheck, std::optional<std::uint64_t>>> rows_;
};

}  // namespace

/// A tolerance that is given replaces both parts of the default.
Tolerance tolerance_of(ElementType type, const BufferCheckSpec& own, const CheckSpec& all, bool is_meant) {
  const std::optional<double> rtol = own.rtol || !is_meant ? own.rtol : all.rtol;
  const std::optional<double> atol = own.atol || !is_meant ? own.atol : all.atol;
  Tolerance tolerance =
      rtol || atol ? Tolerance{rtol.value_or(0), atol.value_or(0)} : default_tolerance(type, all.precision);
  tolerance.is_strict = !is_float(type) && (rtol || atol) && tolerance.rtol + tolerance.atol == 0;
  tolerance.equal_nan = all.equal_nan;
  tolerance.mismatches = (own.mismatches || !is_meant ? own.mismatches : all.mismatches).value_or(0);
  return tolerance;
}

std::string load_data(const DataSpec& data, const BufferSpec& buffer) {
  if (data.file.empty()) return data.bytes;
  return data.place.blame([&] { return read_elements(data.file, buffer.type, {data.key, buffer.name}); });
}

void add_checks(const KernelSpec& kernel, const Constants& constants, const StoreData& store, Plan& plan) {
  CheckMaker maker(kernel, constants, store, plan);
  for (const BufferSpec& buffer : kernel.buffers) {
    if (!is_output(buffer)) continue;
    const auto own = std::ranges::find(kernel.check.buffers, buffer.name, &BufferCheckSpec::buffer);
    maker.add(buffer, own != kernel.check.buffers.end() ? *own : BufferCheckSpec{});
  }
}

}  // namespace ptxtune::spec
