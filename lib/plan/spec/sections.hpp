#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spec/scope.hpp"
#include "spec/spec.hpp"

/// The readers of a TOML spec's parts.
namespace ptxtune::spec {

/// Refuses a key that is neither one of `others` nor in the table of the fields of `owner`. Calls `read(node, field)`
/// for each field that is given, in the order they were written.
template <typename Owner, typename Read>
void read_fields(const Node& table, Owner& owner, std::vector<std::string> others, const Read& read) {
  with_field_names<Owner>([&](auto... names) { others.insert(others.begin(), {names...}); });
  table.allow_keys(others);
  for (const Node& member : table.members()) {
    const auto read_if_named = [&](const FieldKey& key, auto& field) {
      if (member.key == key.name) read(member, field);
    };
    for_each_field(read_if_named, owner);
  }
}

/// Fills in `spec.space` and `spec.start`, and adds the dimensions to the scope.
void read_space(const Node& table, Scope& scope, Spec& spec);
/// A table of `from`, `to`, and `step` or `times`.
std::vector<DimValue> read_progression(const Node& table, const Scope& scope);
/// A table of dimension values.
Config read_config(const Node& table, const Scope& scope);

/// Adds the buffers to the scope.
std::vector<BufferSpec> read_buffers(const Node& table, Scope& scope);

/// A path, or a table of `file` and `key`.
DataSpec read_data_file(const Node& node, const Scope& scope);

/// A type's name, or a constant that holds one.
ElementType read_type(const Node& node, const Scope& scope);
std::uint32_t read_alignment(const Node& node, const Scope& scope);
/// From a table's `buffer` and `offset`.
formulas::Address read_address(const Node& table, const Place& place, const Scope& scope);
/// A table under the key `tensor_map` or `texture`.
formulas::Value read_descriptor(const Node& table, const Place& place, const Scope& scope);
/// A number that is the same for every configuration.
Bits read_element(const Node& node, ElementType type, const Scope& scope);
/// An argument, a struct's field or a symbol's value.
formulas::Value read_value(const Node& node, const Scope& scope);

/// From the `source` or `ptx` of a table, and the keys that go with those; nothing when it has neither.
std::optional<SourceSpec> read_source(const Node& table, const Scope& scope);
std::vector<std::string> read_options(const Node& table);
CommandSpec read_command(const Node& list, const Scope& scope);
/// What the table leaves out stays as in `launch`.
LaunchSpec read_launch(const Node& table, const Scope& scope, LaunchSpec launch);

/// `kernel` has its buffers and launches.
CheckSpec read_check(const Node& table, const Scope& scope, const KernelSpec& kernel);

}  // namespace ptxtune::spec
