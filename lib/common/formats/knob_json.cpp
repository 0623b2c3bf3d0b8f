#include <array>

#include "formats/wire.hpp"

namespace ptxtune::wire {
namespace {

constexpr std::array<std::string_view, 3> kApplies{"always", "in_branch", "by_default"};

}  // namespace

Json knob_json(const Knob& knob, const std::filesystem::path& folder) {
  return JsonObject()
      .add("name", knob.name)
      .add("file", (folder.empty() ? knob.file : knob.file.lexically_proximate(folder)).string())
      .add("line", knob.line)
      .add("column", knob.column)
      .add("text", knob.text)
      .add("digest", knob.digest)
      .add("applies", kApplies.at(static_cast<std::size_t>(knob.applies)))
      .take();
}

Knob read_knob(const JsonNode& node) {
  node.allow_only({"name", "file", "line", "column", "text", "digest", "applies"});
  Knob knob{.name = node.at("name").as<std::string>(),
            .file = node.at("file").as<std::string>(),
            .line = node.at("line").as<std::uint32_t>(),
            .column = node.at("column").as<std::uint32_t>(),
            .text = node.at("text").as<std::string>(),
            .digest = node.at("digest").as<std::string>(),
            .applies = static_cast<Knob::Applies>(node.at("applies").one_of(kApplies))};
  if (knob.column == 0) node.at("column").expected("a column, of which the first is 1");
  if (knob.text.empty()) node.at("text").expected("the value as it is written");
  return knob;
}

}  // namespace ptxtune::wire
