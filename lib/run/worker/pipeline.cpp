#include "worker/pipeline.hpp"

#include <algorithm>

#include <set>
#include "formats/arguments.hpp"
#include "worker/hold.hpp"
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

/// Its buffers if all are new to `met`, which gains them. Else none.
std::vector<driver::Span> fresh_spans(const Launch& launch, std::set<std::string>& met, Memory& memory) {
  std::set<std::string> own;
  for (const Arg& arg : launch.args) {
    if (const auto* address = std::get_if<BufferArg>(&arg)) own.insert(address->buffer);
    if (const auto* record = std::get_if<Record>(&arg)) {
      for (const Patch& patch : record->patches) own.insert(patch.buffer);
    }
  }
  own.erase("");
  std::vector<driver::Span> spans;
  for (const std::string& name : own) {
    if (met.insert(name).second) spans.push_back(memory.column(name).span);
  }
  return spans.size() == own.size() ? spans : std::vector<driver::Span>();
}

void require_fit(const Launch& launch, const ptx::EntrySignature& entry) {
  if (const auto mismatch = argument_mismatch(launch, entry)) throw Rejection(Status::kLaunchError, "{}", *mismatch);
}

/// The launch's kernel, once its arguments are known to fit, as far as the PTX or else the driver can tell.
driver::Function function_for(const Launch& launch, const LoadedModule& loaded) {
  if (!launch.ptx.empty()) {
    const ptx::EntrySignature& entry = entry_of(launch, loaded.signatures);
    require_fit(launch, entry);
    return {loaded.module, entry.name};
  }
  try {
    const driver::Function function(loaded.module, launch.entry);
    if (const auto bytes = function.parameter_bytes())
      require_fit(launch, {launch.entry, *bytes, std::vector<std::string>(bytes->size())});
    return function;
  } catch (const driver::CudaError& error) {
    if (error.code() != CUDA_ERROR_NOT_FOUND) throw;
    throw Rejection(Status::kLaunchError, "{} has no entry '{}'; without PTX, a C++ kernel needs its mangled name",
                    launch.cubin, launch.entry);
  }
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
                   const Sizes& sizes, bool is_recorded)
    : id_(candidate.id), variables_(memory) {
  std::set<std::string> met;
  for (const Launch& launch : candidate.launches) {
    const LoadedModule& loaded = modules.get(launch);
    code_ = steps_.empty() || code_ == loaded.code ? loaded.code : Code::kMixed;
    has_unfit_cubin_ |= !launch.cubin.empty() && loaded.code != Code::kCubin;
    keeps_lines_ |= loaded.keeps_lines;
    Step& step = steps_.emplace_back(Step{.function = function_for(launch, loaded)});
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
    if (is_recorded) step.fresh = fresh_spans(launch, met, memory);
  }
  variables_.stage();
  if (!variables_.has_writable()) changes_symbols_ = false;
  find_stretches(candidate.launches);
}

void Pipeline::add_symbols(const Launch& launch, const LoadedModule& loaded, Memory& memory, const Sizes& sizes) {
  for (const Symbol& symbol : launch.symbols) {
    const auto variable = driver::find_variable(loaded.module, symbol.name);
    if (!variable) throw Rejection(Status::kLaunchError, "{} has no symbol '{}'", launch.code_file(), symbol.name);
    const bool is_writable =
        launch.ptx.empty() || std::ranges::count(loaded.signatures.global_variables, symbol.name) > 0;
    const auto* buffer = std::get_if<BufferArg>(&symbol.value);
    variables_.give(steps_.size() - 1, symbol, {*variable, is_writable},
                    buffer != nullptr ? Variables::Value{.source = *buffer}
                                      : Variables::Value{.bytes = argument_bytes(symbol.value, memory, sizes)});
  }
}

void Pipeline::find_stretches(const std::vector<Launch>& launches) {
  least_weight_ = launches.front().weight;
  one_group_ = Stretch{.end = timed_steps_, .weight = least_weight_};
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const double weight = launches[i].weight;
    const std::size_t operations = 1 + launches[i].fills.size();
    const bool begins_group =
        i == 0 || weight != stretches_.back().weight || variables_.copies_before(i) > 0 || !steps_[i].fresh.empty();
    if (begins_group || i == timed_steps_ || stretches_.back().operations + operations > kOperationsPerHold)
      stretches_.push_back({i, i, weight, variables_.copies_before(i) + steps_[i].fresh.size(), 0, steps_[i].fresh});
    ++stretches_.back().end;
    stretches_.back().fills += launches[i].fills.size();
    stretches_.back().operations += operations;
    if (i >= timed_steps_) continue;
    least_weight_ = std::min(least_weight_, weight);
    if (begins_group && i > 0) one_group_.reset();
    if (one_group_) one_group_->operations += operations;
  }
}

std::vector<Pipeline::Stretch> Pipeline::timed_stretches() const {
  std::vector<Stretch> timed = stretches_;
  std::erase_if(timed, [&](const Stretch& one) { return one.first >= timed_steps_; });
  return timed;
}

void Pipeline::look_at_variables(driver::Stream& stream) {
  if (!changes_symbols_) changes_symbols_ = variables_.were_changed(stream);
}

void Pipeline::queue_step(driver::Stream& stream, std::size_t index) {
  Step& step = steps_[index];
  for (const auto& [span, byte] : step.fills) stream.fill(span, byte);
  parameters_.clear();
  for (std::string& argument : step.arguments) parameters_.push_back(argument.data());
  stream.launch(step.function, step.shape, parameters_.empty() ? nullptr : parameters_.data());
}

void Pipeline::queue(driver::Stream& stream, const Stretch& stretch) {
  for (std::size_t index = stretch.first; index < stretch.end; ++index) queue_step(stream, index);
}

}  // namespace ptxtune::worker
