#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/text.hpp"
#include "expr/expression.hpp"
#include "formats/data.hpp"
#include "formats/output_check.hpp"
#include "formats/plan_scope.hpp"
#include "formats/wire.hpp"
#include "input/limits.hpp"

namespace ptxtune {
namespace {

void check_sample_counts(std::uint32_t warmup, std::uint32_t repeats) {
  if (repeats == 0) throw InputError("repeats must be at least 1");
  if (std::max(warmup, repeats) > kMaxRepeats) throw InputError("warmup and repeats may be at most {}", kMaxRepeats);
}

/// The columns of one table are compared together, so their checks must agree on all but the tolerance.
void check_row_order(const ValuesCheck& check, const std::vector<Check>& checks) {
  if (check.any_order.empty()) return;
  if (std::ranges::count(check.any_order, check.buffer) != 1 || check.any_order.size() > RowsCheck::kMaxColumns) {
    throw InputError("any_order must list '{}' once, among at most {} buffers", check.buffer, RowsCheck::kMaxColumns);
  }
  for (const std::string& name : check.any_order) {
    const auto is_its_like = [&](const Check& held) {
      const auto* const other = std::get_if<ValuesCheck>(&held);
      return other != nullptr && other->buffer == name && other->any_order == check.any_order &&
             other->count == check.count && other->file.empty() == check.file.empty() &&
             std::ranges::equal(other->other_files, check.other_files,
                                [](const auto& a, const auto& b) { return a.first == b.first; });
    };
    if (std::ranges::any_of(checks, is_its_like)) continue;
    throw InputError("'{}' needs a check with the same any_order, count and source of values as that of '{}'", name,
                     check.buffer);
  }
}

/// What holds whichever candidate runs.
void check_plan_head(const Plan& plan) {
  at_place([] { return "measure"; },
           [&] {
             check_sample_counts(plan.measure.warmup, plan.measure.repeats);
             if (!(plan.measure.timeout_s > 0 && plan.measure.timeout_s <= 1e9)) {
               throw InputError("timeout must be a positive number of seconds, not {}", plan.measure.timeout_s);
             }
           });
  check_each("checks", plan.checks, [&](const Check& check) {
    if (needs_reference(check) && !plan.reference) {
      throw InputError(
          R"(there is nothing to compare with; give the expected values, or a reference such as "reference": "first")");
    }
    const auto* const values = std::get_if<ValuesCheck>(&check);
    if (values == nullptr) return;
    if (const double share = values->tolerance.mismatches; !(share >= 0 && share < 1)) {
      throw InputError("mismatches is a share from 0 to below 1, such as 0.001, not {}", share);
    }
    if (values->file.empty() && !(values->key.empty() && values->other_files.empty())) {
      throw InputError("`key`, `second_file` and its like need a `file` beside them");
    }
    check_row_order(*values, plan.checks);
    for (const double bound : {values->tolerance.rtol, values->tolerance.atol}) {
      if (!std::isfinite(bound) || bound < 0)
        throw InputError("a tolerance must be finite and not negative, but one is {}", bound);
    }
  });
  check_outputs(plan.outputs);
}

class PlanChecker {
 public:
  PlanChecker(const Plan& plan, const PlanFolder& folder) : plan_(plan), scope_(plan, folder) {}

  /// The shared parts may name a candidate's own buffers and trace fields, so they are judged with each that has some.
  void shared_parts(const Candidate& candidate) {
    const bool plain = candidate.buffers.empty() && candidate.trace.empty();
    if (plain && judged_plain_) return;
    judged_plain_ |= plain;
    scope_.enter(candidate);
    check_each("buffers", plan_.buffers, [&](const Buffer& buffer) {
      if (&scope_.buffer(buffer.name) == &buffer) check_buffer(buffer);
    });
    check_each("checks", plan_.checks,
               [&](const Check& check) { std::visit([this](const auto& held) { this->check_check(held); }, check); });
    check_trace(plan_.trace);
    check_conditions(candidate);
    check_each("outputs", plan_.outputs, [&](const Output& output) {
      check_columns(output.columns, output.count);
      check_codings(output, scope_);
    });
  }

  void own_parts(const Candidate& candidate) {
    if (candidate.id.empty()) throw InputError("the id is empty");
    if (candidate.launches.empty()) throw InputError("there is no launch");
    if (!timed_launches_lead(candidate.launches)) {
      throw InputError("the timed launches must come first, and there must be one");
    }
    check_sample_counts(candidate.warmup, candidate.repeats);
    scope_.enter(candidate);
    check_each("buffers", candidate.buffers, [&](const Buffer& buffer) { check_buffer(buffer); });
    check_trace(candidate.trace);
    check_launch(candidate.launches[0]);
    for (std::size_t i = 1; i < candidate.launches.size(); ++i) {
      at_place([&] { return fmt::format("steps[{}]", i - 1); }, [&] { check_launch(candidate.launches[i]); });
    }
  }

