#include <algorithm>

#include "report/sections.hpp"
#include "report/serving.hpp"
#include "report/words.hpp"

namespace ptxtune::report {
namespace {

/// With what tells its family from the others, where there are several.
std::string name_in_table(const Survey& survey, const Service& service) {
  const std::vector<Verdicts>& runs = survey.results.runs;
  const auto holds_it = [&](const Verdicts& run) {
    return std::ranges::count(run.services, &service, [](const Service& one) { return &one; }) > 0;
  };
  const auto home = std::ranges::find_if(runs, holds_it);
  const std::string member = runs.size() > 1            ? survey.member_name(service.id)
                             : home->best == service.id ? "winner"
                                                        : "";
  const bool is_start = std::ranges::count(runs, std::optional(service.id), &Verdicts::start) > 0;
  ProblemValues family = survey.swept[static_cast<std::size_t>(home - runs.begin())];
  std::erase_if(family, [&](const auto& constant) { return service.sizes.contains(constant.first); });
  const bool has_twin = std::ranges::count(services_of(survey.results), service.id, &Service::id) > 1;
  const bool has_word =
      std::ranges::any_of(family, [](const auto& one) { return std::holds_alternative<std::string>(one.second); });
  return joined({joined({member, is_start ? "start" : ""}, ", "), has_twin || has_word ? config_text(family) : ""},
                " at ");
}

}  // namespace

void add_services(Document& document, const Survey& survey) {
  Facts facts;
  for (const Service* service : services_of(survey.results)) {
    facts.push_back({name_in_table(survey, *service), serves_text(*service)});
    if (!service->failures.empty()) facts.push_back({"", "failed with " + gist_of(service->failures.front())});
  }
  if (facts.empty()) return;
  document.blocks.emplace_back(Heading{"What a launcher serves"});
  document.blocks.emplace_back(std::move(facts));
}

}  // namespace ptxtune::report
