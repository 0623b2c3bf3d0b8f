#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/arch.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/log.hpp"
#include "export/chooser.hpp"
#include "export/job.hpp"
#include "export/run_code.hpp"
#include "export/templates.hpp"
#include "input/text_file.hpp"
#include "ptx_reader/signature.hpp"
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

constexpr Linkage kInLauncher{"constexpr", "inline constexpr", "nullptr"};

std::string member_name(const std::string& name) {
  std::string member = report::identifier(name);
  if (member.empty() || (member[0] >= '0' && member[0] <= '9')) member.insert(0, "_");
  return kKeywords.find(" " + member + " ") != kKeywords.npos ? member + "_" : member;
}

std::string comment(const std::string& text) { return fill_in("comment", {{"text", report::printable(text)}}); }

void require_code(const Tuning& tuning, const Kernel& kernel, const KernelCode& code) {
  if (kernel.run.launches.empty())
    throw InputError("{}: its formulas have no launch; plan again", tuning.plan.string());
  if (!code.varying_symbol.empty()) {
    throw InputError(
        "{}: {} changes '{}' between its launches, and a launcher sets each variable once for a call; pass the value "
        "as an argument, or export another format",
        tuning.name, report::label_of(kernel.dims, kernel.id), code.varying_symbol);
  }
  for (const LaunchCode& launch : code.launches) {
    if (fs::exists(launch.cubin)) continue;
    throw InputError(
        "{}: the machine code of {} was not kept, as there is no {}; run 'ptxtune tune' or 'ptxtune-runner' again on "
        "the GPU, which resumes and keeps it. If the driver does not hand out its code, plan with a ptxas option",
        tuning.name, report::label_of(kernel.dims, kernel.id), launch.cubin.string());
  }
}

std::string member_of_problem(const std::string& name) { return "problem." + member_name(name); }

/// A double literal that gives the same bits.
std::string c_float(const DimValue& value) { return fmt::format("{:#}", std::get<double>(value)); }

void add_problem(Blanks& blanks, const Table& table) {
  std::set<std::string> names;
  std::string joint = " with ";
  for (const char* blank : {"problem_members", "problem_text", "float_values"}) blanks[blank] = "";
  for (const auto& [name, value] : table.problems.front().values) {
    if (!names.insert(member_name(name)).second)
      throw InputError("two constants would both be exported as {}; rename one", member_name(name));
    if (std::holds_alternative<double>(value)) {
      blanks["problem_members"] += fill_in("float_member", {{"name", member_name(name)}, {"value", c_float(value)}});
      blanks["float_values"] += member_of_problem(name) + ", ";
      continue;
    }
    const bool is_derived = std::ranges::count(table.kernels.front().derived, name, &formulas::NamedTerm::name) > 0;
    blanks["problem_members"] +=
        fill_in(is_derived                                    ? "derived_member"
                : table.families.exact.front().contains(name) ? "exact_member"
                                                              : "member",
                {{"type", table.is_text(name) ? "const char*" : "std::int64_t"}, {"name", member_name(name)}});
    blanks["problem_text"] +=
        fmt::format(table.is_text(name) ? fmt::runtime(" + {0} + ({1} != nullptr ? {1} : \"null\")")
                                        : fmt::runtime(" + {} + std::to_string({})"),
                    report::c_string(std::exchange(joint, ", ") + name + " = "), member_of_problem(name));
  }
}

