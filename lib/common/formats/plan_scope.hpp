#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.hpp"
#include "formats/plan_files.hpp"

namespace ptxtune {

/// Runs `action`, and puts `place()` before the message of any InputError. The place is only worked out then.
template <typename Place, typename Action>
void at_place(const Place& place, const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    throw InputError("{}: {}", place(), error.what());
  }
}

/// Calls `check` on each item, naming it "list[i]" in errors.
template <typename Item, typename CheckItem>
void check_each(std::string_view list, const std::vector<Item>& items, const CheckItem& check) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    at_place([&] { return fmt::format("{}[{}]", list, i); }, [&] { check(items[i]); });
  }
}

/// The sizes and buffers that the parts of a plan can name. Every method throws InputError for what does not fit.
class PlanScope {
 public:
  PlanScope(const Plan& plan, const PlanFolder& folder);

  /// Puts a candidate's buffers over the plan's, in place of the last candidate's.
  void enter(const Candidate& candidate);

  [[nodiscard]] bool is_size(const std::string& name) const { return sizes_.contains(name); }
  /// Empty when it depends on the device.
  [[nodiscard]] std::optional<std::int64_t> value_of(const Quantity& quantity) const;
  [[nodiscard]] const Buffer& buffer(const std::string& name) const;
  /// Requires that the buffer holds `bytes` at `offset`, where its length is known.
  void require_span(const std::string& name, std::uint64_t offset, std::uint64_t bytes) const;
  void require_file(const std::string& path) const;
  /// Requires a file of the buffer's type and, if `whole`, of its length.
  void require_elements(const FileInit& file, const Buffer& buffer, bool whole) const;

 private:
  using BufferIndex = std::map<std::string_view, const Buffer*>;
  static BufferIndex index_of(const std::vector<Buffer>& buffers);

  const PlanFolder& folder_;
  std::map<std::string, std::optional<std::int64_t>, std::less<>> sizes_;
  BufferIndex shared_;
  BufferIndex own_;
  mutable std::set<std::string> seen_files_;
  mutable std::map<std::tuple<std::string, std::string, std::string, ElementType>, std::uint64_t> file_lengths_;
};

}  // namespace ptxtune
