#include "export/table.hpp"

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/log.hpp"
#include "export/needs.hpp"
#include "expr/plain_text.hpp"
#include "formats/alignment.hpp"
#include "formats/kernel_table.hpp"
#include "formats/resize.hpp"
#include "report/serving.hpp"
#include "report/words.hpp"

namespace ptxtune::exporter {
namespace {

using formulas::Term;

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

Families families_in(const Tuning& tuning, const std::vector<ProblemPlan>& plans) {
  if (why_no_formulas(tuning, plans)) return lone_families(values_of(tuning.results.sweep.problems));
  std::vector<FormulatedPlan> all;
  all.reserve(plans.size());
  for (const ProblemPlan& one : plans) all.push_back({one.plan, one.formulas.value()});
  return families_of(all);
}

class TableBuilder {
 public:
  TableBuilder(const Tuning& tuning, const std::vector<ProblemPlan>& plans)
      : runs_(tuning.results.runs),
        plans_(plans),
        folder_(fs::absolute(tuning.plan).parent_path()),
        table_{families_in(tuning, plans)} {
    const bool has_formulas = !why_no_formulas(tuning, plans);
    for (const Verdicts& run : runs_) losses_.push_back(losses_of(run));
    for (const SweptProblem& one : tuning.results.sweep.problems) {
      const std::size_t p = table_.problems.size();
      table_.problems.push_back({one.problem, table_.families.of_problem[p]});
      table_.problems[p].kernel = kernel_for(p, one.chosen.value());
    }
    for (std::size_t p = 0; p < runs_.size() && has_formulas; ++p) {
      const std::optional<std::string>& start = runs_[p].start;
      if (start && losses_[p].contains(*start) && may_stand_in(p, *start))
        table_.kernels[kernel_for(p, *start)].is_start = true;
    }
    for (Kernel& kernel : table_.kernels) {
      for (std::size_t p = 0; p < runs_.size(); ++p)
        table_.problems[p].showings.push_back(showing_of(kernel, p, has_formulas));
      if (!has_formulas) continue;
      settle_service(kernel);
      specialise(kernel, plans[kernel.home].formulas.value());
    }
  }

  Table take() { return std::move(table_); }

 private:
  std::size_t kernel_for(std::size_t problem, const std::string& id) {
    const std::size_t family = table_.problems[problem].family;
    for (std::size_t k = 0; k < table_.kernels.size(); ++k) {
      if (table_.kernels[k].id == id && table_.kernels[k].family == family) return k;
    }
    table_.kernels.push_back({id, find_verdict(runs_[problem], id)->dims, family, problem});
    return table_.kernels.size() - 1;
  }

  /// False for a `start` that went wrong in the family and has no service to bound that.
  [[nodiscard]] bool may_stand_in(std::size_t problem, const std::string& id) const {
    bool has_failed = false;
    for (const std::size_t p : problems_of({.family = table_.problems[problem].family})) {
      if (std::ranges::count(runs_[p].services, id, &Service::id) > 0) return true;
      const Verdict* verdict = find_verdict(runs_[p], id);
      has_failed |= verdict != nullptr && went_wrong(*verdict);
    }
    return !has_failed;
  }

  [[nodiscard]] std::vector<std::size_t> problems_of(const Kernel& kernel) const {
    std::vector<std::size_t> own;
    for (std::size_t step = 0; step < runs_.size(); ++step) {
      const std::size_t p = (kernel.home + step) % runs_.size();
      if (table_.problems[p].family == kernel.family) own.push_back(p);
    }
    return own;
  }

  [[nodiscard]] bool is_forbidden(const Kernel& kernel, std::size_t problem) const {
    const expr::Lookup values = lookup_in(kernel.dims, runs_[problem].problem);
    try {
      return std::ranges::any_of(plans_[problem].formulas.value().constraints,
                                 [&](const Term& one) { return one.integer(values) == 0; });
    } catch (const InputError&) {
      return true;
    }
  }

