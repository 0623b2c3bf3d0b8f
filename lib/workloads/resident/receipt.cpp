#include "workloads/resident/receipt.hpp"

#include <fmt/format.h>

#include <cstddef>
#include <cstring>

#include "ptx/resident/engine.hpp"

namespace ptxtune::resident {
namespace {

struct ReceiptField {
  std::string path;
  DeviceValue place;
};

std::vector<ReceiptField> receipt_fields(const Schedule& schedule) {
  std::vector<ReceiptField> fields;
  const auto add = [&fields](std::string path, std::uint64_t offset, ElementType type = ElementType::kU32) {
    fields.push_back({std::move(path), {"receipt", offset, type}});
  };
  add("iterations", offsetof(Status, iterations));
  add("status.code", offsetof(Status, code));
  add("status.op_id", offsetof(Status, op_id));
  add("status.resource_code", offsetof(Status, resource_code));
  add("status.iterations", offsetof(Status, iterations));
  add("status.limit", offsetof(Status, limit));
  add("status.required", offsetof(Status, required), ElementType::kU64);
  add("status.capacity", offsetof(Status, capacity), ElementType::kU64);
  add("changed", sizeof(Status));
  const auto add_next = [&](std::string path) { add(std::move(path), fields.back().place.offset + 4); };
  for (const u32 head : schedule.heads) add_next("rows." + schedule.relations[head].name);
  if (schedule.default_winners.empty()) return fields;
  for (const char* counter : {"scan_trace", "filter_trace", "semantic_scan_trace", "semantic_filter_trace"})
    add_next(counter);
  for (const u32 head : schedule.heads) add_next("winners." + schedule.relations[head].name);
  return fields;
}

void add_profile(std::vector<TraceField>& trace) {
  const auto add = [&trace](const std::string& name, std::size_t offset, ElementType type) {
    trace.push_back({"profile." + name, DeviceValue{"control", offsetof(Control, profile) + offset, type}});
  };
  add("fused_loops", offsetof(Profile, fused_loops), ElementType::kU32);
  add("fused_regions", offsetof(Profile, fused_regions), ElementType::kU32);
  add("renumbered", offsetof(Profile, renumbered), ElementType::kU32);
  add("fallback", offsetof(Profile, fallback), ElementType::kU32);
  trace.back().names = {{0, "none"},     {1, "wide_rows"},       {2, "workspace"},
                        {3, "capacity"}, {4, "iteration_limit"}, {5, "odd_start"}};
  add("table_builds", offsetof(Profile, table_builds), ElementType::kU32);
  add("bit_sets", offsetof(Profile, bit_sets), ElementType::kU32);
  std::size_t offset = offsetof(Profile, phase_ns);
  for (const char* phase : {"prepare_ns", "passes_ns", "output_ns"}) {
    add(phase, offset, ElementType::kU64);
    offset += sizeof(u64);
  }
  trace.push_back({"profile.unfused_ns", Observation{.steps = {"interpret"}}});
}

Condition unless(Code code, const std::string& also, std::string name, std::string message, bool over_limit) {
  return {std::move(name), fmt::format("not (status.code == {} and {})", static_cast<u32>(code), also),
          std::move(message), over_limit};
}

}  // namespace

std::vector<u32> Receipt::words() const {
  std::vector<u32> words(sizeof status / sizeof(u32));
  std::memcpy(words.data(), &status, sizeof status);
  words.push_back(changed);
  words.insert(words.end(), rows.begin(), rows.end());
  if (winners.empty()) return words;
  words.insert(words.end(), counters.begin(), counters.end());
  words.insert(words.end(), winners.begin(), winners.end());
  return words;
}

const std::vector<std::string>& status_names() {
  static const std::vector<std::string> names = {"running", "success", "iteration_limit", "capacity_overflow",
                                                 "resource_exhausted"};
  return names;
}

std::vector<TraceField> receipt_trace(const Schedule& schedule) {
  std::vector<TraceField> trace;
  for (ReceiptField& field : receipt_fields(schedule)) trace.push_back({std::move(field.path), std::move(field.place)});
  TraceField name{"status.name", DeviceValue{"receipt"}};
  for (const std::string& text : status_names()) name.names.emplace(name.names.size(), text);
  trace.insert(trace.begin() + 1, std::move(name));
  add_profile(trace);
  return trace;
}

std::vector<Condition> status_conditions(const Schedule& schedule, Code expected) {
  std::vector<Condition> conditions;
  for (std::size_t i = 0; i < schedule.ops.size() && expected != Code::kOverflow; ++i) {
    const Op& op = schedule.ops[i];
    if (!writes_output(op)) continue;
    const std::string shortage =
        fmt::format("op {} ({}) needs {{status.required}} rows and has room for {{status.capacity}}", op.op_id,
                    schedule.labels[i].text);
    const std::string message =
        schedule.relations[op.out].is_spare
            ? fmt::format(
                  "the fused loop gave up ({{profile.fallback}}), and without it {}; the results need more memory or "
                  "passes, so raise memory_percent or passes under [problem]",
                  shortage)
            : fmt::format("{}; raise {}", shortage, schedule.labels[i].setting);
    conditions.push_back(unless(Code::kOverflow, fmt::format("status.op_id == {}", op.op_id),
                                fmt::format("op_{}_fits", op.op_id), message, true));
  }
  for (const Region& region : schedule.regions) {
    if (region.flags != kRecursive || expected == Code::kIterationLimit) continue;
    conditions.push_back(unless(
        Code::kIterationLimit, fmt::format("status.op_id == {}", region.op_id),
        fmt::format("loop_{}_ends", region.op_id),
        fmt::format("loop {} did not end within {{status.limit}} passes; raise its region's limit", region.op_id),
        true));
  }
  conditions.push_back(
      {"status", fmt::format("status.code == {}", static_cast<u32>(expected)),
       fmt::format("the status is {{status.name}}, not {}: op {{status.op_id}}, resource {{status.resource_code}}, "
                   "required {{status.required}}, capacity {{status.capacity}}",
                   status_names()[static_cast<u32>(expected)])});
  return conditions;
}

Condition overflow_above(u32 op_id) {
  return unless(Code::kOverflow, fmt::format("status.op_id > {}", op_id), "order_fits",
                "in this join order, an op needs {status.required} rows and has room for {status.capacity}", true);
}

std::vector<Condition> receipt_conditions(const Schedule& schedule, const Receipt& expected) {
  const std::vector<u32> words = expected.words();
  std::vector<Condition> conditions;
  for (const auto& [path, place] : receipt_fields(schedule)) {
    // Expressions are signed; the digest of the receipt covers the 64-bit fields.
    if (place.type != ElementType::kU32) continue;
    const u32 value = words[place.offset / sizeof(u32)];
    conditions.push_back({"receipt." + path, fmt::format("{} == {}", path, value),
                          fmt::format("the receipt's {0} is {{{0}}}, and the CPU reference's is {1}", path, value)});
  }
  return conditions;
}

}  // namespace ptxtune::resident
