#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "export/chooser.hpp"
#include "export/job.hpp"
#include "export/run_code.hpp"
#include "export/templates.hpp"
#include "report/cautions.hpp"
#include "report/escape.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int "
    "long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template "
    "this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t "
    "while xor xor_eq ";

std::string member_name(const std::string& name) {
  std::string member = report::identifier(name);
  if (member.empty() || (member[0] >= '0' && member[0] <= '9')) member.insert(0, "_");
  return kKeywords.find(" " + member + " ") != kKeywords.npos ? member + "_" : member;
}

std::string comment(const std::string& text) { return fill_in("comment", {{"text", report::printable(text)}}); }

void require_code(const Tuning& tuning, const Kernel& kernel, const KernelCode& code) {
  if (kernel.run.launches.empty())
    throw InputError("{}: its formulas have no launch; plan again", tuning.plan.string());
  for (const LaunchCode& launch : code.launches) {
    if (fs::exists(launch.cubin)) continue;
    throw InputError(
        "{}: the machine code of {} was not kept, as there is no {}; run 'ptxtune tune' or 'ptxtune-runner' again on "
        "the GPU, which resumes and keeps it. If the driver does not hand out its code, plan with a ptxas option",
        tuning.name, report::label_of(kernel.dims, kernel.id), launch.cubin.string());
  }
}

void add_interface(Blanks& blanks, const Table& table) {
  const std::vector<formulas::Buffer>& buffers = table.kernels.front().run.buffers;
  for (const Kernel& kernel : table.kernels) {
    if (!std::ranges::equal(kernel.run.buffers, buffers, {}, &formulas::Buffer::name, &formulas::Buffer::name))
      throw InputError("the problems' plans have different buffers; plan the sweep again");
  }
  std::string& members = blanks["problem_members"];
  std::set<std::string> names;
  for (const auto& [name, value] : table.problems.front().values) {
    if (!names.insert(member_name(name)).second)
      throw InputError("two constants would both be exported as {}; rename one", member_name(name));
    members += fill_in(table.families.front().contains(name) ? "exact_member" : "member",
                       {{"type", table.is_text(name) ? "const char*" : "std::int64_t"}, {"name", member_name(name)}});
  }
  names.clear();
  for (const char* blank : {"parameters", "addresses", "size_members", "size_values"}) blanks[blank] = "";
  for (std::size_t at = 0; at < buffers.size(); ++at) {
    const std::string name = member_name(buffers[at].name);
    if (!names.insert(name).second) throw InputError("two buffers would both be exported as {}; rename one", name);
    blanks["parameters"] += fmt::format(", {}void* buffer_{}", buffers[at].role == Role::kIn ? "const " : "", name);
    blanks["addresses"] += fmt::format("reinterpret_cast<CUdeviceptr>(buffer_{}), ", name);
    blanks["size_members"] += fill_in("member", {{"type", "std::size_t"}, {"name", name}});
    blanks["size_values"] += fmt::format("{}bytes[{}]", at == 0 ? "" : ", ", at);
  }
  blanks["addresses"] += "0";
  blanks["buffer_count"] = buffers.size();
}

std::string comments_on(const Tuning& tuning, const Table& table, const std::set<std::string>& cautions) {
  const DeviceInfo& device = tuning.results.runs.front().device;
  std::string text =
      comment(fmt::format("Measured on {}, compute capability {}", device.name, device.compute_capability));
  for (std::size_t p = 0; p < table.problems.size(); ++p) {
    const Kernel& kernel = table.kernels[table.problems[p].kernel];
    text += comment(
        report::joined({config_text(table.problems[p].values), report::label_of(kernel.dims, kernel.id)}, ": "));
    for (const std::string& caution : report::cautions_of(tuning.source(p, kernel.id).verdicts))
      text += fill_in("run_warning", {{"text", caution}});
  }
  for (const std::string& caution : cautions) text += fill_in("launcher_warning", {{"text", caution}});
  return text;
}

/// Throws InputError for results that cannot have a launcher.
std::vector<ProblemPlan> plans_to_launch(Tuning& tuning, const Selection& selection) {
  std::vector<ProblemPlan> plans = read_plans(tuning);
  if (tuning.results.runs.front().replayed)
    throw InputError("{}: a replayed run measured no code, so it has no launcher; tune on a GPU", tuning.name);
  if (const auto reason = why_no_formulas(tuning, plans))
    throw InputError("{}: cannot write a launcher: {}", tuning.name, *reason);
  if (selection.limits() && choose_among_kept(tuning, plans)) {
    log::warn(
        "{}: the best table needs machine code that was not kept, so this is the best of the rest; to get it, "
        "measure again with the same --max-kernels and --within, which resumes",
        tuning.name);
  }
  return plans;
}

}  // namespace

std::string write_launcher(Job& job) {
  const std::string prefix = job.winners().front().prefix;
  Tuning& tuning = job.tunings.front();
  const std::vector<ProblemPlan> plans = plans_to_launch(tuning, job.request.selection);
  Table table = table_of(tuning, plans);
  const std::vector<KernelCode> code = measured_code(tuning, plans, table);
  const Linkage linkage{"constexpr", "inline constexpr"};
  const auto member = [](const std::string& name) { return "problem." + member_name(name); };
  Blanks blanks{{"name", prefix},
                {"arithmetic", arithmetic_code(linkage)},
                {"chooser", chooser_code(table, "tuned", linkage)},
                {"runtime", fill_in("context") + fill_in("call") + fill_in("descriptors")},
                {"family", family_code(table, member)},
                {"free_values", free_values_code(table, member)},
                {"free_count", table.free_constants.size()}};
  add_interface(blanks, table);
  std::set<std::string> cautions;  // What its caller must know, besides the cautions about the runs.
  LoadCode load;
  for (std::size_t k = 0; k < table.kernels.size(); ++k) {
    const Kernel& kernel = table.kernels[k];
    require_code(tuning, kernel, code[k]);
    blanks["kernels"] += comment(report::label_of(kernel.dims, kernel.id));
    blanks["kernels"] += run_code(table, k, code[k], load, cautions);
    blanks["kernel_rows"] += fill_in("kernel_row", {{"id", report::c_string(kernel.id)}, {"kernel", k}});
  }
  blanks.insert({{"code", load.arrays()},
                 {"loads", load.statements()},
                 {"module_count", load.modules()},
                 {"function_count", load.functions()},
                 {"variable_count", load.variables()},
                 {"comments", comments_on(tuning, table, cautions)},
                 {"digest", ""}});
  blanks["digest"] = hex64(hash64(fill_in("launcher", blanks)));
  for (const std::string& caution : cautions) log::warn("{}: {}", tuning.name, caution);
  return fill_in("launcher", blanks);
}

}  // namespace ptxtune::exporter
