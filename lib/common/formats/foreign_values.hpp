#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/config.hpp"
#include "input/json.hpp"

/// What the readers of other tools' problems and results share.
namespace ptxtune {

/// Whether the text begins as a JSON object does, after any comments.
bool opens_json_object(std::string_view text);

/// A null value when `object` is not an object or lacks the field.
const Json& field_of(const Json& object, const std::string& name);
/// "" when the field is not a string.
std::string text_of(const Json& object, const std::string& name);

/// Lists and the like, which Python tuners allow as values, become their JSON text.
DimValue foreign_value(const Json& value);

/// The problem constant for an axis of Kernel Tuner's problem size.
std::string problem_size_name(std::size_t axis, std::size_t axes);

}  // namespace ptxtune