  [[nodiscard]] Showing showing_of(const Kernel& kernel, std::size_t problem, bool has_formulas) const {
    if (kernel.family != table_.problems[problem].family) return {.is_ruled_out = true};
    if (const auto own = losses_[problem].find(kernel.id); own != losses_[problem].end()) return {own->second};
    const Verdicts& run = runs_[problem];
    if (const Verdict* verdict = find_verdict(run, kernel.id))
      return {.is_ruled_out = verdict->status != Status::kNotRun && !blames_machine(*verdict) && !can_win(*verdict)};
    return {.is_ruled_out = std::ranges::count(run.excluded, kernel.id, &Excluded::id) > 0 ||
                            (has_formulas && is_forbidden(kernel, problem))};
  }

  /// The constants that vary, where they do so in every combination. Else one may follow from the others.
  [[nodiscard]] std::vector<std::string> independent_constants(const Kernel& kernel) const {
    std::vector<std::string> names;
    const std::vector<std::size_t> own = problems_of(kernel);
    double combinations = 1;
    for (const std::string& constant : table_.free_constants()) {
      std::set<DimValue> values;
      for (const std::size_t p : own) values.insert(runs_[p].problem.at(constant));
      if (values.size() > 1) names.push_back(constant);
      combinations *= static_cast<double>(values.size());
    }
    return combinations > static_cast<double>(own.size()) ? std::vector<std::string>{} : names;
  }

  /// Of every launch that it has run.
  [[nodiscard]] Alignments alignment_by_code(const Kernel& kernel) const {
    const Candidate* at_home = plans_[kernel.home].candidate(kernel.id);
    if (at_home == nullptr) return {};
    Candidate every_launch{.id = kernel.id, .buffers = at_home->buffers};
    const std::vector<formulas::Launch>& launches = plans_[kernel.home].formulas.value().run.launches;
    for (std::size_t index = 0; index < launches.size(); ++index) {
      if (const auto origin = origin_of(kernel, launches, index))
        every_launch.launches.push_back(plans_[origin->problem].candidate(kernel.id)->launches[origin->position]);
    }
    return likely_alignment(plans_[kernel.home].plan, every_launch, folder_).alignment;
  }

  /// Without probes, a kernel has evidence at its tuned problems alone, and `start` has failed no probe.
  void settle_service(Kernel& kernel) const {
    const std::vector<std::size_t> own = problems_of(kernel);
    for (const std::size_t p : own) {
      const Service* held = find_service(runs_[p].services, kernel.id, plans_[p].plan);
      if (held == nullptr) continue;
      kernel.service = *held;
      kernel.was_probed = true;
    }
    Service& service = kernel.service;
    if (!kernel.was_probed) {
      service.alignment = alignment_by_code(kernel);
      for (const std::string& constant : kernel.is_start ? independent_constants(kernel) : std::vector<std::string>{})
        service.sizes[constant] = {};
      service.keeps_floats = !kernel.is_start && !table_.floats().empty();
    }
    const auto fill_in_home = [&] {
      for (const std::string& constant : table_.free_constants())
        service.sizes.emplace(constant, Span::only(std::get<std::int64_t>(runs_[kernel.home].problem.at(constant))));
    };
    std::erase_if(service.sizes,
                  [&](const auto& size) { return std::ranges::count(table_.free_constants(), size.first) == 0; });
    fill_in_home();
    for (const std::size_t p : own) {
      const Verdict* verdict = find_verdict(runs_[p], kernel.id);
      if (verdict != nullptr && went_wrong(*verdict) && service.spans(runs_[p].problem)) service.sizes.clear();
      fill_in_home();
    }
  }

