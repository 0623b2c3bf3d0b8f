#pragma once

#include <cuda.h>

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "recorder/address_book.hpp"

namespace ptxtune::recorder {

struct KnownKernel {
  std::uint32_t number = 0;
  recording::Kernel described;
  bool prefers_shared = false;
  bool has_parameters = false;  ///< False where the driver does not say where they lie.
};

/// The program's modules and kernels. The driver has two kinds of handle for each, and both serve here.
class CodeBook {
 public:
  CodeBook(TraceFile& trace, AddressBook& addresses, bool saves_code)
      : trace_(trace), addresses_(addresses), saves_code_(saves_code) {}

  void add_module(const void* handle, const void* image);
  /// `other` is the same module as `handle`.
  void add_alias(const void* other, const void* handle);
  void add_kernel(const void* kernel, const void* module, const char* name, bool is_cukernel);
  void add_variable(const void* module, const char* name, CUdeviceptr address, std::uint64_t bytes);
  /// `function` is that CUkernel, in the current context.
  void add_function(const void* function, const void* kernel);

  /// The first call for a kernel loads it, describes it in the trace, saves its module and finds the variables.
  const KnownKernel& launched(CUfunction handle);

 private:
  struct Module {
    std::string copy;
    std::string_view image;
    bool was_launched = false;
  };
  struct Handle {
    std::string name;
    std::uint32_t module = 0;
    bool is_cukernel = false;
    std::optional<KnownKernel> known;
  };

  [[nodiscard]] std::uint32_t number_of(const void* module) const;
  [[nodiscard]] Handle ask_about(CUfunction handle) const;
  void open_module(std::uint32_t number, CUfunction function, const void* own_handle);

  TraceFile& trace_;
  AddressBook& addresses_;
  bool saves_code_;
  std::deque<Module> modules_;  ///< Their numbers start at 1.
  std::map<const void*, std::uint32_t> numbers_;
  std::map<std::uint32_t, const void*> first_handles_;
  std::map<const void*, Handle> kernels_;
  std::uint32_t described_ = 0;
};

}  // namespace ptxtune::recorder
