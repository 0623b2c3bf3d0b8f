#include "formats/service.hpp"

#include <algorithm>
#include <bit>

#include "base/hash.hpp"
#include "formats/wire.hpp"

namespace ptxtune {
namespace {

Json span_json(const Span& span) {
  JsonObject object;
  object.add_if(span.least != INT64_MIN, "from", span.least).add_if(span.most != INT64_MAX, "to", span.most);
  return object.add("multiple_of", span.multiple).take();
}

Span read_span(const JsonNode& node) {
  Span span;
  node.read("from", span.least);
  node.read("to", span.most);
  node.read("multiple_of", span.multiple);
  if (span.multiple < 1) node.at("multiple_of").expected("1 or more");
  return span;
}

}  // namespace

std::uint32_t alignment_of(const std::string& buffer, ElementType type, const Alignments& alignment) {
  const auto stated = alignment.find(buffer);
  return std::max(stated != alignment.end() ? stated->second : 1, static_cast<std::uint32_t>(size_of(type)));
}

bool Service::spans(const ProblemValues& problem) const {
  return std::ranges::all_of(sizes, [&](const auto& size) {
    const auto value = problem.find(size.first);
    const auto* number = value != problem.end() ? std::get_if<std::int64_t>(&value->second) : nullptr;
    return number != nullptr && size.second.holds(*number);
  });
}

std::string service_key(const Plan& plan) {
  // Unlike Json, this sorts keys, as some tools that handle plans do.
  return fingerprint(nlohmann::json(Json::array({plan.formulas, wire::probes_json(plan.probes)})).dump());
}

const Service* find_service(const std::vector<Service>& services, const std::string& id, const Plan& plan) {
  const auto held = std::ranges::find(services, id, &Service::id);
  return held != services.end() && held->key == service_key(plan) ? &*held : nullptr;
}

Json wire::service_json(const Service& service) {
  JsonObject sizes;
  for (const auto& [name, span] : service.sizes) sizes.add(name, span_json(span));
  JsonObject object;
  object.add("id", service.id).add("key", service.key).add("sizes", sizes.take());
  object.add_unless_empty("most_elements", service.most_elements).add_unless_empty("alignment", service.alignment);
  object.add_if(service.keeps_floats, "keeps_floats", true).add_unless_empty("partly_written", service.partly_written);
  return object.add("passed", service.passed).add_unless_empty("failures", service.failures).take();
}

Service wire::read_service(const JsonNode& node) {
  Service service{.id = node.at("id").as<std::string>(), .key = node.at("key").as<std::string>()};
  const JsonNode sizes = node.at("sizes");
  for (const auto& [name, span] : sizes.members()) service.sizes[name] = read_span({sizes, span, name});
  node.read("most_elements", service.most_elements, read_map<std::int64_t>);
  node.read("alignment", service.alignment, read_map<std::uint32_t>);
  for (const auto& [buffer, bytes] : service.alignment) {
    if (!std::has_single_bit(bytes)) node.at("alignment").expected("powers of two");
  }
  node.read("keeps_floats", service.keeps_floats);
  node.read("partly_written", service.partly_written);
  node.read("passed", service.passed);
  node.read("failures", service.failures);
  return service;
}

}  // namespace ptxtune