void add_buffers(Blanks& blanks, const std::vector<formulas::Buffer>& buffers) {
  std::set<std::string> names;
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

/// The kernels for one GPU, or `start` as PTX for any other.
struct Target {
  const Tuning* tuning = nullptr;
  Table table;
  std::vector<KernelCode> code;  ///< By kernel.
  Code form = Code::kCubin;

  [[nodiscard]] const DeviceInfo& device() const { return tuning->results.runs.front().device; }
};

/// Machine code runs on any driver of the major release that made it. PTX needs one that knows its version.
std::string driver_needed(const Target& target) {
  std::uint32_t cuda = 12000;
  for (const KernelCode& kernel : target.code) {
    for (const LaunchCode& launch : kernel.launches) {
      if (launch.ptx.empty()) {
        cuda = std::max(cuda, target.device().cuda_version / 1000 * 1000);
        continue;
      }
      const ptx::Signatures ptx = ptx::read_signatures(read_code(launch.ptx, kMaxJsonBytes), launch.ptx.string());
      const std::uint32_t of_ptx = ptx::oldest_cuda(ptx.version_major, ptx.version_minor);
      const std::uint32_t maker = launch.is_from_driver ? target.device().cuda_version : of_ptx;
      cuda = std::max(cuda, target.form == Code::kPtx ? of_ptx : maker / 1000 * 1000);
    }
  }
  return fmt::format("It needs a driver for CUDA {}.{} or later", cuda / 1000, cuda % 1000 / 10);
}

std::string comments_on(const Target& target, const std::string& driver) {
  const Table& table = target.table;
  if (target.form == Code::kPtx) return comment("Any other GPU gets `start`, as PTX. " + driver);
  std::string text = comment(fmt::format("Measured on {}, compute capability {}. {}", target.device().name,
                                         target.device().compute_capability, driver));
  for (std::size_t p = 0; p < table.problems.size(); ++p) {
    const Kernel& kernel = table.kernels[table.problems[p].kernel.value()];
    text += comment(
        report::joined({config_text(table.problems[p].values), report::label_of(kernel.dims, kernel.id)}, ": "));
    for (const std::string& caution : report::cautions_of(target.tuning->source(p, kernel.id).verdicts))
      text += fill_in("run_warning", {{"text", caution}});
  }
  for (const Kernel& kernel : table.kernels) text += comment(serves_sentence(table, kernel));
  return text;
}

/// Adds to the blanks that list the targets.
void add_target(Blanks& of_launcher, std::size_t index, const Target& target, LoadCode& load,
                std::set<std::string>& cautions) {
  const Table& table = target.table;
  const auto alignment = [](std::size_t buffer, std::uint32_t enough) {
    return fmt::format("aligned_to(buffers[{}], {})", buffer, enough);
  };
  std::vector<std::string> same_floats{"true"};
  for (const auto& [name, value] : table.floats())
    same_floats.push_back(fmt::format("{} == {}", member_of_problem(name), c_float(value)));
  const std::vector<std::string> description =
      description_code(table, member_of_problem, alignment, report::joined(same_floats, " && "));
  std::vector<std::string> exact;
  for (const Kernel& kernel : table.kernels) {
    if (const std::string text = config_text(table.families.exact[kernel.family]); std::ranges::count(exact, text) == 0)
      exact.push_back(text);
  }
  const std::string driver = driver_needed(target);
  Blanks blanks{{"name", of_launcher["name"]},
                {"index", index},
                {"gpu", target.form == Code::kPtx ? "nullptr" : report::c_string(target.device().name)},
                {"capability", Arch(target.device().compute_capability).number()},
                {"needs", report::c_string(driver)},
                {"exact", report::c_string(report::joined(exact, "; or "))},
                {"chooser", chooser_code(table, "tuned", kInLauncher)},
                {"family", family_code(table, member_of_problem)},
                {"description", report::joined(description, ", ")},
                {"kernel_count", table.kernels.size()}};
  load.begin_target(target.form);
  for (std::size_t k = 0; k < table.kernels.size(); ++k) {
    const Kernel& kernel = table.kernels[k];
    if (target.form == Code::kCubin) require_code(*target.tuning, kernel, target.code[k]);
    blanks["kernels"] += comment(report::label_of(kernel.dims, kernel.id));
    blanks["kernels"] += run_code(table, k, target.code[k], load, cautions);
    blanks["kernel_rows"] += fill_in("kernel_row", {{"id", report::c_string(kernel.id)}, {"kernel", k}});
  }
  blanks["loads"] = load.statements();
  of_launcher["target_code"] += fill_in("target", blanks);
  of_launcher["target_rows"] += fill_in("target_row", blanks);
  of_launcher["comments"] += comments_on(target, driver);
}

void require_one_interface(const Target& first, const Target& other) {
  const auto is_alike = [](const formulas::Buffer& a, const formulas::Buffer& b) {
    return a.name == b.name && a.role == b.role;
  };
  for (const Kernel& kernel : other.table.kernels) {
    if (!std::ranges::equal(kernel.run.buffers, first.table.buffers(), is_alike))
      throw InputError("{}: its plans have other buffers than the first of {}; tune the same spec for all",
                       other.tuning->name, first.tuning->name);
  }
  const auto is_same_kind = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.index() == b.second.index();
  };
  if (!std::ranges::equal(other.table.problems.front().values, first.table.problems.front().values, is_same_kind))
    throw InputError("{}: its constants are of other kinds than those of {}; tune the same spec for all",
                     other.tuning->name, first.tuning->name);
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

/// By compute capability and name. Last comes the oldest GPU's `start`, if one has any, and that has PTX.
std::vector<Target> targets_of(Job& job) {
  std::vector<Target> targets;
  for (Tuning& tuning : job.tunings) {
    const std::vector<ProblemPlan> plans = plans_to_launch(tuning, job.request.selection);
    Target target{&tuning, table_of(tuning, plans)};
    target.code = measured_code(tuning, plans, target.table);
    require_one_interface(targets.empty() ? target : targets.front(), target);
    for (const Target& earlier : targets) {
      if (earlier.device().name == target.device().name)
        throw InputError(
            "cannot export {} with {}: a launcher has one table for each GPU; tune all the problems as one sweep",
            earlier.tuning->name, tuning.name);
    }
    targets.push_back(std::move(target));
  }
  std::ranges::sort(targets, {}, [](const Target& one) {
    return std::pair(Arch(one.device().compute_capability).number(), one.device().name);
  });
  const auto oldest = std::ranges::find_if(
      targets, [](const Target& one) { return std::ranges::any_of(one.table.kernels, &Kernel::is_start); });
  if (oldest == targets.end()) return targets;
  Target fallback{oldest->tuning, with_start_alone(oldest->table), {}, Code::kPtx};
  for (std::size_t k = 0; k < oldest->code.size(); ++k) {
    if (oldest->table.kernels[k].is_start) fallback.code.push_back(oldest->code[k]);
  }
  const auto lacks_ptx = [](const LaunchCode& launch) { return launch.ptx.empty(); };
  if (std::ranges::none_of(fallback.code.front().launches, lacks_ptx)) targets.push_back(std::move(fallback));
  return targets;
}

}  // namespace

