#include "planner/textures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ptx_reader/module.hpp"

namespace ptxtune::planner {
namespace {

bool only_samples_one_axis(const std::string& text, const std::string& entry) {
  const ptx::Module module = ptx::parse_module(text, "the PTX of " + entry);
  bool samples = false;
  for (const ptx::Function& function : module.functions) {
    if (function.is_entry && function.name != entry) continue;
    for (const ptx::Instruction& instruction : function.instructions) {
      if (instruction.opcode != "tex" || !instruction.has("1d")) continue;
      if (instruction.modifiers.back() != "f32") return false;  // The last type is the coordinate's.
      samples = true;
    }
  }
  return samples;
}

}  // namespace

std::optional<std::string> give_arrays_for_sampling(Launch& launch, const std::string& ptx,
                                                    const std::vector<Buffer>& buffers) {
  std::vector<Patch*> in_memory;
  const auto gather = [&](Arg& arg) {
    auto* record = std::get_if<Record>(&arg);
    if (record == nullptr) return;
    for (Patch& patch : record->patches) {
      const auto* texture = std::get_if<Texture>(&patch.descriptor);
      if (texture != nullptr && !texture->array && texture->shape.size() == 1) in_memory.push_back(&patch);
    }
  };
  std::ranges::for_each(launch.args, gather);
  std::ranges::for_each(launch.symbols, gather, &Symbol::value);
  if (in_memory.empty() || !only_samples_one_axis(ptx, launch.entry)) return std::nullopt;

  for (Patch* patch : in_memory) {
    if (std::ranges::find(buffers, patch->buffer, &Buffer::name)->role != Role::kIn) {
      return fmt::format(
          "tex1D reads only a CUDA array, which is filled before the run; make '{}' an `in` buffer, or "
          "read it with tex1Dfetch",
          patch->buffer);
    }
    std::get<Texture>(patch->descriptor).array = true;
  }
  return std::nullopt;
}

}  // namespace ptxtune::planner
