#include "export/winners.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "report/cautions.hpp"
#include "report/escape.hpp"
#include "report/standings.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

std::string with_case(std::string text, int (*convert)(int)) {
  for (char& c : text) c = static_cast<char>(convert(static_cast<unsigned char>(c)));
  return text;
}

std::string prefix_from(const std::string& kernel) {
  const std::string name = with_case(report::identifier(kernel), ::tolower);
  return !name.empty() && name.front() >= 'a' ? name : "kernel" + name;
}

int capability_number(std::string text) {
  std::erase(text, '.');
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

Winner winner_from(const ExportSource& source) {
  const Verdicts& run = source.verdicts;
  const Verdict* best = report::winner_of(run);
  if (best == nullptr) {
    throw Error(ExitCode::kNo,
                fmt::format("{0}: the run has no winner, so there is nothing to export; 'ptxtune report {0}' shows why",
                            source.name));
  }
  if (lacks_its_audit(run, *best)) {
    throw Error(ExitCode::kNo,
                fmt::format("{}: the run ended before {} was audited, so it may be wrong; run `tune` again, or the "
                            "runner, which resumes",
                            source.name, report::label_of(best->dims, best->id)));
  }
  return as_winner(run, *best);
}

/// Why two runs cannot share a prefix; empty when they can.
std::string clash_between(const Verdicts& a, const Verdicts& b) {
  const auto differing = [](const char* what, const auto& x, const auto& y) {
    if (keys_in(x) == keys_in(y)) return std::string();
    return fmt::format("their {} differ ({} against {})", what, report::joined(keys_in(x), " "),
                       report::joined(keys_in(y), " "));
  };
  if (a.kernel != b.kernel) return fmt::format("kernels {} and {} would get the same prefix", a.kernel, b.kernel);
  if (a.device.name == b.device.name && a.problem == b.problem) return "both are for the same GPU and problem";
  return report::joined({differing("dimensions", report::winner_of(a)->dims, report::winner_of(b)->dims),
                         differing("problem constants", a.problem, b.problem)},
                        "; ");
}

void require_distinct_names(const std::vector<KernelWinners>& kernels) {
  std::set<std::string> names;
  for (const KernelWinners& kernel : kernels) {
    for (std::size_t index = 0; index < kernel.winners.size(); ++index) {
      for (const NamedValue& constant : constants_of(kernel, index)) {
        if (names.insert(constant.name).second) continue;
        throw InputError("two values would both be exported as {}; rename the dimension or the constant",
                         constant.name);
      }
    }
  }
}

}  // namespace

Winner as_winner(const Verdicts& run, const Verdict& verdict) {
  return {.id = verdict.id,
          .dims = verdict.dims,
          .median_ms = verdict.summary.value().median_ms,
          .gpu = run.device.name,
          .compute_capability = capability_number(run.device.compute_capability),
          .problem = run.problem,
          .checked = verdict.checked,
          .replayed = run.replayed,
          .cautions = report::cautions_of(run),
          .note = report::compiler_note(run)};
}

std::vector<KernelWinners> winners_of(const std::vector<ExportSource>& sources,
                                      const std::optional<std::string>& prefix) {
  if (prefix && prefix_from(*prefix) != with_case(*prefix, ::tolower)) {
    throw InputError("--prefix takes a letter followed by letters, digits and underscores, not '{}'", *prefix);
  }
  std::map<std::string, std::vector<const ExportSource*>> by_prefix;
  for (const ExportSource& source : sources) {
    by_prefix[prefix_from(prefix.value_or(source.verdicts.kernel))].push_back(&source);
  }
  std::vector<KernelWinners> kernels;
  for (const auto& [name, runs] : by_prefix) {
    KernelWinners& kernel = kernels.emplace_back(KernelWinners{name});
    for (std::size_t at = 0; at < runs.size(); ++at) {
      kernel.winners.push_back(winner_from(*runs[at]));
      for (std::size_t earlier = 0; earlier < at; ++earlier) {
        const std::string clash = clash_between(runs[earlier]->verdicts, runs[at]->verdicts);
        if (clash.empty()) continue;
        throw InputError("cannot export {} with {}: {}; export them separately", runs[earlier]->name, runs[at]->name,
                         report::printable(clash));
      }
    }
    std::sort(kernel.winners.begin(), kernel.winners.end(), [](const Winner& a, const Winner& b) {
      return std::tie(a.compute_capability, a.gpu, a.problem) < std::tie(b.compute_capability, b.gpu, b.problem);
    });
  }
  require_distinct_names(kernels);
  return kernels;
}

std::string constants_stem(const KernelWinners& kernel, std::size_t index) {
  const std::string stem = with_case(kernel.prefix, ::toupper);
  return kernel.winners.size() == 1 ? stem : fmt::format("{}_{}", stem, index);
}

std::vector<NamedValue> constants_of(const KernelWinners& kernel, std::size_t index) {
  const Winner& winner = kernel.winners[index];
  const std::string stem = constants_stem(kernel, index);
  std::vector<NamedValue> constants;
  const auto add = [&](const std::string& name, DimValue value) {
    constants.push_back({fmt::format("{}_{}", stem, report::identifier(name)), std::move(value)});
  };
  for (const auto& [name, value] : winner.dims) add(name, value);
  for (const auto& [name, value] : winner.problem) add("PROBLEM_" + name, value);
  add("TUNED_ID", winner.id);
  add("TUNED_GPU", winner.gpu);
  add("TUNED_COMPUTE_CAPABILITY", std::int64_t{winner.compute_capability});
  add("TUNED_CHECKED", winner.checked);
  add("TUNED_REPLAYED", winner.replayed);
  return constants;
}

std::vector<std::string> caution_lines(const KernelWinners& kernel) {
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < kernel.winners.size(); ++index) {
    for (const std::string& caution : kernel.winners[index].cautions) {
      lines.push_back(fmt::format("WARNING for {}. {}", constants_stem(kernel, index), caution));
    }
    if (const std::string& note = kernel.winners[index].note; !note.empty()) {
      lines.push_back(fmt::format("Note for {}. {}", constants_stem(kernel, index), note));
    }
  }
  return lines;
}

}  // namespace ptxtune::exporter
