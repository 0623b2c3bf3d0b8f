#include "base/files.hpp"
#include "export/job.hpp"
#include "export/measured_code.hpp"
#include "formats/formulas_json.hpp"
#include "formats/launch.hpp"
#include "formats/serialize.hpp"
#include "input/json_object.hpp"
#include "report/cautions.hpp"
#include "report/serving.hpp"

namespace ptxtune::exporter {
namespace {

constexpr std::string_view kTableSchema = "ptxtune.table.v1";

void add_run(JsonObject& object, const Kernel& kernel, const KernelCode& code, const fs::path& folder) {
  const auto to_json = [](const auto& part) { return formulas::as_json(part); };
  const auto path = [&](const fs::path& file) { return fs::relative(fs::absolute(file), folder).string(); };
  Json launches = Json::array();
  for (std::size_t at = 0; at < code.launches.size(); ++at) {
    const LaunchCode& files = code.launches[at];
    JsonObject launch;
    launch.add("entry", files.entry);
    if (!files.ptx.empty()) launch.add("ptx", path(files.ptx));
    launches.push_back(launch.add_if(fs::exists(files.cubin), "cubin", path(files.cubin)).take());
    launches.back().update(to_json(kernel.run.launches[at]));
  }
  object.add("serves", report::serves_text(kernel.service));
  object.add("constraints", json_list(kernel.needs, [](const Need& need) { return formulas::as_json(need.holds); }));
  JsonObject alignment;
  for (const formulas::Buffer& buffer : kernel.run.buffers) alignment.add(buffer.name, kernel.alignment_of(buffer));
  object.add("alignment", alignment.take()).add_list("derived", kernel.derived, to_json);
  object.add("buffers", json_list(kernel.run.buffers, to_json));
  object.add_list("resets", code.resets, [](const Fill& reset) { return as_json(reset); });
  object.add_list("initial_values", code.initial_values, [](const InitialValue& one) {
    return JsonObject().add("buffer", one.buffer).add("bits", fmt::format("{:#x}", one.bits)).take();
  });
  object.add("launches", std::move(launches));
}

Json tuned_problem_json(const Tuning& tuning, const Table& table, std::size_t index) {
  const TunedProblem& problem = table.problems[index];
  const Kernel& kernel = table.kernels[problem.kernel.value()];
  const Verdicts run = tuning.source(index, kernel.id).verdicts;
  JsonObject object;
  object.add("problem", as_json(problem.values)).add("kernel", problem.kernel.value()).add("id", kernel.id);
  object.add("median_ms", find_verdict(run, kernel.id)->summary.value().median_ms);
  object.add("losses",
             json_list(problem.showings, [](const Showing& one) { return one.loss ? Json(*one.loss) : Json(); }));
  std::vector<std::size_t> ruled_out;
  for (std::size_t k = 0; k < problem.showings.size(); ++k) {
    if (problem.showings[k].is_ruled_out && table.kernels[k].family == problem.family) ruled_out.push_back(k);
  }
  object.add_unless_empty("ruled_out", ruled_out);
  return object.add_unless_empty("cautions", report::cautions_of(run)).take();
}

}  // namespace

std::string write_json(Job& job) {
  static_cast<void>(job.winners());  // For what it refuses.
  const Tuning& tuning = job.tunings.front();
  const std::vector<ProblemPlan> plans = read_plans(tuning);
  warn_without_formulas(tuning, plans);
  Table table = table_of(tuning, plans);
  const std::vector<KernelCode> code =
      why_no_formulas(tuning, plans) ? std::vector<KernelCode>() : measured_code(tuning, plans, table);
  Json problems = Json::array();
  for (std::size_t p = 0; p < table.problems.size(); ++p) problems.push_back(tuned_problem_json(tuning, table, p));
  Json kernels = Json::array();
  for (std::size_t k = 0; k < table.kernels.size(); ++k) {
    const Kernel& kernel = table.kernels[k];
    JsonObject object;
    ProblemValues exact = table.families.exact[kernel.family];
    if (kernel.service.keeps_floats) exact.merge(table.floats());
    object.add("id", kernel.id).add("dims", as_json(kernel.dims)).add("exact", as_json(exact));
    object.add_if(kernel.is_start, "start", true);
    if (!code.empty()) add_run(object, kernel, code[k], fs::absolute(tuning.results.file).parent_path());
    kernels.push_back(object.take());
  }
  const Verdicts& first = tuning.results.runs.front();
  JsonObject object;
  object.add("schema", kTableSchema).add("kernel", first.kernel).add("gpu", first.device.name);
  object.add("compute_capability", first.device.compute_capability).add("free_constants", table.free_constants());
  say_what_is_served(tuning, table);
  return format_json(object.add("problems", std::move(problems)).add("kernels", std::move(kernels)).take());
}

}  // namespace ptxtune::exporter
