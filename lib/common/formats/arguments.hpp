#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/launch.hpp"
#include "ptx_reader/signature.hpp"

/// Holds a launch's arguments against what the PTX and the mangled name show of the kernel's parameters.
namespace ptxtune {

/// Of a C++ scalar as the demangler spells it, such as "unsigned int" or "__half". Bytes may hold anything, and have
/// none.
std::optional<ElementType> element_type_of(std::string_view declared);
/// The same, or of a short vector of floats. Vectors of integers carry any data.
std::optional<ElementType> pointee_type_of(std::string_view declared);
/// The C++ type of each of so many parameters without its qualifiers, or "" where the mangled name does not show it.
std::vector<std::string> declared_types(const std::string& kernel, std::size_t count);

/// Empty when the arguments fit. Else a message with the position, and both sizes or both types.
///
/// Types differ only where one is an integer or an address and the other a float, or where the two kinds of 16-bit
/// float are mixed up. The bits of a 16-bit float may be given as an integer, and a struct takes any bytes.
std::optional<std::string> argument_mismatch(const Launch& launch, const ptx::EntrySignature& entry);

/// A message for each buffer whose elements are not what its pointer points to. That may be meant, so it is no error.
std::vector<std::string> pointer_doubts(const Launch& launch, const ptx::EntrySignature& entry,
                                        const std::vector<Buffer>& buffers);

}  // namespace ptxtune
