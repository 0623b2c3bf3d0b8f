#include "export/table.hpp"

#include <algorithm>
#include <set>

#include "expr/plain_text.hpp"
#include "formats/kernel_table.hpp"

namespace ptxtune::exporter {
namespace {

using formulas::Term;

/// Those that no plan's code depends on, and with which the formulas do not change.
std::vector<std::string> free_constants_of(const std::vector<ProblemPlan>& plans) {
  std::set<std::string> free;
  for (const auto& [name, value] : plans.front().plan.problem) {
    const auto is_free = [&, &constant = name](const ProblemPlan& one) {
      return std::ranges::count(one.formulas.value().free_constants, constant) > 0 &&
             std::holds_alternative<std::int64_t>(one.plan.problem.at(constant));
    };
    if (std::ranges::all_of(plans, is_free)) free.insert(name);
  }
  // Pairs that differ in few constants come first, because they show best which one is the cause.
  std::vector<std::vector<std::string>> suspects;
  for (std::size_t a = 0; a < plans.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (plans[a].plan.formulas != plans[b].plan.formulas)
        suspects.push_back(swept_names({plans[a].plan.problem, plans[b].plan.problem}));
    }
  }
  std::ranges::stable_sort(suspects, {}, [](const auto& names) { return names.size(); });
  for (const std::vector<std::string>& names : suspects) {
    if (!std::ranges::all_of(names, [&](const std::string& name) { return free.contains(name); })) continue;
    for (const std::string& name : names) free.erase(name);
  }
  return {free.begin(), free.end()};
}

expr::Lookup lookup_in(const Config& dims, const ProblemValues& constants) {
  Config known = dims;
  known.insert(constants.begin(), constants.end());
  return [known](std::string_view name) { return expr::Values{Constants{}, known}(name); };
}

bool has_failed(const Verdicts& run, const std::string& id) {
  const Verdict* verdict = find_verdict(run, id);
  return verdict != nullptr ? verdict->status != Status::kNotRun && !can_win(*verdict)
                            : std::ranges::count(run.excluded, id, &Excluded::id) > 0;
}

/// The caller gives the contents of an input, unless they hold a descriptor or depend on the configuration.
bool is_callers(const formulas::Buffer& buffer, const Config& dims) {
  if (!buffer.contents) return true;
  bool is_own = buffer.role == Role::kOut || buffer.role == Role::kScratch;
  for (const formulas::Field& field : buffer.contents->fields) {
    is_own |= std::holds_alternative<formulas::TensorMap>(field.content) ||
              std::holds_alternative<formulas::Texture>(field.content);
  }
  formulas::for_each<Term>(*buffer.contents, [&](const Term& term) {
    is_own |= std::ranges::any_of(term.names(), [&](const std::string& name) { return dims.contains(name); });
  });
  return !is_own;
}

class TableBuilder {
 public:
  TableBuilder(const Tuning& tuning, const std::vector<ProblemPlan>& plans) : runs_(tuning.results.runs) {
    const bool has_formulas = !why_no_formulas(tuning, plans);
    if (has_formulas) table_.free_constants = free_constants_of(plans);
    for (const Verdicts& run : runs_) losses_.push_back(losses_of(run));
    for (const SweptProblem& one : tuning.results.sweep.problems) add_problem(one);
    // Where only tuned problems are served, nothing falls back on `start`.
    for (std::size_t p = 0; p < runs_.size() && !table_.free_constants.empty(); ++p) {
      const std::optional<std::string>& start = runs_[p].start;
      if (start && losses_[p].contains(*start)) table_.kernels[kernel_for(p, *start)].is_start = true;
    }
    for (Kernel& kernel : table_.kernels) {
      for (std::size_t p = 0; p < runs_.size(); ++p) table_.problems[p].losses.push_back(loss_of(kernel, p));
      if (has_formulas) specialise(kernel, plans[kernel.home].formulas.value());
    }
  }

  Table take() { return std::move(table_); }

