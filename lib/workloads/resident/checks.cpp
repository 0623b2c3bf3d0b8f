#include "workloads/resident/checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "arrays/digest.hpp"
#include "base/files.hpp"
#include "workloads/resident/device_image.hpp"
#include "workloads/resident/program.hpp"

namespace ptxtune::resident {
namespace {

Order result_order(const Schedule& schedule, const Op& op, Order input) {
  if (op.kind == OpKind::kJoin || op.kind == OpKind::kSemiJoin) return Order::kUnspecified;
  if (op.kind == OpKind::kFilter || schedule.is_copy(op)) return input;
  return op.kind == OpKind::kProject ? std::min(input, Order::kDetermined) : Order::kSorted;
}

bool reads_own_input(const WorkloadRequest& request) {
  const Node* own = request.table.find("input");
  std::error_code missing;
  if (own == nullptr) return !input_replaces_files(request);
  return !request.input || fs::equivalent(request.spec_folder / own->string(), *request.input, missing);
}

RowsDigest read_digest(const Node& node, const Constants& problem) {
  node.allow_keys({"rows", "checksum"});
  const std::string text = node.at("checksum").string();
  const auto checksum = parse_unsigned(text.starts_with("0x") ? text : "0x" + text);
  if (!checksum) node.at("checksum").place.fail("expected up to 16 hexadecimal digits, not \"{}\"", text);
  return {read_number(node.at("rows"), problem, kMaxCapacity), *checksum};
}

Code read_status(const Node& node) {
  const std::vector<std::string> names(status_names().begin() + 1, status_names().end());
  const auto found = std::find(names.begin(), names.end(), node.string());
  if (found == names.end())
    node.place.fail("unknown status '{}'; use one of {}", node.string(), fmt::join(names, ", "));
  return static_cast<Code>(found - names.begin() + 1);
}

void add_order_checks(Plan& plan, const Relation& relation, const Rows& rows, const DeviceValue& count) {
  std::size_t column = 0;
  for (std::string& buffer : column_buffers(relation)) {
    plan.checks.emplace_back(
        DigestCheck{std::move(buffer), byte_digest(column_bytes(rows, column, relation.schema[column])), count});
    ++column;
  }
}

void add_receipt_checks(Plan& plan, const Schedule& schedule, const Expectations& expected,
                        const std::optional<ReferenceRun>& reference) {
  plan.conditions = status_conditions(schedule, expected.status);
  if (expected.iterations) {
    plan.conditions.push_back(
        {"iterations", fmt::format("iterations == {}", *expected.iterations),
         fmt::format("there were {{iterations}} passes, and the spec expects {}", *expected.iterations)});
  }
  if (!reference) return;
  for (Condition& condition : receipt_conditions(schedule, reference->receipt))
    plan.conditions.push_back(std::move(condition));
  plan.checks.emplace_back(DigestCheck{"receipt", byte_digest(bytes_of(reference->receipt.words()))});
}

}  // namespace

std::vector<Order> slot_orders(const Schedule& schedule) {
  std::vector<Order> orders;
  orders.reserve(schedule.relations.size());
  for (const Relation& relation : schedule.relations)
    orders.push_back(relation.flags == kSource ? Order::kDetermined : Order::kSorted);
  for (std::vector<Order> before; before != orders;) {
    before = orders;
    for (const Op& op : schedule.ops) {
      if (!writes_output(op)) continue;
      const Order result = result_order(schedule, op, orders[op.in0]);
      // Scratch is always read after its latest write, so only a permanent slot must allow for every writer.
      orders[op.out] = schedule.relations[op.out].flags == 0 ? result : std::min(orders[op.out], result);
    }
  }
  return orders;
}

RowsDigest digest_rows(const Rows& rows, const Schema& schema) {
  std::vector<std::size_t> widths;
  widths.reserve(schema.size());
  for (const ColumnType type : schema) widths.push_back(width_of(type));
  RowsDigest digest{rows.count};
  std::vector<std::uint64_t> cells;
  for (std::size_t row = 0; row < rows.count; ++row) {
    cells.assign(rows[row].begin(), rows[row].end());
    digest.checksum += row_hash(cells, widths);
  }
  return digest;
}

Expectations read_expectations(const WorkloadRequest& request, const Schedule& schedule) {
  Expectations expected;
  expected.heads.resize(schedule.heads.size());
  const Node* table = request.table.find("expect");
  if (!table) return expected;
  table->allow_keys({"status", "iterations", "heads"});
  if (const Node* status = table->find("status")) expected.status = read_status(*status);
  if (!reads_own_input(request)) return expected;
  if (table->find("iterations")) expected.iterations = u32_or_zero(*table, "iterations", request.problem);
  const Node* heads = table->find("heads");
  if (!heads) return expected;
  std::vector<std::string> names;
  names.reserve(schedule.heads.size());
  for (const u32 head : schedule.heads) names.push_back(schedule.relations[head].name);
  heads->allow_keys(names);
  for (std::size_t head = 0; head < names.size(); ++head) {
    if (const Node* node = heads->find(names[head])) expected.heads[head] = read_digest(*node, request.problem);
  }
  return expected;
}

PlainReference unfused_reference() {
  return {{{"FUSE", false}}, "profile.fused_loops + profile.fused_regions > 0 and profile.fallback == 0"};
}

void add_checks(Plan& plan, const Schedule& schedule, const Expectations& expected,
                const std::optional<ReferenceRun>& reference) {
  const std::vector<Order> orders = slot_orders(schedule);
  std::set<std::string_view> sources;
  if (reference) sources.insert("CPU reference");
  for (std::size_t head = 0; head < schedule.heads.size(); ++head) {
    const u32 slot = schedule.heads[head];
    const Relation& relation = schedule.relations[slot];
    RowsCheck check{relation.name, column_buffers(relation), row_count(slot)};
    check.sorted = orders[slot] == Order::kSorted;
    std::optional<RowsDigest> digest = expected.heads[head];
    if (digest) sources.insert("spec");
    if (!digest && reference) digest = digest_rows(reference->slots[slot], relation.schema);
    if (digest) {
      check.rows = digest->rows;
      check.checksum = digest->checksum;
    } else if (sources.insert("unfused interpreter").second) {
      plan.checks.emplace_back(DigestCheck{"receipt"});
    }
    if (!check.columns.empty()) plan.outputs.push_back({relation.name, check.columns, check.count, true});
    plan.checks.emplace_back(std::move(check));
    if (reference && orders[slot] != Order::kUnspecified)
      add_order_checks(plan, relation, reference->slots[slot], row_count(slot));
  }
  if (plan.outputs.empty()) plan.outputs.push_back({"receipt", {"receipt"}});
  add_receipt_checks(plan, schedule, expected, reference);
  plan.trace = receipt_trace(schedule);
  plan.trace.push_back({"checked_against", TraceConstant{fmt::to_string(fmt::join(sources, " and "))}});
}

}  // namespace ptxtune::resident
