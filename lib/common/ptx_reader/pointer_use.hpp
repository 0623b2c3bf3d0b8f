#pragma once

#include <cstdint>
#include <vector>

#include "ptx_reader/module.hpp"

namespace ptxtune::ptx {

/// How a kernel goes about the addresses in its parameters. Widths are in bytes, and are those of global memory.
struct PointerUse {
  std::vector<std::uint32_t> widest;   ///< By parameter: the widest access through it.
  std::uint32_t widest_elsewhere = 1;  ///< Through an address of unknown origin, as one that was loaded.
  bool reads_bits = false;             ///< It looks at an address's bits, and so may adapt to its alignment.
};

/// `holds_address` is by parameter. Every instruction counts, whether it can be reached or not.
PointerUse pointer_use(const Module& module, const Function& entry, const std::vector<bool>& holds_address);

}  // namespace ptxtune::ptx