std::string write_launcher(Job& job) {
  const std::vector<KernelWinners> winners = job.winners();
  if (winners.size() > 1)
    throw InputError("a launcher holds one kernel, and these are results of {} and {}; export them one at a time",
                     winners[0].prefix, winners[1].prefix);
  const std::vector<Target> targets = targets_of(job);
  Blanks blanks{{"name", winners.front().prefix},
                {"arithmetic", arithmetic_code(kInLauncher)},
                {"runtime", fill_in("context") + fill_in("call") + fill_in("descriptors")}};
  const Table& first = targets.front().table;
  add_problem(blanks, first);
  add_buffers(blanks, first.buffers());
  std::set<std::string> cautions;  // What its caller must know, besides the cautions about the runs.
  LoadCode load;
  for (std::size_t index = 0; index < targets.size(); ++index)
    add_target(blanks, index, targets[index], load, cautions);
  for (const std::string& caution : cautions) blanks["comments"] += fill_in("launcher_warning", {{"text", caution}});
  blanks.insert({{"code", load.arrays()},
                 {"described_count", first.problems.front().values.size() + first.buffers().size() + 1},
                 {"module_count", load.modules()},
                 {"function_count", load.functions()},
                 {"variable_count", load.variables()},
                 {"digest", ""}});
  blanks["digest"] = hex64(hash64(fill_in("launcher", blanks)));
  for (const Target& target : targets) {
    if (target.form == Code::kCubin) say_what_is_served(*target.tuning, target.table);
  }
  for (const std::string& caution : cautions) log::warn("{}: {}", job.tunings.front().name, caution);
  return fill_in("launcher", blanks);
}

}  // namespace ptxtune::exporter
