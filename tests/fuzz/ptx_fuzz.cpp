#include "harness.hpp"
#include "ptx_reader/module.hpp"
#include "ptx_reader/signature.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ptxtune;
  const std::string_view input = fuzz::input_of(data, size);
  fuzz::accepts([&] { ptx::read_signatures(input, "input"); });
  fuzz::accepts([&] { ptx::parse_module(std::string(input), "input"); });
  return 0;
}