  /// Nothing where `when` left the launch out of every run of this kernel.
  [[nodiscard]] std::optional<LaunchOrigin> origin_of(const Kernel& kernel,
                                                      const std::vector<formulas::Launch>& launches,
                                                      std::size_t index) const {
    for (const std::size_t p : problems_of(kernel)) {
      const Candidate* candidate = losses_[p].contains(kernel.id) ? plans_[p].candidate(kernel.id) : nullptr;
      const Launch* launch =
          candidate != nullptr ? launches_from(launches, *candidate, runs_[p].problem)[index] : nullptr;
      if (launch != nullptr) return LaunchOrigin{p, static_cast<std::size_t>(launch - candidate->launches.data())};
    }
    return std::nullopt;
  }

  void specialise(Kernel& kernel, const formulas::Formulas& all) const {
    formulas::Formulas own{.derived = all.derived, .constraints = all.constraints, .run = {all.run.buffers}};
    for (formulas::Buffer& buffer : own.run.buffers) {
      if (is_callers(buffer, kernel.dims)) buffer.contents.reset();
      buffer.init_terms.clear();
    }
    for (std::size_t index = 0; index < all.run.launches.size(); ++index) {
      const formulas::Launch& launch = all.run.launches[index];
      if (const std::optional<LaunchOrigin> origin = origin_of(kernel, all.run.launches, index)) {
        own.run.launches.push_back(launch);
        kernel.origins.push_back(*origin);
      } else {
        own.constraints.emplace_back(
            expr::Expression(fmt::format("not ({})", expr::plain_text(launch.when)), expr::Dialect::kPython));
      }
    }
    const expr::Lookup known = lookup_in(kernel.dims, table_.families.exact[kernel.family]);
    formulas::for_each<Term>(own, [&](Term& term) { term = Term(expr::simplified(term, known), term.place); });
    kernel.run = std::move(own.run);
    kernel.derived = std::move(own.derived);
    kernel.needs = needs_of(kernel, own.constraints);
  }

  const std::vector<Verdicts>& runs_;
  const std::vector<ProblemPlan>& plans_;
  PlanFolder folder_;
  std::vector<LossById> losses_;
  Table table_;
};

}  // namespace

std::uint32_t Kernel::alignment_of(const formulas::Buffer& buffer) const {
  return ptxtune::alignment_of(buffer.name, buffer.type, service.alignment);
}

bool Table::is_text(const std::string& constant) const {
  return std::ranges::any_of(
      problems, [&](const TunedProblem& one) { return std::holds_alternative<std::string>(one.values.at(constant)); });
}

Table table_of(const Tuning& tuning, const std::vector<ProblemPlan>& plans) {
  return TableBuilder(tuning, plans).take();
}

Table with_start_alone(Table table) {
  for (TunedProblem& problem : table.problems) {
    problem.kernel.reset();
    const std::vector<Showing> all = std::exchange(problem.showings, {});
    for (std::size_t k = 0; k < all.size(); ++k) {
      if (table.kernels[k].is_start) problem.showings.push_back(all[k]);
    }
  }
  std::erase_if(table.kernels, [](const Kernel& kernel) { return !kernel.is_start; });
  return table;
}

std::string serves_sentence(const Table& table, const Kernel& kernel) {
  const std::vector<ProblemValues>& exact = table.families.exact;
  return fmt::format(
      "{}{}{} serves {}", report::label_of(kernel.dims, kernel.id),
      kernel.is_start ? (kernel.was_probed ? " (start)" : " (start, which was checked only at the tuned sizes)") : "",
      exact.size() > 1 ? " at " + config_text(exact[kernel.family]) : "", report::serves_text(kernel.service));
}

void say_what_is_served(const Tuning& tuning, const Table& table) {
  if (table.kernels.front().run.launches.empty()) return;
  for (const Kernel& kernel : table.kernels) log::info("{}", serves_sentence(table, kernel));
  const auto unprobed = static_cast<std::size_t>(std::ranges::count(table.kernels, false, &Kernel::was_probed));
  if (unprobed == 0) return;
  log::warn(
      "{}: {} of {} had no probes at other sizes; for those, run `tune` again with the same --max-kernels and "
      "--within, which resumes",
      tuning.name, unprobed, report::counted(table.kernels.size(), "kernel"));
}

}  // namespace ptxtune::exporter
