#include "worker/pipeline.hpp"

#include <algorithm>

#include "formats/arguments.hpp"
#include "worker/rejection.hpp"
#include "worker/shape.hpp"

namespace ptxtune::worker {
namespace {

std::string low_bytes(Bits bits, std::size_t count) { return {reinterpret_cast<const char*>(&bits), count}; }

std::string argument_bytes(const Arg& arg, Memory& memory, const Sizes& sizes) {
  if (const auto* scalar = std::get_if<ScalarArg>(&arg)) return low_bytes(scalar->value, size_of(scalar->type));
  if (const auto* size = std::get_if<SizeArg>(&arg)) {
    return low_bytes(sizes.bits(size->value, size->type), size_of(size->type));
  }
  if (const auto* record = std::get_if<Record>(&arg)) return memory.patched(*record);
  const auto& buffer = std::get<BufferArg>(arg);
  return low_bytes(memory.column(buffer.buffer).span.address + buffer.offset, sizeof(CUdeviceptr));
}

}  // namespace

const ptx::EntrySignature& entry_of(const Launch& launch, const ptx::Signatures& signatures) {
  if (launch.entry.empty() && signatures.entries.size() == 1) return signatures.entries.front();
  if (const ptx::EntrySignature* entry = signatures.find(launch.entry)) return *entry;
  std::vector<std::string> names;
  names.reserve(signatures.entries.size());
  for (const ptx::EntrySignature& entry : signatures.entries) names.push_back(entry.name);
  throw Rejection(Status::kLaunchError, "{} has no entry '{}'; it has: {}", launch.ptx, launch.entry,
                  fmt::join(names, ", "));
}

Pipeline::Pipeline(const Candidate& candidate, const driver::Device& device, Modules& modules, Memory& memory,
                   const Sizes& sizes)
    : id_(candidate.id) {
  for (const Launch& launch : candidate.launches) {
    const LoadedModule& loaded = modules.get(launch);
    code_ = steps_.empty() || code_ == loaded.code ? loaded.code : Code::kMixed;
    has_unfit_cubin_ |= !launch.cubin.empty() && loaded.code != Code::kCubin;
    keeps_lines_ |= loaded.keeps_lines;
    const ptx::EntrySignature& entry = entry_of(launch, loaded.signatures);
    if (const auto mismatch = argument_mismatch(launch, entry)) {
      throw Rejection(Status::kLaunchError, "{}", *mismatch);
    }
    Step& step = steps_.emplace_back(Step{.function = driver::Function(loaded.module, entry.name)});
    const FittedShape fitted = fit_shape(launch, step.function, device, sizes);
    step.shape = fitted.shape;
    step.function.reserve_stack();
    if (launch.timed) {
      ++timed_steps_;
      resources_ = {std::max(resources_.registers, fitted.resources.registers),
                    std::max(resources_.shared_bytes, fitted.resources.shared_bytes),
                    std::max(resources_.local_bytes, fitted.resources.local_bytes),
                    std::min(resources_.occupancy, fitted.resources.occupancy)};
    }
    for (const Arg& arg : launch.args) step.arguments.push_back(argument_bytes(arg, memory, sizes));
    for (const Fill& fill : launch.fills) step.fills.emplace_back(memory.column(fill.buffer).span, fill.byte);
    add_symbols(launch, loaded, memory, sizes);
  }
}

void Pipeline::add_symbols(const Launch& launch, const LoadedModule& loaded, Memory& memory, const Sizes& sizes) {
  for (const Symbol& symbol : launch.symbols) {
    const auto variable = driver::find_variable(loaded.module, symbol.name);
    if (!variable) throw Rejection(Status::kLaunchError, "{} has no symbol '{}'", launch.ptx, symbol.name);
    Assignment assignment{.target = variable->address};
    if (const auto* buffer = std::get_if<BufferArg>(&symbol.value)) {
      const driver::Span whole = memory.column(buffer->buffer).span;
      const std::size_t skipped = std::min<std::size_t>(buffer->offset, whole.bytes);
      assignment.source = {whole.address + skipped, whole.bytes - skipped};
    } else {
      assignment.bytes = argument_bytes(symbol.value, memory, sizes);
    }
    if (const std::size_t given = assignment.bytes.size() + assignment.source.bytes; given > variable->bytes) {
      throw Rejection(Status::kLaunchError, "symbol '{}' has {} bytes, but is given {}", symbol.name, variable->bytes,
                      given);
    }
    for (const Assignment& earlier : symbols_) {
      const bool same = earlier.bytes == assignment.bytes && earlier.source.address == assignment.source.address;
      if (earlier.target == assignment.target && !same) {
        throw Rejection(Status::kLaunchError, "symbol '{}' is given two values; it is set once, before the run",
                        symbol.name);
      }
    }
    symbols_.push_back(std::move(assignment));
  }
}

void Pipeline::set_symbols(driver::Stream& stream) const {
  for (const Assignment& symbol : symbols_) stream.upload(symbol.target, symbol.bytes);
  refresh_symbols(stream);
}

void Pipeline::refresh_symbols(driver::Stream& stream) const {
  for (const Assignment& symbol : symbols_) stream.copy(symbol.target, symbol.source);
}

void Pipeline::queue_step(driver::Stream& stream, std::size_t index) {
  Step& step = steps_[index];
  for (const auto& [span, byte] : step.fills) stream.fill(span, byte);
  parameters_.clear();
  for (std::string& argument : step.arguments) parameters_.push_back(argument.data());
  stream.launch(step.function, step.shape, parameters_.empty() ? nullptr : parameters_.data());
}

void Pipeline::queue_run(driver::Stream& stream) {
  for (std::size_t index = 0; index < timed_steps_; ++index) queue_step(stream, index);
}

std::size_t Pipeline::operations() const {
  std::size_t count = timed_steps_;
  for (std::size_t index = 0; index < timed_steps_; ++index) count += steps_[index].fills.size();
  return count;
}

}  // namespace ptxtune::worker
