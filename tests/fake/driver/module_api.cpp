#include <algorithm>
#include <cstring>

#include "fake/driver/context.hpp"
#include "fake/driver/launch.hpp"
#include "fake/driver/mischief.hpp"

namespace ptxtune::fake {
namespace {

void initialise_variable(const Memory& memory, const LoadedModule& module, std::size_t index) {
  const ptx::Variable& variable = module.image->module.variables[index];
  const std::uint64_t address = module.variable_addresses[index];
  if (address == 0) return;
  Mapping& bytes = memory.find(address, 1)->mapping;
  bytes.fill(0, variable.bytes, 0);
  std::copy(variable.initial.begin(), variable.initial.end(), reinterpret_cast<std::uint8_t*>(bytes.data()));
  for (const ptx::Relocation& relocation : variable.relocations) {
    const ptx::Operand& target = relocation.target;
    const bool is_function = target.kind == ptx::Operand::Kind::kFunction;
    const std::uint64_t start = is_function ? kFunctionWindow + target.index : module.variable_addresses[target.index];
    const std::uint64_t value = (start + target.value) >> relocation.shift;
    std::memcpy(bytes.data() + relocation.offset, &value, relocation.bytes);
  }
}

void place_variables(Context& context, LoadedModule& module) {
  for (const ptx::Variable& variable : module.image->module.variables) {
    require(variable.bytes < context.model.memory_bytes, CUDA_ERROR_OUT_OF_MEMORY);
    const bool in_memory = variable.space != ptx::Space::kShared && variable.bytes != 0;
    module.variable_addresses.push_back(in_memory ? context.memory.allocate(variable.bytes).address : 0);
  }
  for (std::size_t i = 0; i < module.variable_addresses.size(); ++i) initialise_variable(context.memory, module, i);
}

std::int64_t function_attribute(const Context& context, const Kernel& kernel, CUfunction_attribute attribute) {
  const Program& program = *kernel.program;
  const ptx::Extent cluster = program.directives.required_cluster.value_or(ptx::Extent{});
  const std::map<CUfunction_attribute, std::int64_t> values{
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, most_threads(program)},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, program.shared_bytes},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, program.routines.back().frame_bytes},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, register_count(program)},
      {CU_FUNC_ATTRIBUTE_BINARY_VERSION, context.model.capability},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel.most_dynamic_shared},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, cluster[0]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, cluster[1]},
      {CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, cluster[2]},
      {CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, kernel.large_clusters ? 1 : 0}};
  require(values.contains(attribute), CUDA_ERROR_INVALID_VALUE, "an attribute that the fake driver lacks");
  return values.at(attribute);
}

}  // namespace

extern "C" {

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return in_context(__func__, [&](Context& context) {
    context.forbid_in_any_capture();
    const auto module = std::make_shared<LoadedModule>();
    module->image = compile_image(ptx_in(&result_at(static_cast<const char*>(image)), context.model), context.model);
    for (const Program& program : module->image->kernels) misbehave("load:" + program.name);
    place_variables(context, *module);
    for (const Program& program : module->image->kernels) {
      const Kernel kernel{module, &program, kDefaultShared - program.shared_bytes};
      module->functions[program.name] = context.kernels.add(std::make_shared<Kernel>(kernel));
      log_event({"load", program.name});
    }
    result_at(handle) = context.modules.add(module);
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return in_context(__func__, [&](Context& context) {
    context.drain_all();
    const std::shared_ptr<LoadedModule> module = context.modules.remove(handle);
    module->unloaded = true;
    for (const auto& [name, function] : module->functions) context.kernels.remove(function);
    for (const std::uint64_t address : module->variable_addresses) {
      if (address != 0) context.memory.free(address);
    }
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context(__func__, [&](Context& context) {
    const auto& functions = context.modules.at(module)->functions;
    require(functions.contains(&result_at(name)), CUDA_ERROR_NOT_FOUND, name);
    result_at(function) = functions.at(name);
  });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule handle, const char* name) {
  return in_context(__func__, [&](Context& context) {
    const LoadedModule& module = *context.modules.at(handle);
    const std::vector<ptx::Variable>& variables = module.image->module.variables;
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (variables[i].name != &result_at(name) || module.variable_addresses[i] == 0) continue;
      if (address != nullptr) *address = module.variable_addresses[i];
      if (bytes != nullptr) *bytes = variables[i].bytes;
      return;
    }
    throw Fault(CUDA_ERROR_NOT_FOUND);
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return in_context(__func__, [&](Context& context) {
    result_at(value) = static_cast<int>(function_attribute(context, *context.kernels.at(function), attribute));
  });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return in_context(__func__, [&](Context& context) {
    const std::vector<Place>& parameters = context.kernels.at(function)->program->parameters;
    require(index < parameters.size(), CUDA_ERROR_INVALID_VALUE, "no such parameter");
    result_at(offset) = parameters[index].at;
    if (bytes != nullptr) *bytes = parameters[index].bytes;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return in_context(__func__, [&](Context& context) {
    Kernel& kernel = *context.kernels.at(function);
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
      const auto bytes = static_cast<std::uint32_t>(value);
      require(bytes <= context.model.shared_per_block - kernel.program->shared_bytes, CUDA_ERROR_INVALID_VALUE);
      kernel.most_dynamic_shared = bytes;
    } else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
      kernel.large_clusters = value != 0;
    } else {
      require(attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, CUDA_ERROR_INVALID_VALUE);
    }
  });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache split) {
  return in_context(__func__, [&](Context& context) {
    require(context.kernels.at(function) != nullptr, CUDA_ERROR_INVALID_HANDLE);
    if (split == CU_FUNC_CACHE_PREFER_SHARED) log_event({"prefer_shared"});
  });
}

}  // extern "C"

}  // namespace ptxtune::fake
