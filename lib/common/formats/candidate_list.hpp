#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "formats/wire.hpp"
#include "input/json.hpp"

namespace ptxtune::wire {

/// Collects a file's `candidates`, while the file is parsed if its `schema` came before them, and otherwise afterwards.
template <typename Item>
class CandidateList {
 public:
  CandidateList(std::string_view schema, Item (*read)(const JsonNode&)) : schema_(schema), read_(read) {}

  /// The document without the candidates that were taken on the way.
  Json parse(std::string_view text, std::string_view origin) {
    return parse_json(text, origin, kKey, [&](const Json& head, const Json& element) {
      const auto tag = head.find("schema");
      if (tag == head.end() || !tag->is_string() || tag->get_ref<const std::string&>() != schema_) return false;
      const JsonNode file(head, origin);
      add({file, head, kKey}, element);
      return true;
    });
  }

  std::vector<Item> finish(const JsonNode& file) {
    const JsonNode list = file.at(kKey);
    for (const Json& element : list.elements()) add(list, element);
    return std::move(items_);
  }

 private:
  static constexpr std::string_view kKey = "candidates";

  void add(const JsonNode& list, const Json& element) {
    const JsonNode node(list, element, items_.size());
    require_room(node, items_.size());
    items_.push_back(read_(node));
  }

  std::string_view schema_;
  Item (*read_)(const JsonNode&);
  std::vector<Item> items_;
};

}  // namespace ptxtune::wire
