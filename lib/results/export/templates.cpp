#include "export/templates.hpp"

#include <algorithm>
#include <stdexcept>

namespace ptxtune::exporter {
namespace {

#include "kTemplates.inc"

std::map<std::string_view, std::string_view> split_into_pieces(std::string_view text) {
  constexpr std::string_view kMark = "%% ";
  std::map<std::string_view, std::string_view> pieces;
  while (text.starts_with(kMark)) {
    text.remove_prefix(kMark.size());
    const std::size_t first = text.find('\n') + 1;
    const std::size_t end = std::min(text.find("\n%% "), text.size() - 1) + 1;
    pieces.emplace(text.substr(0, text.find_first_of(" ,:\n")), text.substr(first, end - first));
    text.remove_prefix(end);
  }
  return pieces;
}

template <typename Map>
const auto& required(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  if (found == map.end()) throw std::logic_error(fmt::format("the export's templates have nothing for '{}'", name));
  return found->second;
}

}  // namespace

std::string fill_in(std::string_view piece, const Blanks& blanks) {
  static const auto kPieces = split_into_pieces(kTemplates);
  std::string_view text = required(kPieces, piece);
  std::string filled;
  for (std::size_t at = text.find("${"); at != text.npos; at = text.find("${")) {
    const std::size_t end = text.find('}', at);
    filled.append(text.substr(0, at)).append(required(blanks, text.substr(at + 2, end - at - 2)));
    text.remove_prefix(end + 1);
  }
  return filled.append(text);
}

}  // namespace ptxtune::exporter
