#include "fake/script/onlookers.hpp"

#include <dlfcn.h>

namespace ptxtune::fake {

void look_on(Onlooker onlooker) {
  void* driver = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver != nullptr) reinterpret_cast<void (*)(Onlooker)>(::dlsym(driver, "cuFakeAddOnlooker"))(onlooker);
}

}  // namespace ptxtune::fake
