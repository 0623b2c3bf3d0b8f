#include "report/serving.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/kernel_table.hpp"
#include "report/words.hpp"

namespace ptxtune::report {

std::string grouped(std::int64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > (number < 0 ? 4U : 3U);) text.insert(at -= 3, ",");
  return text;
}

std::string span_text(const std::string& constant, const Span& span) {
  if (span.is_one_value()) return fmt::format("{} = {}", constant, grouped(span.least));
  const std::string multiple = span.multiple > 1 ? "a multiple of " + grouped(span.multiple) : "";
  if (span.least == INT64_MIN && span.most == INT64_MAX)
    return multiple.empty() ? "any " + constant : fmt::format("any {} that is {}", constant, multiple);
  const std::string from = span.least > INT64_MIN ? "from " + grouped(span.least) : "up";
  return joined({joined({constant, from, span.most < INT64_MAX ? "to " + grouped(span.most) : "up"}, " "), multiple},
                ", ");
}

std::string alignment_text(const std::string& buffer, std::uint32_t bytes) {
  return fmt::format("{} aligned to {}", buffer, bytes);
}

std::string serves_text(const Service& service) {
  std::vector<std::string> parts;
  for (const bool is_fixed : {false, true}) {
    for (const auto& [constant, span] : service.sizes) {
      if (span.is_one_value() == is_fixed) parts.push_back(span_text(constant, span));
    }
    if (!parts.empty()) continue;
    parts = {"only what was tuned"};
    break;
  }
  for (const auto& [buffer, most] : service.most_elements)
    parts.push_back(fmt::format("at most {} elements in {}", grouped(most), buffer));
  for (const auto& [buffer, bytes] : service.alignment) parts.push_back(alignment_text(buffer, bytes));
  if (service.keeps_floats) parts.emplace_back("only the tuned floats");
  return joined(parts, "; ");
}

std::vector<const Service*> services_of(const Results& results) {
  std::vector<const Service*> services;
  for (const Verdicts& run : results.runs) {
    for (const Service& service : run.services) services.push_back(&service);
  }
  const std::vector<std::string> members = kernels_of(results.sweep);
  std::ranges::stable_sort(services, {}, [&](const Service* one) { return std::ranges::find(members, one->id); });
  return services;
}

}  // namespace ptxtune::report