 private:
  void check_buffer(const Buffer& buffer) const {
    if (const auto len = scope_.value_of(buffer.len); len && *len < 0) {
      throw InputError("the len of '{}' is negative: {}", buffer.name, *len);
    }
    if (const auto* file = std::get_if<FileInit>(&buffer.init); file != nullptr && !file->loan)
      scope_.require_elements(*file, buffer, true);
    if (const auto* random = std::get_if<RandomInit>(&buffer.init)) check_random_range(*random, buffer.type);
    if (const auto* normal = std::get_if<NormalInit>(&buffer.init)) check_normal(*normal, buffer.type);
    if (const auto* record = std::get_if<Record>(&buffer.init)) {
      scope_.require_span(buffer.name, 0, record->bytes.size());
      check_record(*record);
    }
    if (std::holds_alternative<XorshiftInit>(buffer.init) && buffer.type != ElementType::kF32 &&
        buffer.type != ElementType::kU32) {
      throw InputError("the xorshift generator fills only f32 and u32");
    }
  }

  void check_integer(const Quantity& quantity, ElementType type) const {
    if (const auto value = scope_.value_of(quantity)) to_bits(type, *value);
  }

  void check_record(const Record& record) const {
    check_each("patches", record.patches, [&](const Patch& patch) {
      const ElementType type = patch.buffer.empty() ? patch.type : ElementType::kU64;
      if (patch.offset > record.bytes.size() || record.bytes.size() - patch.offset < patch.size()) {
        throw InputError("{} bytes at offset {} lie outside the record's {} bytes", patch.size(), patch.offset,
                         record.bytes.size());
      }
      check_integer(patch.value, type);
      const auto* texture = std::get_if<Texture>(&patch.descriptor);
      if (texture != nullptr && texture->array && scope_.buffer(patch.buffer).role != Role::kIn) {
        throw InputError("a texture's array is filled before the run, so '{}' must be an `in` buffer", patch.buffer);
      }
      if (!patch.buffer.empty())
        scope_.require_span(patch.buffer, static_cast<std::uint64_t>(scope_.value_of(patch.value).value_or(0)), 0);
    });
  }

  void check_arg(const Arg& arg) const {
    if (const auto* buffer = std::get_if<BufferArg>(&arg)) scope_.require_span(buffer->buffer, buffer->offset, 0);
    if (const auto* size = std::get_if<SizeArg>(&arg)) check_integer(size->value, size->type);
    if (const auto* record = std::get_if<Record>(&arg)) check_record(*record);
  }

  void check_launch(const Launch& launch) const {
    constexpr double kLeastWeight = 1e-3;
    constexpr double kMostWeight = 1e12;
    if (!(launch.weight >= kLeastWeight && launch.weight <= kMostWeight))
      throw InputError("weight must be from {} to {:g}, not {}", kLeastWeight, kMostWeight, launch.weight);
    if (!launch.ptx.empty() || launch.cubin.empty())
      at_place([] { return "ptx"; }, [&] { scope_.require_file(launch.ptx); });
    if (!launch.cubin.empty()) at_place([] { return "cubin"; }, [&] { scope_.require_file(launch.cubin); });
    for (const std::string& formula : launch.grid_formulas) {
      if (!formula.empty()) at_place([] { return "grid"; }, [&] { check_integer(formula, ElementType::kU32); });
    }
    check_each("args", launch.args, [&](const Arg& arg) { check_arg(arg); });
    check_each("symbols", launch.symbols, [&](const Symbol& symbol) { check_arg(symbol.value); });
    check_each("fills", launch.fills, [&](const Fill& fill) {
      if (scope_.buffer(fill.buffer).role == Role::kIn)
        throw InputError("'{}' is an `in` buffer, which must not change", fill.buffer);
    });
  }

  void check_columns(const std::vector<std::string>& columns, const std::optional<DeviceValue>& count) const {
    for (const std::string& column : columns) scope_.require_span(column, 0, 0);
    if (!count) return;
    if (is_float(count->type)) throw InputError("a count must have an integer type");
    scope_.require_span(count->buffer, count->offset, size_of(count->type));
  }

