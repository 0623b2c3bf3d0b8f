#include "compile/branches.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "formats/c_numbers.hpp"

namespace ptxtune::compile {
namespace {

using Tokens = std::span<const Token>;
using IsDefined = std::function<Truth(std::string_view)>;

Truth opposite(Truth truth) { return truth == Truth::kMaybe ? truth : truth == Truth::kNo ? Truth::kYes : Truth::kNo; }

bool may_be_predefined(std::string_view name) {
  constexpr std::array kPrefixes{"_", "CUDA", "CU_", "CUB_", "CCCL_", "THRUST_", "NV_", "linux", "unix", "true"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

/// Of the first token outside brackets that is `sign`, twice where `doubled`. The size where there is none.
std::size_t place_of(Tokens tokens, std::string_view sign, bool doubled) {
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    depth += tokens[at] == "(" ? 1 : tokens[at] == ")" ? -1 : 0;
    if (depth == 0 && tokens[at] == sign && (!doubled || (at + 1 < tokens.size() && tokens[at + 1] == sign))) return at;
  }
  return tokens.size();
}

Truth truth_of(Tokens tokens, const IsDefined& is_defined) {
  constexpr std::size_t kMostTokens = 500;  // It bounds the recursion.
  if (tokens.empty() || tokens.size() > kMostTokens) return Truth::kMaybe;
  if (const std::size_t at = place_of(tokens, "|", true); at < tokens.size())
    return std::max(truth_of(tokens.first(at), is_defined), truth_of(tokens.subspan(at + 2), is_defined));
  if (const std::size_t at = place_of(tokens, "&", true); at < tokens.size())
    return std::min(truth_of(tokens.first(at), is_defined), truth_of(tokens.subspan(at + 2), is_defined));
  if (tokens[0] == "!") return opposite(truth_of(tokens.subspan(1), is_defined));
  if (tokens[0] == "(" && place_of(tokens, ")", false) + 1 == tokens.size())
    return truth_of(tokens.subspan(1, tokens.size() - 2), is_defined);
  if (tokens[0] == "defined" && (tokens.size() == 2 || (tokens.size() == 4 && tokens[1] == "(")))
    return is_defined(tokens[tokens.size() / 2].text);
  if (tokens.size() > 1) return Truth::kMaybe;
  if (const auto number = c_integer(tokens[0].text)) return *number != 0 ? Truth::kYes : Truth::kNo;
  return std::min(is_defined(tokens[0].text), Truth::kMaybe);
}

}  // namespace

void Branches::follow(std::string_view directive, Tokens operands) {
  if (directive.starts_with("if")) open_.emplace_back();
  if (open_.empty()) return;
  Chain& chain = open_.back();
  if (directive == "endif") {
    open_.pop_back();
  } else if (directive.starts_with("if") || directive.starts_with("el")) {
    chain.push_back({directive, operands});
  } else if (directive == "define" && operands.size() == 1 && chain.size() == 1 && chain[0].directive == "ifndef" &&
             chain[0].operands.size() == 1 && chain[0].operands[0] == operands[0].text) {
    chain[0].directive = "else";  // An include guard.
  }
}

bool Branches::is_unconditional() const {
  return std::ranges::all_of(open_, [](const Chain& chain) { return chain.front().directive == "else"; });
}

Truth Branches::is_live_with(std::string_view macro) const {
  const IsDefined is_defined = [&](std::string_view name) {
    if (name == macro || macros_.defined.contains(name)) return Truth::kYes;
    return macros_.possible.contains(name) || may_be_predefined(name) ? Truth::kMaybe : Truth::kNo;
  };
  const auto holds = [&](const Condition& condition) {
    if (condition.directive == "else") return Truth::kYes;
    if (!condition.directive.ends_with("def") || condition.operands.empty())
      return truth_of(condition.operands, is_defined);
    const Truth defined = is_defined(condition.operands[0].text);
    return condition.directive.ends_with("ndef") ? opposite(defined) : defined;
  };
  Truth live = Truth::kYes;
  for (const Chain& chain : open_) {
    for (const Condition& condition : chain)
      live = std::min(live, &condition == &chain.back() ? holds(condition) : opposite(holds(condition)));
  }
  return live;
}

}  // namespace ptxtune::compile