 private:
  void add_problem(const SweptProblem& swept) {
    ProblemValues exact = swept.problem;
    for (const std::string& name : table_.free_constants) exact.erase(name);
    const auto family = static_cast<std::size_t>(std::ranges::find(table_.families, exact) - table_.families.begin());
    if (family == table_.families.size()) table_.families.push_back(std::move(exact));
    table_.problems.push_back({swept.problem, family});
    table_.problems.back().kernel = kernel_for(table_.problems.size() - 1, swept.chosen.value());
  }

  std::size_t kernel_for(std::size_t problem, const std::string& id) {
    const std::size_t family = table_.problems[problem].family;
    for (std::size_t k = 0; k < table_.kernels.size(); ++k) {
      if (table_.kernels[k].id == id && table_.kernels[k].family == family) return k;
    }
    table_.kernels.push_back({id, find_verdict(runs_[problem], id)->dims, family, problem});
    return table_.kernels.size() - 1;
  }

  [[nodiscard]] std::optional<double> loss_of(const Kernel& kernel, std::size_t problem) const {
    if (kernel.family != table_.problems[problem].family) return std::nullopt;
    const LossById& losses = losses_[problem];
    const auto own = losses.find(kernel.id);
    if (own == losses.end())
      return kernel.is_start && !has_failed(runs_[problem], kernel.id) ? std::optional(kUntriedStart) : std::nullopt;
    const auto start = losses.find(runs_[problem].start.value_or(""));
    return start != losses.end() && own->second > start->second ? std::nullopt : std::optional(own->second);
  }

  /// Nothing where `when` left the launch out of every run of this kernel.
  [[nodiscard]] std::optional<LaunchOrigin> origin_of(const Kernel& kernel,
                                                      const std::vector<formulas::Launch>& launches,
                                                      std::size_t index) const {
    for (std::size_t step = 0; step < runs_.size(); ++step) {
      const std::size_t p = (kernel.home + step) % runs_.size();
      if (table_.problems[p].family != kernel.family || !losses_[p].contains(kernel.id)) continue;
      const expr::Lookup values = lookup_in(kernel.dims, runs_[p].problem);
      const auto takes_part = [&](const formulas::Launch& launch) { return launch.when.integer(values) != 0; };
      if (!takes_part(launches[index])) continue;
      return LaunchOrigin{p, static_cast<std::size_t>(std::count_if(launches.data(), &launches[index], takes_part))};
    }
    return std::nullopt;
  }

  void specialise(Kernel& kernel, const formulas::Formulas& all) const {
    std::vector<Term> constraints = all.constraints;
    kernel.run.buffers = all.run.buffers;
    for (formulas::Buffer& buffer : kernel.run.buffers) {
      if (is_callers(buffer, kernel.dims)) buffer.contents.reset();
    }
    for (std::size_t index = 0; index < all.run.launches.size(); ++index) {
      const formulas::Launch& launch = all.run.launches[index];
      if (const std::optional<LaunchOrigin> origin = origin_of(kernel, all.run.launches, index)) {
        kernel.run.launches.push_back(launch);
        kernel.origins.push_back(*origin);
      } else {
        constraints.emplace_back(expr::Expression(fmt::format("not ({})", launch.when.text()), expr::Dialect::kPython));
      }
    }
    const expr::Lookup known = lookup_in(kernel.dims, table_.families[kernel.family]);
    formulas::for_each<Term>(kernel.run, [&](Term& term) { term = Term(expr::simplified(term, known), term.place); });
    for (const Term& constraint : constraints) {
      // One that reads no free constant held where the kernel was measured.
      if (Term rest(expr::simplified(constraint, known)); !rest.names().empty())
        kernel.constraints.push_back(std::move(rest));
    }
  }

  const std::vector<Verdicts>& runs_;
  std::vector<LossById> losses_;
  Table table_;
};

}  // namespace

bool Table::is_text(const std::string& constant) const {
  return std::ranges::any_of(
      problems, [&](const TunedProblem& one) { return std::holds_alternative<std::string>(one.values.at(constant)); });
}

Table table_of(const Tuning& tuning, const std::vector<ProblemPlan>& plans) {
  return TableBuilder(tuning, plans).take();
}

}  // namespace ptxtune::exporter