  void check_check(const DigestCheck& check) const { check_columns({check.buffer}, check.count); }
  void check_check(const ValuesCheck& check) const {
    check_columns({check.buffer}, check.count);
    const Buffer& buffer = scope_.buffer(check.buffer);
    // What a program's configuration leaves may have any length; its verdict says whether that is right.
    const bool is_whole = !check.count && !plan_.recorded;
    if (!check.file.empty()) scope_.require_elements({check.file, check.key}, buffer, is_whole);
    for (const auto& [inputs, file] : check.other_files) scope_.require_elements({file, check.key}, buffer, is_whole);
    for (const std::string& other : check.any_order) {
      if (!check.count && scope_.value_of(scope_.buffer(other).len) != scope_.value_of(buffer.len)) {
        throw InputError("'{}' and '{}' make rows together, so they need the same len, or a count", buffer.name, other);
      }
    }
  }
  void check_check(const RowsCheck& check) const {
    if (check.columns.size() > RowsCheck::kMaxColumns)
      throw InputError("more columns than the limit of {}", RowsCheck::kMaxColumns);
    check_columns(check.columns, check.count);
  }

  void check_trace(const std::vector<TraceField>& trace) const {
    std::set<std::string_view> paths;
    check_each("trace", trace, [&](const TraceField& field) {
      if (field.path.empty() || !paths.insert(field.path).second)
        throw InputError("the path '{}' is empty or used twice", field.path);
      if (std::count(field.path.begin(), field.path.end(), '.') >= kMaxNesting / 2) {
        throw InputError("the path has more parts than the limit of {}", kMaxNesting / 2);
      }
      if (const auto* value = std::get_if<DeviceValue>(&field.source)) {
        scope_.require_span(value->buffer, value->offset, size_of(value->type) * std::max(field.elements, 1U));
      }
    });
  }

  void check_conditions(const Candidate& candidate) {
    std::set<std::string_view> paths;
    for (const auto* trace : {&plan_.trace, &candidate.trace}) {
      for (const TraceField& field : *trace) paths.insert(field.path);
    }
    // A name may also reach into a field that is an array or an object.
    const auto is_traced = [&](std::string_view name) {
      while (!paths.contains(name) && name.find('.') != std::string_view::npos) name = name.substr(0, name.rfind('.'));
      return paths.contains(name);
    };
    const auto check_names = [&](const std::string& text) {
      for (const std::string& name : conditions_.try_emplace(&text, text).first->second.names()) {
        if (is_traced(name) || scope_.is_size(name)) continue;
        throw InputError("'{}' is neither a trace path nor a size{}", name,
                         suggestion(name, {paths.begin(), paths.end()}));
      }
    };
    check_each("conditions", plan_.conditions, [&](const Condition& condition) { check_names(condition.require); });
    if (const Reference* plain = plain_reference_of(plan_)) check_names(plain->independent_if);
  }

  const Plan& plan_;
  PlanScope scope_;
  std::map<const std::string*, expr::Expression> conditions_;
  bool judged_plain_ = false;
};

void check_unique_ids(const Plan& plan) {
  std::unordered_map<std::string_view, std::size_t> places(plan.candidates.size());
  check_each("candidates", plan.candidates, [&](const Candidate& candidate) {
    const auto [earlier, is_new] = places.emplace(candidate.id, places.size());
    if (is_new) return;
    throw InputError("the id {} is also that of candidates[{}]; give each candidate its own dims", candidate.id,
                     earlier->second);
  });
}

/// Shared parts are named by their own place, unless the candidate's buffers may be the cause.
template <typename Place>
void check_with_place(PlanChecker& checker, const Candidate& candidate, const Place& place) {
  at_place(place, [&] { checker.own_parts(candidate); });
  if (candidate.buffers.empty()) return checker.shared_parts(candidate);
  at_place([&] { return fmt::format("with the buffers of {}", place()); }, [&] { checker.shared_parts(candidate); });
}

}  // namespace

void check_plan(const Plan& plan, const PlanFolder& folder, std::string_view origin) {
  at_place([&] { return origin; },
           [&] {
             check_plan_head(plan);
             check_unique_ids(plan);
             check_each("probes.expected", plan.probes.expected, [&](const ExpectedAt& expected) {
               for (const auto& [buffer, file] : expected.files) {
                 if (!std::filesystem::is_regular_file(folder.resolve(file)))
                   throw InputError("there is no file {}; plan again", file);
               }
             });
             PlanChecker checker(plan, folder);
             for (std::size_t i = 0; i < plan.candidates.size(); ++i) {
               check_with_place(checker, plan.candidates[i], [&] { return fmt::format("candidates[{}]", i); });
             }
             if (plan.reference) check_with_place(checker, plan.reference->candidate, [] { return "reference"; });
           });
}

void check_candidate(const Plan& plan, const Candidate& candidate, const PlanFolder& folder, std::string_view origin) {
  at_place([&] { return origin; },
           [&] {
             PlanChecker checker(plan, folder);
             check_with_place(checker, candidate, [&] { return fmt::format("candidate {}", candidate.id); });
           });
}

}  // namespace ptxtune
