#include "base/version.hpp"

namespace ptxtune {

const char* version() { return PTXTUNE_VERSION; }

}  // namespace ptxtune
