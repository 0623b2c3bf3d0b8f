#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// What programs hand to the driver as code: PTX, a cubin, or a fatbin of both.
namespace ptxtune::recording {

struct ImagePart {
  enum class Kind { kPtx, kCubin, kCompressed };
  Kind kind = Kind::kPtx;
  int arch = 0;  ///< 90 for sm_90a; 0 outside a fatbin.
  std::string_view bytes;
};

/// The image at this address, which the driver has taken. It sees through the CUDA runtime's wrapper.
std::string_view image_at(const void* address);

std::vector<ImagePart> parts_of(std::string_view image);

/// The `__device__` and `__constant__` variables, without those that the compiler made.
std::vector<std::string> variables_in(const ImagePart& part);
bool is_users_variable(std::string_view name);

/// A kernel's instructions; empty where this part lacks them.
std::string_view body_of(const ImagePart& part, const std::string& kernel);

}  // namespace ptxtune::recording
