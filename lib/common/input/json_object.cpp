#include "input/json_object.hpp"

namespace ptxtune {

JsonObject& JsonObject::add(std::string key, Json value) {
  constexpr std::size_t kUsualMembers = 16;
  if (members_.empty()) members_.reserve(kUsualMembers);
  members_.emplace_back(std::move(key), std::move(value));
  return *this;
}

JsonObject& JsonObject::add_if(bool wanted, std::string key, Json value) {
  return wanted ? add(std::move(key), std::move(value)) : *this;
}

Json JsonObject::take() {
  Json json(Json::value_t::object);
  auto& object = json.get_ref<Json::object_t&>();
  object.reserve(members_.size());
  for (auto& [key, value] : members_) object.emplace_back(std::move(key), std::move(value));
  members_.clear();
  return json;
}

}  // namespace ptxtune
