#include "recorder/code_book.hpp"

#include <utility>
#include "recorder/real.hpp"
#include "recording/image.hpp"

namespace ptxtune::recorder {

void CodeBook::add_module(const void* handle, const void* image) {
  Module& module = modules_.emplace_back();
  const auto number = static_cast<std::uint32_t>(modules_.size());
  numbers_[handle] = number;
  first_handles_[number] = handle;
  if (!saves_code_) return;
  module.image = recording::image_at(image);
  // What the CUDA runtime wraps is part of the program, and stays where it is.
  if (module.image.data() == image) module.image = module.copy = module.image;
}

void CodeBook::add_alias(const void* other, const void* handle) { numbers_[other] = number_of(handle); }

void CodeBook::add_kernel(const void* kernel, const void* module, const char* name, bool is_cukernel) {
  Handle& own = kernels_[kernel];
  if (own.name != name || own.module != number_of(module)) own = {name, number_of(module), is_cukernel};
}

void CodeBook::add_function(const void* function, const void* kernel) {
  const auto found = kernels_.find(kernel);
  if (found == kernels_.end()) return;
  Handle& own = kernels_[function];
  if (own.name != found->second.name || own.module != found->second.module)
    own = {found->second.name, found->second.module};
}

void CodeBook::add_variable(const void* module, const char* name, CUdeviceptr address, std::uint64_t bytes) {
  const Region* known = addresses_.find(address);
  if (bytes == 0 || !recording::is_users_variable(name) || (known != nullptr && known->memory.variable == name)) return;
  addresses_.add(address, {.bytes = bytes, .variable = name, .module = number_of(module)});
}

std::uint32_t CodeBook::number_of(const void* module) const {
  const auto found = numbers_.find(module);
  return found != numbers_.end() ? found->second : 0;
}

/// For a handle that came by a way that has no hook.
CodeBook::Handle CodeBook::ask_about(CUfunction handle) const {
  const char* name = "an unnamed kernel";
  if (CUmodule module = nullptr; PTXTUNE_REAL(cuFuncGetName)(&name, handle) == CUDA_SUCCESS &&
                                 PTXTUNE_REAL(cuFuncGetModule)(&module, handle) == CUDA_SUCCESS) {
    return {name, number_of(module)};
  }
  auto* const kernel = reinterpret_cast<CUkernel>(handle);
  CUlibrary library = nullptr;
  PTXTUNE_REAL(cuKernelGetName)(&name, kernel);
  PTXTUNE_REAL_AS(cuKernelGetLibrary, CUresult(CUlibrary*, CUkernel))(&library, kernel);
  return {name, number_of(library), true};
}

const KnownKernel& CodeBook::launched(CUfunction handle) {
  Handle& own = kernels_[handle];
  if (own.known) return *own.known;
  if (own.name.empty()) own = ask_about(handle);
  CUfunction function = handle;
  if (own.is_cukernel) PTXTUNE_REAL(cuKernelGetFunction)(&function, reinterpret_cast<CUkernel>(handle));
  if (CUmodule module = nullptr; own.module == 0 && PTXTUNE_REAL(cuFuncGetModule)(&module, function) == CUDA_SUCCESS)
    own.module = number_of(module);
  // A captured graph holds the function that the driver made of a CUkernel.
  for (auto other = kernels_.begin(); own.module == 0 && other != kernels_.end(); ++other) {
    if (!other->second.is_cukernel || other->second.name != own.name) continue;
    CUfunction made = nullptr;
    PTXTUNE_REAL(cuKernelGetFunction)(&made, static_cast<CUkernel>(const_cast<void*>(other->first)));
    if (made == function) own.module = other->second.module;
  }
  PTXTUNE_REAL(cuFuncLoad)(function);  // Else the first launch's time would hold the loading.

  KnownKernel& known = own.known.emplace(KnownKernel{described_++, {own.name, own.module}});
  int carveout = 0;
  PTXTUNE_REAL(cuFuncGetAttribute)(&carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, function);
  known.prefers_shared = carveout == CU_SHAREDMEM_CARVEOUT_MAX_SHARED;
  CUresult result = CUDA_SUCCESS;
  for (std::size_t offset = 0, size = 0;
       (result = PTXTUNE_REAL(cuFuncGetParamInfo)(function, known.described.sizes.size(), &offset, &size)) ==
       CUDA_SUCCESS;) {
    known.described.offsets.push_back(offset);
    known.described.sizes.push_back(size);
  }
  known.has_parameters = result == CUDA_ERROR_INVALID_VALUE;
  trace_.add(known.described);
  if (saves_code_ && own.module != 0) open_module(own.module, function, first_handles_.at(own.module));
  return known;
}

void CodeBook::open_module(std::uint32_t number, CUfunction function, const void* own_handle) {
  Module& module = modules_.at(number - 1);
  if (std::exchange(module.was_launched, true)) return;
  trace_.save_module(number, module.image);
  auto* loaded = static_cast<CUmodule>(const_cast<void*>(own_handle));
  PTXTUNE_REAL(cuFuncGetModule)(&loaded, function);
  for (const recording::ImagePart& part : recording::parts_of(module.image)) {
    for (const std::string& name : recording::variables_in(part)) {
      CUdeviceptr address = 0;
      std::size_t bytes = 0;
      if (PTXTUNE_REAL(cuModuleGetGlobal_v2)(&address, &bytes, loaded, name.c_str()) == CUDA_SUCCESS)
        add_variable(own_handle, name.c_str(), address, bytes);
    }
  }
}

}  // namespace ptxtune::recorder
