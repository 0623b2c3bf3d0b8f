#pragma once

namespace ptxtune {

/// The release, such as "0.1.0".
const char* version();

}  // namespace ptxtune
