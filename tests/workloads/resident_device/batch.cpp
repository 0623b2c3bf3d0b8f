#include "batch.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "../resident/plain_reference.hpp"
#include "../resident/schedules.hpp"
#include "base/files.hpp"
#include "expr/evaluate.hpp"
#include "formats/serialize.hpp"
#include "input/json.hpp"
#include "support/programs.hpp"
#include "workloads/resident/checks.hpp"
#include "workloads/resident/device_image.hpp"
#include "workloads/resident/sizes.hpp"
#include "workloads/resident/tuning.hpp"

namespace ptxtune::resident {
namespace {

/// A plan has one list of sizes, so each case's are put in as numbers.
void resolve_sizes(const std::vector<NamedSize>& sizes, Candidate& candidate) {
  Constants known = {{"free_bytes", 1 << 30}};
  for (const NamedSize& size : sizes) known[size.name] = expr::evaluate(std::get<std::string>(size.value), known);
  const auto resolve = [&known](Quantity& quantity) {
    const auto* name = std::get_if<std::string>(&quantity);
    if (name != nullptr && known.contains(*name)) quantity = known.at(*name);
  };
  const auto resolve_record = [&resolve](Record* record) {
    if (record == nullptr) return;
    for (Patch& patch : record->patches) resolve(patch.value);
  };
  for (Buffer& buffer : candidate.buffers) {
    resolve(buffer.len);
    resolve_record(std::get_if<Record>(&buffer.init));
  }
  for (Launch& launch : candidate.launches) {
    for (Arg& argument : launch.args) resolve_record(std::get_if<Record>(&argument));
  }
}

TraceField whole_buffer(const std::string& path, const Buffer& buffer, u32 elements) {
  return {path,
          DeviceValue{buffer.name, 0, buffer.type == ElementType::kU64 ? buffer.type : ElementType::kU32},
          {},
          elements};
}

std::vector<TraceField> readbacks(const Schedule& schedule, const std::vector<Buffer>& buffers) {
  const auto named = [&](const std::string& name) -> const Buffer& {
    return *std::find_if(buffers.begin(), buffers.end(), [&](const Buffer& buffer) { return buffer.name == name; });
  };
  std::vector<TraceField> trace = {
      whole_buffer("receipt", named("receipt"), kReceiptValuesOffset / 4 + schedule.receipt_count()),
      whole_buffer("counts", named("row_counts"), static_cast<u32>(schedule.relations.size()))};
  const std::optional<ReferenceRun> reference = run_reference(schedule);
  for (u32 slot = 0; slot < schedule.relations.size(); ++slot) {
    const auto rows = static_cast<u32>(reference->slots[slot].count);
    if (schedule.relations[slot].flags != kPermanent || rows == 0) continue;
    u32 column = 0;
    for (const std::string& name : column_buffers(schedule.relations[slot])) {
      trace.push_back(whole_buffer(fmt::format("slot{}_{}", slot, column++), named(name), rows));
    }
  }
  for (TraceField& field : receipt_trace(schedule)) {
    if (field.path.starts_with("profile.")) trace.push_back(std::move(field));
  }
  return trace;
}

Rows rows_in_trace(const Json& trace, u32 slot, std::size_t arity) {
  Rows rows{arity, trace["counts"][slot].get<std::size_t>()};
  rows.cells.resize(rows.count * arity);
  for (std::size_t column = 0; column < arity; ++column) {
    const Json cells = trace.value(fmt::format("slot{}_{}", slot, column), Json::array());
    for (std::size_t row = 0; row < std::min(rows.count, cells.size()); ++row) {
      rows.cells[row * arity + column] =
          cells[row].is_string() ? *parse_unsigned(cells[row].get<std::string>()) : cells[row].get<u64>();
    }
  }
  return rows;
}

/// Its second launch is of a linear loop, and its fourth of one that keeps words.
std::string both_kinds_of_loop() {
  return "[workload]\nkind = 'resident'\nrelations.e = { columns = ['x', 'y'], rows = [[1, 2]] }\n"
         "rules = 'p(x) :- e(x, _). p(y) :- p(x), e(x, y). q(x, x) :- p(x). q(x, z) :- q(x, y), q(y, z).'\n";
}

std::string pinned_space(const Config& config) {
  std::string text = "\n[space.dims]\n";
  for (const auto& [name, value] : config)
    text += fmt::format("{} = [{}]\n", name,
                        std::holds_alternative<std::string>(value) ? "'" + to_string(value) + "'" : to_string(value));
  return text;
}

}  // namespace

u32 sized(u32 fake, u32 real) { return test::on_real_gpu() ? real : fake; }

Record& record_named(std::vector<Buffer>& buffers, const std::string& name) {
  return std::get<Record>(
      std::find_if(buffers.begin(), buffers.end(), [&](const Buffer& buffer) { return buffer.name == name; })->init);
}

void Batch::add(const std::string& spec, const Config& config, const Tamper& tamper) {
  Case added{spec, config, schedule_of(spec)};
  added.config.insert(
      {{"BLOCK", std::int64_t{64}}, {"OP_BLOCK", std::int64_t{64}}, {"SPECIALIZE", false}, {"FUSE", true}});
  const std::vector<LoopAnalysis> loops = analyse_loops(added.schedule);
  Candidate candidate = make_recipe(loops, added.config, {}).candidate;
  const auto store = [this](std::string_view name, std::string_view bytes) {
    std::string path = fmt::format("{}.{}", cases_.size(), name);
    dir_.write(path, bytes);
    return path;
  };
  for (Buffer& buffer : device_buffers(added.schedule, store)) candidate.buffers.push_back(std::move(buffer));
  resolve_sizes(plan_sizes(added.schedule, loops, {}), candidate);
  candidate.trace = readbacks(added.schedule, candidate.buffers);
  if (tamper) tamper(candidate.buffers);
  candidate.dims = {{"CASE", static_cast<std::int64_t>(cases_.size())}};
  candidate.id = config_id("resident", candidate.dims);
  candidate.warmup = 0;
  candidate.repeats = 1;
  plan_.candidates.push_back(std::move(candidate));
  cases_.push_back(std::move(added));
}

/// Has `ptxtune plan` compile each distinct spec. Kernels that are not specialised suit any schedule.
void Batch::compile() {
  std::vector<std::string> specs;
  std::vector<std::size_t> spec_of_case;
  const bool needs_words = std::ranges::any_of(cases_, [](const Case& each) {
    return std::ranges::any_of(analyse_loops(each.schedule),
                               [](const LoopAnalysis& loop) { return loop.fusion && loop.fusion->words; });
  });
  const std::string stand_in = needs_words ? both_kinds_of_loop() : worked_example();
  for (Case& each : cases_) {
    Config config = each.config;
    config["FUSE"] = true;
    const std::string spec = (std::get<bool>(config.at("SPECIALIZE")) ? each.spec : stand_in) + pinned_space(config);
    spec_of_case.push_back(std::find(specs.begin(), specs.end(), spec) - specs.begin());
    if (spec_of_case.back() == specs.size()) specs.push_back(spec);
  }
  std::vector<Plan> plans(specs.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < specs.size(); i = next++) {
      const std::string folder = dir_ / std::to_string(i);
      const Captured run =
          test::run_ptxtune({"plan", dir_.write(fmt::format("{}.toml", i), specs[i]), "-o", folder, "-j", "1"});
      EXPECT_EQ(run.status.code, 0) << run.err << specs[i];
      if (run.status.code == 0) plans[i] = read_plan(folder);
    }
  };
  std::vector<std::jthread> threads(test::on_real_gpu() ? core_count() : 1);
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Plan& compiled = plans[spec_of_case[i]];
    const std::vector<Launch>& launches = compiled.candidates.at(0).launches;
    const bool own = std::get<bool>(cases_[i].config.at("SPECIALIZE"));
    std::vector<std::size_t> shared = {0};
    for (const LoopAnalysis& loop : analyse_loops(cases_[i].schedule)) {
      if (loop.fusion) shared.insert(shared.end(), {loop.fusion->words ? 3U : 1U, 0});
    }
    std::size_t step = 0;
    for (Launch& launch : plan_.candidates[i].launches) {
      launch.ptx = fmt::format("{}/{}", spec_of_case[i], launches.at(own ? step : shared.at(step)).ptx);
      ++step;
    }
    plan_.arch = compiled.arch;
  }
}

