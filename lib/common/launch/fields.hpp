#pragma once

#include <cstddef>
#include <tuple>

/// A launch and its descriptors each list their fields once, in `fields()`. Reading a spec, JSON, evaluating and the
/// exported code all go through that table, and treat a field by its type.
namespace ptxtune {

/// Where a field is written although it has its default value: in a plan's candidates, in its formulas, or both.
enum class Always { kNowhere, kInCandidates, kInFormulas, kEverywhere };

struct FieldKey {
  const char* name = "";  ///< In specs, in JSON and in the exported launcher.
  Always always = Always::kNowhere;
};

template <typename Member>
struct FieldRow {
  FieldKey key;
  Member member;
};

template <typename Member>
constexpr FieldRow<Member> field_row(const char* name, Member member, Always always = Always::kNowhere) {
  return {{name, always}, member};
}

template <typename Owner>
inline constexpr auto kFieldsOf = Owner::fields();

/// Calls `visit(key, first.FIELD, rest.FIELD...)` for each field. The owners are one template, with any terms.
template <std::size_t kRow = 0, typename Visit, typename First, typename... Rest>
void for_each_field(const Visit& visit, First& first, Rest&... rest) {
  if constexpr (kRow < std::tuple_size_v<decltype(First::fields())>) {
    const auto& row = std::get<kRow>(kFieldsOf<First>);
    visit(row.key, first.*row.member, rest.*std::get<kRow>(kFieldsOf<Rest>).member...);
    for_each_field<kRow + 1>(visit, first, rest...);
  }
}

/// Calls `use` with the names of all the fields.
template <typename Owner, typename Use>
void with_field_names(const Use& use) {
  std::apply([&](const auto&... rows) { use(rows.key.name...); }, kFieldsOf<Owner>);
}

}  // namespace ptxtune
