#include "draft/written.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/definitions.hpp"
#include "compile/knobs.hpp"
#include "compile/source.hpp"

namespace ptxtune::draft {
namespace {

std::string short_name(const Kernel& kernel) { return kernel.name.substr(kernel.name.rfind(':') + 1); }

void add_words_of(std::span<const compile::Token> tokens, compile::Words& words) {
  for (const compile::Token& token : tokens) {
    if (token.is_word()) words.emplace(token.text);
  }
}

/// Larger numbers are sizes of the problem, and a warp's size is the GPU's.
bool is_likely(const std::string& name, const DimValue& value) {
  constexpr std::int64_t kLargest = 4096;
  std::string plain = lower_case(name);
  std::erase(plain, '_');
  if (plain.ends_with("warpsize") || plain == "warp" || plain == "kwarp") return false;
  const auto* number = std::get_if<std::int64_t>(&value);
  return number != nullptr ? *number >= 0 && *number <= kLargest : std::holds_alternative<bool>(value);
}

/// Of `dim3(x, y)`, of a `dim3` variable that `before` declares, or of a number.
std::vector<std::string> axes_of(Tokens argument, Tokens before) {
  for (std::size_t at = before.size(); argument.size() == 1 && at-- > 1;) {
    if (before[at] != argument[0] || before[at - 1] != "dim3" || at + 2 >= before.size()) continue;
    const Tokens rest = before.subspan(at + (before[at + 1] == "=" ? 2 : 1));
    argument = split_at(split_at(rest, ";").front(), ",").front();
    if (argument.empty()) return {};
    break;
  }
  if (argument.size() > 1 && argument[0] == "dim3") argument = argument.subspan(1);
  const bool is_list =
      argument.size() > 2 && (argument[0] == "(" || argument[0] == "{") && closing(argument, 0) + 1 == argument.size();
  std::vector<std::string> axes;
  for (const Tokens axis : is_list ? split_at(inside(argument, 0), ",") : std::vector{argument})
    axes.push_back(spelt(axis));
  while (axes.size() > 1 && axes.back() == "1") axes.pop_back();
  return axes;
}

}  // namespace

Written::Written(const fs::path& source, const std::vector<std::string>& options)
    : options_(compile::deciding_options(options, ".")) {
  if (fs::is_regular_file(source)) files_ = compile::project_files({&source, 1}, options);
  for (const fs::path& file : files_) {
    read_uses(compile::tokens_of(texts_.emplace_back(read_file(file, compile::kMaxSourceBytes)),
                                 compile::DirectiveNames::kKept));
  }
}

void Written::read_uses(const std::vector<compile::Token>& tokens) {
  std::vector<compile::Token> code;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    if (at->directive.empty()) code.push_back(*at);
    if (*at != "define" || at->directive != "define" || at + 1 == tokens.end()) continue;
    const auto is_later = [&](const compile::Token& token) { return token.directive.data() != at->directive.data(); };
    add_words_of({at, std::find_if(at, tokens.end(), is_later)}, uses_[std::string(at[1].text)]);
  }
  for (const compile::Definition& constant : compile::constants_in(code))
    add_words_of(constant.value, uses_[std::string(constant.name->text)]);

  const std::size_t first = code_.size();
  std::ranges::transform(code, std::back_inserter(code_), &compile::Token::text);
  const Tokens own = Tokens(code_).subspan(first);
  for (std::size_t at = 0, start = 0; at + 1 < own.size(); ++at) {
    if (own[at] == ";" || own[at] == "{" || own[at] == "}") start = at + 1;
    if (!code[at].is_word() || own[at + 1] != "(") continue;
    std::size_t body = closing(own, at + 1) + 1;
    while (body < own.size() && (own[body] == "const" || own[body] == "noexcept")) ++body;
    if (body >= own.size() || own[body] != "{") continue;
    const std::size_t end = std::min(closing(own, body), own.size() - 1);
    // With the directives in it, as an `#if` may test a knob.
    const auto place_of = [&](std::size_t index) {
      return std::ranges::lower_bound(tokens, own[index].data(), {},
                                      [](const compile::Token& token) { return token.text.data(); });
    };
    add_words_of({place_of(start), place_of(end)}, uses_[std::string(own[at])]);
    at = end;
    start = end + 1;
  }
}

LaunchShape Written::launch_of(const Kernel& kernel) const {
  const Tokens all = code_;
  const auto starts_with_three = [&](std::size_t at, std::string_view sign) {
    return at + 3 <= all.size() && std::ranges::count(all.subspan(at, 3), sign) == 3;
  };
  const std::string name = short_name(kernel);
  for (std::size_t at = 0; at + 1 < all.size(); ++at) {
    if (all[at] != name || all[at + 1] != "<") continue;
    const std::size_t open = starts_with_three(at + 1, "<") ? at + 1 : closing(all, at + 1) + 1;
    if (!starts_with_three(open, "<")) continue;
    std::size_t end = open + 3;
    while (end < all.size() && !starts_with_three(end, ">")) ++end;
    const std::vector<Tokens> arguments = split_at(all.subspan(open + 3, end - open - 3), ",");
    if (arguments.size() >= 2) return {axes_of(arguments[0], all.first(at)), axes_of(arguments[1], all.first(at))};
  }
  return {};
}

Config Written::likely_knobs(const Kernel& kernel) const {
  compile::Words reached{short_name(kernel)};
  for (std::vector<std::string> pending(reached.begin(), reached.end()); !pending.empty();) {
    const auto found = uses_.find(pending.back());
    pending.pop_back();
    if (found == uses_.end()) continue;
    for (const std::string& word : found->second) {
      if (reached.insert(word).second) pending.push_back(word);
    }
  }
  // A template's own parameters stand for what its launch names.
  for (const std::string& axis : kernel.is_template ? std::vector<std::string>{} : launch_of(kernel).block)
    compile::add_words(axis, reached);
  // The survey takes each of its names for a possible macro, which would leave `#ifdef`s undecided.
  std::erase_if(reached, [&](const std::string& name) { return !uses_.contains(name); });
  const std::vector<std::string> names(reached.begin(), reached.end());
  const compile::KnobSurvey survey = compile::survey_knobs(files_, names, options_);
  Config values = written_values(survey.knobs);
  std::erase_if(values, [&](const auto& knob) {
    const auto& [name, value] = knob;
    const auto is_parameter = [&](const Declaration& parameter) { return parameter.name == knob.first; };
    return !is_likely(name, value) || std::ranges::any_of(kernel.parameters, is_parameter) ||
           std::ranges::count(survey.obstacles, name, &compile::Obstacle::name) > 0;
  });
  return values;
}

}  // namespace ptxtune::draft
