#pragma once

#include <string_view>

namespace ptxtune {

/// True for a whole cubin or fatbin. The driver is told no length, and would read past the end of one that is cut
/// short.
bool is_machine_code(std::string_view bytes);

}  // namespace ptxtune
