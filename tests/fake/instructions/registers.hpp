#pragma once

#include <string_view>
#include <vector>

#include "fake/machine/program.hpp"
#include "ptx_reader/module.hpp"

namespace ptxtune::fake {

/// A slot for each of the function's registers, counted on from `rows` and `predicates`. A 128-bit register has two
/// in a row. Registers that live within one basic block share slots, which keeps a warp's state in the CPU's cache.
std::vector<Slot> assign_slots(const ptx::Function& function, Slot& rows, Slot& predicates);

/// Reads a special register that stays the same for a thread's life; null for other names.
SpecialReader special_named(std::string_view name);
/// Reads %clock, %globaltimer and their kin into `Op::out`; null for other names.
Handler timer_named(std::string_view name);

}  // namespace ptxtune::fake
