#include "formats/resize.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "formats/plan_files.hpp"
#include "launch/evaluator.hpp"

namespace ptxtune {
namespace {

/// The values that an Evaluator takes.
struct Known {
  Known(const Config& dims, const ProblemValues& problem) : integers(integers_of(problem)), others(dims) {
    others.merge(floats_of(problem));
  }
  Constants integers;
  Config others;
};

Init init_by(const std::vector<formulas::Term>& terms, const Buffer& planned, const formulas::Evaluator& evaluator) {
  Init init = planned.init;
  if (auto* fill = std::get_if<FillInit>(&init); fill != nullptr && terms.size() == 1)
    fill->value = to_bits(planned.type, evaluator.integer(terms[0]));
  if (auto* random = std::get_if<RandomInit>(&init); random != nullptr && terms.size() == 2) {
    random->min = static_cast<double>(evaluator.integer(terms[0]));
    random->max = static_cast<double>(evaluator.integer(terms[1]));
    random->stated = has_default_range(*random, planned.type);
    check_random_range(*random, planned.type);
  }
  return init;
}

}  // namespace

expr::Lookup lookup_in(const Config& dims, const ProblemValues& problem) {
  Config known = dims;
  known.insert(problem.begin(), problem.end());
  return [known](std::string_view name) { return expr::Values{Constants{}, known}(name); };
}

ProblemValues moved_to(ProblemValues problem, const ProblemValues& values, const formulas::Formulas& formulas) {
  for (const auto& [name, value] : values) problem[name] = value;
  for (const formulas::NamedTerm& derived : formulas.derived)
    problem[derived.name] = derived.value.integer(lookup_in({}, problem));
  return problem;
}

std::vector<const Launch*> launches_from(const std::vector<formulas::Launch>& launches, const Candidate& candidate,
                                         const ProblemValues& problem) {
  const expr::Lookup values = lookup_in(candidate.dims, problem);
  std::vector<const Launch*> made;
  std::size_t next = 0;
  for (const formulas::Launch& launch : launches) {
    const bool takes_part = launch.when.integer(values) != 0 && next < candidate.launches.size();
    made.push_back(takes_part ? &candidate.launches[next++] : nullptr);
  }
  return made;
}

void take_what_the_code_showed(formulas::Launch& launch, const Launch& measured) {
  for (std::size_t at = 0; at < std::min(launch.symbols.size(), measured.symbols.size()); ++at) {
    std::string& name = launch.symbols[at].name;
    const std::string& lowered = measured.symbols[at].name;
    const std::string plain = name.substr(0, name.find('<'));
    if (lowered.find("_Z") != lowered.npos && lowered.find(plain.substr(plain.rfind(':') + 1)) != lowered.npos)
      name = lowered;
  }
  std::vector<const Texture*> textures;
  const auto gather = [&](const Arg& arg) {
    const auto* record = std::get_if<Record>(&arg);
    if (record == nullptr) return;
    for (const Patch& patch : record->patches) {
      if (const auto* texture = std::get_if<Texture>(&patch.descriptor)) textures.push_back(texture);
    }
  };
  std::ranges::for_each(measured.args, gather);
  std::ranges::for_each(measured.symbols, gather, &Symbol::value);
  std::size_t at = 0;
  formulas::for_each<formulas::Texture>(launch, [&](formulas::Texture& texture) {
    if (at < textures.size() && textures[at]->array && texture.shape.size() == 1) texture.array = formulas::Term(1);
    ++at;
  });
}

std::optional<std::vector<Buffer>> buffers_at(const FormulatedPlan& home, const Candidate& candidate,
                                              const ProblemValues& problem) {
  const Known known(candidate.dims, problem);
  formulas::Evaluator evaluator(home.formulas.run.buffers, known.integers, known.others);
  std::vector<Buffer> buffers = buffers_of(home.plan, candidate);
  const auto named = [&](const std::string& name) -> Buffer& {
    const auto found = std::ranges::find(buffers, name, &Buffer::name);
    if (found == buffers.end()) throw InputError("there is no buffer '{}'", name);
    return *found;
  };
  try {
    for (const formulas::Buffer& symbolic : home.formulas.run.buffers) {
      Buffer& planned = named(symbolic.name);
      Buffer made = evaluator.buffer(symbolic);
      if (!symbolic.contents) made.init = init_by(symbolic.init_terms, planned, evaluator);
      if (std::holds_alternative<FileInit>(made.init) && made.len != planned.len) return std::nullopt;
      planned = std::move(made);
    }
    for (const formulas::NamedTerm& count : home.formulas.counts)
      named(count_buffer_of(count.name)).init = FillInit{evaluator.amount(count.value, "count")};
  } catch (const InputError&) {
    return std::nullopt;
  }
  return evaluator.over_limit() ? std::nullopt : std::optional(std::move(buffers));
}

std::optional<Candidate> candidate_at(const FormulatedPlan& home, const Candidate& candidate,
                                      const std::vector<formulas::Launch>& launches,
                                      const std::vector<const Launch*>& code, const ProblemValues& problem) {
  std::optional<std::vector<Buffer>> buffers = buffers_at(home, candidate, problem);
  if (!buffers) return std::nullopt;
  const Known known(candidate.dims, problem);
  formulas::Evaluator evaluator(home.formulas.run.buffers, known.integers, known.others);
  Candidate made{.id = candidate.id, .dims = candidate.dims, .buffers = std::move(*buffers)};
  try {
    // A reference need not be in the space.
    const expr::Lookup at_home = lookup_in(candidate.dims, home.plan.problem);
    for (const formulas::Term& constraint : home.formulas.constraints) {
      if (evaluator.integer(constraint) == 0 && constraint.integer(at_home) != 0) return std::nullopt;
    }
    for (std::size_t at = 0; at < launches.size(); ++at) {
      if (!evaluator.takes_part(launches[at])) continue;
      if (code.at(at) == nullptr) return std::nullopt;
      formulas::Launch symbolic = launches[at];
      take_what_the_code_showed(symbolic, *code[at]);
      Launch& launch = made.launches.emplace_back(evaluator.launch(symbolic));
      std::tie(launch.ptx, launch.cubin, launch.entry) = std::tie(code[at]->ptx, code[at]->cubin, code[at]->entry);
    }
  } catch (const InputError&) {
    return std::nullopt;
  }
  return evaluator.over_limit() || !timed_launches_lead(made.launches) ? std::nullopt : std::optional(std::move(made));
}

}  // namespace ptxtune
