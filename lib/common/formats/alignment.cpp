#include "formats/alignment.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "input/text_file.hpp"
#include "ptx_reader/pointer_use.hpp"

namespace ptxtune {
namespace {

class AlignmentFinder {
 public:
  explicit AlignmentFinder(std::vector<Buffer> buffers) : buffers_(std::move(buffers)) {
    for (const Buffer& buffer : buffers_) {
      const auto* record = std::get_if<Record>(&buffer.init);
      if (record == nullptr) continue;
      for (const Patch& patch : record->patches) require(buffer.name, static_cast<std::uint32_t>(patch.size()));
      pointed_at_by(*record);
    }
  }

  void add(const Launch& launch, const PlanFolder& folder) {
    for (const Symbol& symbol : launch.symbols) pointed_at_by(symbol.value);
    std::vector<std::vector<std::string>> targets;
    std::vector<bool> holds_address;
    holds_address.reserve(launch.args.size());
    for (const Arg& arg : launch.args) holds_address.push_back(!targets.emplace_back(pointed_at_by(arg)).empty());

    const ptx::Module module = ptx::parse_module(read_code(folder.resolve(launch.ptx), kMaxJsonBytes), launch.ptx);
    const ptx::Function* entry = module.find_function(launch.entry);
    if (entry == nullptr) throw InputError("{} has no entry '{}'", launch.ptx, launch.entry);
    const ptx::PointerUse use = ptx::pointer_use(module, *entry, holds_address);
    for (std::size_t at = 0; at < targets.size(); ++at) {
      for (const std::string& buffer : targets[at]) need(buffer, use.widest[at]);
      // The members of a struct are not told apart.
      likely_.may_take_less |= targets[at].size() > 1;
    }
    need_everywhere(use.widest_elsewhere);
    likely_.may_take_less |= use.reads_bits || use.widest_elsewhere > 1;
  }

  void need_everywhere(std::uint32_t bytes) {
    for (const Buffer& buffer : buffers_) need(buffer.name, bytes);
  }

  LikelyAlignment take() { return std::move(likely_); }

 private:
  void need(const std::string& name, std::uint32_t bytes) {
    const auto buffer = std::ranges::find(buffers_, name, &Buffer::name);
    if (buffer != buffers_.end() && bytes > size_of(buffer->type))
      likely_.alignment[name] = std::max(likely_.alignment[name], bytes);
  }

  void require(const std::string& name, std::uint32_t bytes) {
    need(name, bytes);
    likely_.of_descriptors[name] = std::max(likely_.of_descriptors[name], bytes);
  }

  /// The buffers whose addresses it holds. Those of its descriptors get what these need.
  std::vector<std::string> pointed_at_by(const Arg& arg) {
    constexpr std::uint32_t kOfTensors = 16;
    if (const auto* address = std::get_if<BufferArg>(&arg)) return {address->buffer};
    std::vector<std::string> names;
    const auto* record = std::get_if<Record>(&arg);
    if (record == nullptr) return names;
    for (const Patch& patch : record->patches) {
      const auto* map = std::get_if<TensorMap>(&patch.descriptor);
      if (map != nullptr) require(patch.buffer, std::max(kOfTensors, static_cast<std::uint32_t>(map->interleave)));
      if (std::holds_alternative<Texture>(patch.descriptor)) require(patch.buffer, kTextureAlignment);
      if (!patch.buffer.empty() && !patch.has_descriptor()) names.push_back(patch.buffer);
    }
    return names;
  }

  std::vector<Buffer> buffers_;
  LikelyAlignment likely_;
};

}  // namespace

LikelyAlignment likely_alignment(const Plan& plan, const Candidate& candidate, const PlanFolder& folder) {
  AlignmentFinder finder(buffers_of(plan, candidate));
  try {
    for (const Launch& launch : candidate.launches) finder.add(launch, folder);
  } catch (const InputError& error) {
    log::debug("the code of {} says nothing of its alignment: {}", candidate.id, error.what());
    finder.need_everywhere(kMeasuredAlignment);
  }
  return finder.take();
}

}  // namespace ptxtune
