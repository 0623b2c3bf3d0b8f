#include "export/unified_diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

namespace ptxtune::exporter {
namespace {

constexpr std::size_t kContext = 3;

/// Each with its line end.
std::vector<std::string_view> lines_of(std::string_view bytes) {
  std::vector<std::string_view> lines;
  while (!bytes.empty()) {
    lines.push_back(bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1));
    bytes.remove_prefix(lines.back().size());
  }
  return lines;
}

/// The lines from `first` up to `end`, counted from 0, become `text`.
struct Block {
  std::size_t first = 0;
  std::size_t end = 0;
  std::string text;
};

/// Replacements on one line, or on lines that touch, share a block.
std::vector<Block> blocks_of(std::string_view bytes, std::vector<Replacement> replacements) {
  std::ranges::sort(replacements, {}, &Replacement::offset);
  const auto line_at = [&](std::size_t offset) {
    return static_cast<std::size_t>(std::ranges::count(bytes.substr(0, offset), '\n'));
  };
  std::vector<Block> blocks;
  for (auto next = replacements.begin(); next != replacements.end();) {
    Block& block = blocks.emplace_back(Block{.first = line_at(next->offset)});
    std::size_t copied = bytes.substr(0, next->offset).rfind('\n') + 1;
    for (block.end = block.first; next != replacements.end() && line_at(next->offset) <= block.end; ++next) {
      block.text.append(bytes.substr(copied, next->offset - copied)).append(next->text);
      copied = next->offset + next->length;
      block.end = line_at(copied) + 1;
    }
    block.text += bytes.substr(copied, std::min(bytes.find('\n', copied), bytes.size() - 1) + 1 - copied);
  }
  return blocks;
}

std::string marked(char mark, std::span<const std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines)
    text += fmt::format("{}{}{}", mark, line, line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
  return text;
}

/// A tab ends a name that has blanks, and quotes hold one that has worse.
std::string spelt_name(const std::string& name) {
  std::string escaped;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    escaped += byte < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  if (escaped != name) return '"' + escaped + '"';
  return name.find(' ') == std::string::npos ? name : name + '\t';
}

}  // namespace

std::string unified_diff(const std::string& path, std::string_view bytes, std::vector<Replacement> replacements,
                         std::string_view remark) {
  const std::vector<std::string_view> lines = lines_of(bytes);
  const auto between = [&](std::size_t first, std::size_t end) { return std::span(lines).subspan(first, end - first); };
  const std::vector<Block> blocks = blocks_of(bytes, std::move(replacements));
  std::string text = fmt::format("--- {}\n+++ {}\n", spelt_name("a/" + path), spelt_name("b/" + path));
  std::size_t lost = 0;  // A value of several lines becomes one.
  for (auto block = blocks.begin(); block != blocks.end();) {
    const std::size_t first = block->first - std::min(block->first, kContext);
    const std::size_t lost_before = lost;
    std::size_t shown = first;
    std::string body;
    for (; block != blocks.end() && block->first <= shown + 2 * kContext; ++block) {
      const std::vector<std::string_view> added = lines_of(block->text);
      body += marked(' ', between(shown, block->first)) + marked('-', between(block->first, block->end)) +
              marked('+', added);
      lost += block->end - block->first - added.size();
      shown = block->end;
    }
    const std::size_t end = std::min(shown + kContext, lines.size());
    text += fmt::format("@@ -{},{} +{},{} @@{}{}\n{}{}", first + 1, end - first, first + 1 - lost_before,
                        end - first - (lost - lost_before), remark.empty() ? "" : " ", remark, body,
                        marked(' ', between(shown, end)));
    remark = {};
  }
  return text;
}

}  // namespace ptxtune::exporter
