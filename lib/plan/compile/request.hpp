#pragma once

#include "compile/nvrtc.hpp"
#include "compile/variant.hpp"

namespace ptxtune::compile {

/// What to ask of NVRTC for this variant.
Request make_request(const Source& source, const Variant& variant, const Toolkit& toolkit);
/// Turns that request into one for machine code.
void ask_for_cubin(Request& request, const Source& source, const Variant& variant);

}  // namespace ptxtune::compile
