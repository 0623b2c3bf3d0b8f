#include "ptx_reader/names.hpp"

#include <charconv>

namespace ptxtune::ptx {
namespace {

bool in_series(std::string_view name, std::string_view prefix, std::uint32_t count) {
  if (!name.starts_with(prefix)) return false;
  std::uint32_t number = 0;
  const char* last = name.data() + name.size();
  const auto [end, error] = std::from_chars(name.data() + prefix.size(), last, number);
  return error == std::errc() && end == last && number < count;
}

std::size_t lane_named(std::string_view selector) {
  if (selector.size() != 1) return std::string_view::npos;
  const std::size_t lane = std::string_view("xyzwrgba").find(selector);
  return lane == std::string_view::npos ? lane : lane % 4;
}

}  // namespace

void Names::open_function(Function& function) {
  scopes_.resize(1);
  function_ = &function;
  open_scope();
}

void Names::open_scope() {
  scopes_.push_back({.parent = current_});
  current_ = static_cast<std::uint32_t>(scopes_.size() - 1);
}

void Names::declare_register(const Declaration& declaration) {
  const Named named{{Operand::Kind::kRegister, 0}, declaration.lanes, declaration.variable.type};
  if (declaration.count) {
    scopes_[current_].series.push_back({declaration.variable.name, *declaration.count, named});
  } else {
    scopes_[current_].names[declaration.variable.name] = named;
  }
}

void Names::declare_variables(const Declaration& declaration, Operand::Kind kind, std::vector<Variable>& home) {
  scopes_[current_].series.push_back(
      {declaration.variable.name, declaration.count.value_or(0), {{kind, 0}}, &home, declaration.variable});
}

bool Names::define_label(std::string_view name, Binding binding) {
  return scopes_[current_].labels.emplace(name, binding).second;
}

Names::Named Names::first_use(const Series& series, std::string_view name) {
  if (series.home == nullptr) return series.model;
  series.home->emplace_back(series.variable).name = name;
  return {{series.model.binding.kind, static_cast<std::uint32_t>(series.home->size() - 1)}};
}

Names::Named* Names::search(std::string_view name) {
  for (std::uint32_t at = current_;; at = scopes_[at].parent) {
    Scope& scope = scopes_[at];
    if (const auto found = scope.names.find(name); found != scope.names.end()) return &found->second;
    for (const Series& series : scope.series) {
      if (in_series(name, series.prefix, series.count))
        return &scope.names.emplace(name, first_use(series, name)).first->second;
    }
    if (at == 0) return nullptr;
  }
}

Operand Names::find(std::string_view word) {
  const std::size_t dot = word.find('.');
  const std::string_view name = word.substr(0, dot);
  Named* named = search(name);
  if (named == nullptr) return {.kind = Operand::Kind::kLabel, .index = current_, .name = word};
  if (!named->register_type.empty()) {
    named->binding.index = static_cast<std::uint32_t>(function_->registers.size());
    function_->registers.insert(function_->registers.end(), named->lanes, {name, named->register_type});
    named->register_type = {};
  }
  Operand operand{.kind = named->binding.kind, .index = named->binding.index, .name = word};
  if (dot != std::string_view::npos) operand.selector = word.substr(dot + 1);
  if (named->lanes == 1) return operand;
  if (const std::size_t lane = lane_named(operand.selector); lane < named->lanes) {
    return {.kind = operand.kind, .index = operand.index + static_cast<std::uint32_t>(lane), .name = word};
  }
  Operand whole{.kind = Operand::Kind::kVector, .name = word};
  for (std::uint32_t lane = 0; lane < named->lanes; ++lane, ++operand.index) whole.items.push_back(operand);
  return whole;
}

std::uint32_t Names::element_bytes(std::string_view name) {
  const Named* named = search(name);
  return named == nullptr ? 0 : named->binding.element_bytes;
}

bool Names::settle(Operand& operand) const {
  for (std::uint32_t at = operand.index; at != 0; at = scopes_[at].parent) {
    if (const auto found = scopes_[at].labels.find(operand.name); found != scopes_[at].labels.end()) {
      operand.kind = found->second.kind;
      operand.index = found->second.index;
      return true;
    }
  }
  operand.kind = Operand::Kind::kSpecial;
  operand.index = 0;
  return operand.name.starts_with('%');
}

}  // namespace ptxtune::ptx
