#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "arrays/element_type.hpp"
#include "launch/descriptor.hpp"
#include "recording/trace.hpp"

namespace ptxtune::capture {

/// For memory whose type no signature gives: the float type that explains every element, if one does. 16-bit floats
/// count only where the kernel's name has them. Other memory is compared byte for byte, which lets no wrong answer
/// pass.
std::optional<ElementType> float_type_of(std::string_view contents, const std::string& kernel);

ElementType type_of(const recording::TiledMap& map);
TensorMap tensor_map_of(const recording::TiledMap& map);

}  // namespace ptxtune::capture
