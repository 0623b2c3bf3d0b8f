#pragma once

#include "spec/kernel_spec.hpp"

namespace ptxtune::spec {

/// The string constants as this source takes them: the name of an element type, such as f16, becomes its C++ type,
/// `__half`, unless the source uses that name itself.
Config spelt_for(const SourceSpec& source, Config strings);

}  // namespace ptxtune::spec
