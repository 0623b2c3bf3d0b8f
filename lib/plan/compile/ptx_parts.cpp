#include "compile/ptx_parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>

#include "ptx_reader/lexer.hpp"

namespace ptxtune::compile {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// Calls `visit` with each name that is no directive, register or number, until it returns false.
template <typename Visit>
void for_each_name(std::string_view text, const Visit& visit) {
  for (auto at = text.begin(); at != text.end();) {
    const auto start = std::find_if(at, text.end(), ptx::is_name_character);
    at = std::find_if_not(start, text.end(), ptx::is_name_character);
    if (start == at || std::isdigit(static_cast<unsigned char>(*start)) != 0) continue;
    if (start != text.begin() && (start[-1] == '.' || start[-1] == '%')) continue;
    if (!visit(std::string_view(start, at))) return;
  }
}

/// The length of the declaration at the start, which ends with a semicolon or a body.
std::size_t declaration_length(std::string_view text) {
  const auto past = [&](std::string_view closing, std::size_t from) {
    return std::min(text.find(closing, from), text.size() - closing.size()) + closing.size() - 1;
  };
  if (text.starts_with(".file")) return past("\n", 0) + 1;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("//")) at = past("\n", at);
    if (rest.starts_with("/*")) at = past("*/", at);
    if (rest[0] == '"') at = past("\"", at + 1);
    if (at > 0 && depth == 0 && rest.starts_with(".pragma")) at = past(";", at);
    if (rest[0] == '{') ++depth;
    if (rest[0] == '}' && --depth == 0 && !rest.starts_with("};")) return at + 1;
    if (rest[0] == ';' && depth == 0) return at + 1;
  }
  return text.size();
}

std::string_view declared_name(std::string_view heading) {
  std::string_view found;
  if (heading.starts_with(".file") || heading.starts_with(".section") || heading.starts_with(".pragma")) return found;
  for_each_name(heading, [&](std::string_view name) {
    // A function's result stands before its name, in brackets.
    const std::string_view before(heading.data(), name.data());
    if (std::ranges::count(before, '(') == std::ranges::count(before, ')')) found = name;
    return found.empty();
  });
  return found;
}

/// Numbers the names that a compiler counts through the whole module, in the order in which they appear here.
class Renumbering {
 public:
  std::string apply(std::string_view text) {
    std::string result;
    const char* copied = text.data();
    for_each_name(text, [&](std::string_view name) {
      // "// callseq 7, 0" is a comment, and its number stands apart.
      const std::string_view rest(name.data(), text.data() + text.size());
      const auto family = std::ranges::find_if(kFamilies, [&](std::string_view one) { return rest.starts_with(one); });
      if (family == kFamilies.end()) return true;
      const std::string_view counted = rest.substr(0, rest.find_first_not_of("$0123456789", family->size()));
      if (counted == *family && (*family != "$str" || name != "$str")) return true;
      auto& numbers = numbers_[*family];
      result.append(copied, name.data());
      result += fmt::format("{}{}", *family, numbers.try_emplace(counted, numbers.size()).first->second);
      copied = counted.data() + counted.size();
      return true;
    });
    return result.append(copied, text.data() + text.size());
  }

 private:
  static constexpr std::array<std::string_view, 7> kFamilies{"$L__BB",   "__local_depot", "__unnamed_", "$str",
                                                             "callseq ", "prototype_",    "$L_brx_"};
  std::map<std::string_view, std::map<std::string_view, std::size_t>> numbers_;
};

}  // namespace

PtxParts::PtxParts(std::string_view ptx) {
  preamble_ = ptx.substr(0, ptx.find('\n', ptx.find(".address_size")));
  ptx.remove_prefix(preamble_.size());
  for (std::size_t start = 0; (start = ptx.find_first_not_of(" \t\r\n")) != ptx.npos;) {
    ptx.remove_prefix(start);
    const bool is_comment = ptx.starts_with("//");
    const std::string_view text = ptx.substr(0, is_comment ? ptx.find('\n') : declaration_length(ptx));
    const std::string_view heading = text.substr(0, text.find_first_of("{="));
    if (!is_comment) parts_.push_back({declared_name(heading), text, heading});
    ptx.remove_prefix(text.size());
  }
}

/// What a part uses comes before it. Only functions that call each other need their prototypes, which come first.
void PtxParts::gather(std::string_view name, std::vector<std::string_view>& seen,
                      std::vector<const Part*>& parts) const {
  if (std::ranges::find(seen, name) != seen.end()) return;
  seen.push_back(name);
  for (const Part& part : parts_) {
    if (part.name != name || (contains(part.heading, ".entry") && part.heading == part.text)) continue;
    std::set<std::string_view> looked_up;
    for_each_name(part.text, [&](std::string_view used) {
      if (looked_up.insert(used).second && std::ranges::count(parts_, used, &Part::name) > 0) gather(used, seen, parts);
      return true;
    });
    parts.push_back(&part);
  }
}

PtxExcerpt PtxParts::excerpt(const std::vector<std::string>& names) const {
  std::vector<std::string_view> seen;
  std::vector<const Part*> parts;
  for (const std::string& name : names) gather(name, seen, parts);
  for (const Part& part : parts_) {
    if (part.name.empty()) parts.push_back(&part);
  }
  PtxExcerpt excerpt;
  std::string text = fmt::format("{}\n\n", preamble_);
  for (const Part* part : parts) {
    text += fmt::format("{}\n", part->text);
    // The slow paths of the mathematical functions are never inlined.
    const bool is_own = !contains(part->heading, ".extern") && !part->name.starts_with("__internal_");
    excerpt.depends_on_company |= is_own && (contains(part->heading, ".func ") || contains(part->heading, ".shared "));
  }
  excerpt.ptx = Renumbering().apply(text);
  return excerpt;
}

}  // namespace ptxtune::compile