std::vector<DeviceRun> Batch::run() {
  compile();
  plan_.kernel = "resident";
  plan_.measure = {.warmup = 0,
                   .repeats = 1,
                   .stopping = Stopping::kFixed,
                   .timeout_s = test::on_real_gpu() ? 5.0 : 300.0,
                   .batch = 1};
  write_file(dir_ / "plan.json", format_plan(plan_));
  const Captured run = test::run_runner({dir_ / "plan.json", "-o", dir_ / "verdicts.json"});
  EXPECT_EQ(run.status.code, 0) << run.err;
  const Json verdicts = read_json(dir_ / "verdicts.json");
  std::vector<DeviceRun> runs(cases_.size());
  for (const Json& verdict : verdicts["candidates"]) {
    const auto index = verdict["dims"]["CASE"].get<std::size_t>();
    EXPECT_EQ(verdict["status"], "ok") << verdict["detail"] << run.err << cases_[index].spec.substr(0, 6000);
    if (verdict["status"] != "ok") continue;
    const Json& trace = verdict["trace"];
    runs[index] = {trace["receipt"].get<std::vector<u32>>(), {}, trace["profile"]};
    const std::vector<Relation>& relations = cases_[index].schedule.relations;
    for (u32 slot = 0; slot < relations.size(); ++slot) {
      if (relations[slot].flags == kPermanent)
        runs[index].permanents[slot] = rows_in_trace(trace, slot, relations[slot].schema.size());
    }
  }
  return runs;
}

std::vector<DeviceRun> Batch::expect_as_reference() {
  std::vector<DeviceRun> runs = run();
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Schedule& schedule = cases_[i].schedule;
    const std::optional<ReferenceRun> reference = run_reference(schedule);
    const std::vector<Order> orders = slot_orders(schedule);
    const std::string context =
        fmt::format("case {}: {} {}\n{}", i, config_text(cases_[i].config), runs[i].profile.dump(),
                    cases_[i].spec.substr(
                        std::min(cases_[i].spec.find("[[workload.regions]]"), cases_[i].spec.find("rules =")), 6000));
    EXPECT_EQ(runs[i].receipt, reference->receipt.words()) << context;
    for (const auto& [slot, rows] : runs[i].permanents) {
      const Rows& expected = reference->slots[slot];
      EXPECT_TRUE(orders[slot] == Order::kUnspecified
                      ? plain::sorted(plain::list_of(rows)) == plain::sorted(plain::list_of(expected))
                      : rows == expected)
          << schedule.relations[slot].name << " has " << rows.count << " rows for " << expected.count << " in "
          << context;
    }
  }
  return runs;
}

}  // namespace ptxtune::resident
