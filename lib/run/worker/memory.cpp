#include "worker/memory.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "driver/device.hpp"
#include "formats/data.hpp"
#include "formats/input_sets.hpp"
#include "worker/rejection.hpp"

namespace ptxtune::worker {
namespace {

constexpr std::size_t kGuard = Inspector::kGuardBytes;

/// Neighbours differ, so that copying one buffer's band into another's shows. As floats the bands are tiny numbers,
/// which adding to them changes. They are harmless to read; the audit's probes see to stray reads.
std::uint8_t guard_byte_for(std::uint64_t allocation) { return static_cast<std::uint8_t>(0x11 + allocation % 41); }

bool starts_defined(const Buffer& buffer) { return !std::holds_alternative<std::monostate>(buffer.init); }

/// The byte that makes up the whole of a buffer's initial contents, if one does.
std::optional<std::uint8_t> uniform_byte(const Buffer& buffer) {
  if (!starts_defined(buffer)) return 0;
  const auto* fill = std::get_if<FillInit>(&buffer.init);
  if (fill == nullptr || buffer.variation.kind != Variation::Kind::kNone) return std::nullopt;
  const auto byte = static_cast<std::uint8_t>(fill->value);
  return repeated_byte(byte, buffer.type) == fill->value ? std::optional(byte) : std::nullopt;
}

bool is_restored(const Buffer& buffer) {
  return buffer.role == Role::kInout || (buffer.role != Role::kIn && starts_defined(buffer));
}

std::string damage_text(const std::string& what, std::uint64_t guard_index) {
  if (guard_index < kGuard) return fmt::format("wrote {} bytes before the start of {}", kGuard - guard_index, what);
  return fmt::format("wrote past the end of {}, from byte {} after it", what, guard_index - kGuard);
}

}  // namespace

std::uint64_t Memory::bytes_of_buffer(const Buffer& buffer) const {
  const std::int64_t len = sizes_.value(buffer.len);
  if (len < 0) throw InputError("buffer '{}' has a negative length, {}", buffer.name, len);
  if (len > INT64_MAX / 16) {
    throw Rejection(Status::kOverLimit, "buffer '{}' has {} elements, more than any GPU holds", buffer.name, len);
  }
  return static_cast<std::uint64_t>(len) * size_of(buffer.type);
}

Memory::Block Memory::allocate(const std::string& what, std::uint64_t bytes) {
  Block block{.guard_byte = guard_byte_for(allocations_++)};
  try {
    block.memory = driver::DeviceMemory(bytes + 2 * kGuard);
  } catch (const driver::CudaError& error) {
    if (error.code() != CUDA_ERROR_OUT_OF_MEMORY) throw;
    if (kept_.release() || make_room_()) return allocate(what, bytes);
    std::uint64_t needed = bytes;
    each_block([&](const std::string&, Block& held) { needed += held.memory.bytes(); });
    throw Rejection(Status::kOverLimit, "{} needs {} bytes of device memory, and {} are free", what, bytes,
                    driver::Device::free_bytes())
        .caused_by(needed > gpu_bytes_ ? Cause::kKernel : Cause::kMachine);
  }
  block.span = {block.memory.address() + kGuard, bytes};
  paint_guards(block);
  ++epoch_;
  return block;
}

void Memory::paint_guards(const Block& block) {
  const std::uint8_t byte = block.poisoned_guard_byte.value_or(block.guard_byte);
  stream_.fill({block.memory.address(), kGuard}, byte);
  stream_.fill({block.span.address + block.span.bytes, kGuard}, byte);
  sealed_ = false;
}

void Memory::poison_guards(const std::string& buffer, Poison poison) {
  Slot& slot = slots_.at(buffer);
  slot.block.poisoned_guard_byte = poison_byte(poison, slot.definition.type);
  paint_guards(slot.block);
}

void Memory::move(const std::map<std::string, CUdeviceptr>& places) {
  settle();
  restore();
  moved_ = places;
  for (const auto& [name, address] : places) descriptors_.forget(name);
  for (const auto& [name, address] : places) {
    const Slot& slot = slots_.at(name);
    if (starts_defined(slot.definition)) stream_.copy(address, slot.block.span);
  }
  for (const auto& [name, address] : places) {
    if (const auto* record = std::get_if<Record>(&slots_.at(name).definition.init))
      stream_.upload(address, patched(*record));
  }
}

void Memory::settle() {
  for (auto& [name, slot] : slots_) {
    if (std::exchange(slot.block.poisoned_guard_byte, std::nullopt)) paint_guards(slot.block);
  }
  if (moved_.empty()) return;
  // Their textures get new handles, which records and graphs hold.
  for (const auto& [name, address] : std::exchange(moved_, {})) descriptors_.forget(name);
  bound_.reset();
  ++epoch_;
}

void Memory::bind(const std::vector<Buffer>& buffers) {
  if (bound_ == buffers) return;
  bound_.reset();
  sealed_ = false;
  std::map<std::string, std::uint64_t> wanted;
  for (const Buffer& buffer : buffers) wanted[buffer.name] = bytes_of_buffer(buffer);
  std::erase_if(slots_, [&](const auto& entry) {
    const auto found = wanted.find(entry.first);
    return found == wanted.end() || found->second != entry.second.block.span.bytes;
  });
  // Every address must be known before any record is written.
  for (const Buffer& buffer : buffers) {
    if (slots_.contains(buffer.name)) continue;
    Block block = allocate(fmt::format("buffer '{}'", buffer.name), wanted[buffer.name]);
    slots_[buffer.name].block = std::move(block);
    descriptors_.forget(buffer.name);
  }
  OpenLoans loans;
  for (const Buffer& buffer : buffers) initialise(slots_[buffer.name], buffer, loans);
  if (!loans.empty()) stream_.synchronize("copying lent memory");
  bound_ = buffers;
}

void Memory::keep_contents(const Slot& slot, const Buffer& next) {
  const Buffer& now = slot.definition;
  const bool pristine = slot.initialised && (slot.original || slot.block.read_only);
  if (pristine && !std::holds_alternative<Record>(now.init) && (is_drawn(now.init) || now.variation != next.variation))
    kept_.keep(now, (slot.original ? *slot.original : slot.block).span);
}

void Memory::offer_contents() {
  for (const auto& [name, slot] : slots_) keep_contents(slot, slot.definition);
}

void Memory::make_contents(Column target, const Buffer& definition, OpenLoans& loans) {
  const driver::Span span = target.span;
  const auto* fill = std::get_if<FillInit>(&definition.init);
  if (fill != nullptr && definition.variation.kind == Variation::Kind::kNone)
    return inspector_.set(target, fill->value);
  const Loan* loan = folder_.loan_of(definition);
  if (loan == nullptr) return stream_.upload(span.address, initial_bytes(definition, target.len(), folder_));
  const CUdeviceptr lent = loans.try_emplace(loan->handle, loan->handle).first->second.address();
  stream_.copy(span.address, {lent + loan->offset, span.bytes});
  inspector_.vary(target, definition.variation);
}

void Memory::initialise(Slot& slot, const Buffer& definition, OpenLoans& loans) {
  const auto* record = std::get_if<Record>(&definition.init);
  std::string record_bytes = record != nullptr ? patched(*record) : "";
  if (slot.initialised && slot.definition == definition && slot.patched_record == record_bytes) return;
  const driver::Span span = slot.block.span;
  if (record_bytes.size() > span.bytes) {
    throw InputError("buffer '{}' has {} bytes, too few for its record of {}", definition.name, span.bytes,
                     record_bytes.size());
  }
  keep_contents(slot, definition);
  slot.initialised = false;
  slot.original.reset();
  slot.block.read_only = definition.role == Role::kIn;
  slot.block.sealed_digest.reset();

  if (const auto byte = uniform_byte(definition)) {
    if (slot.block.read_only) stream_.fill(span, *byte);
  } else {
    if (record != nullptr) {
      stream_.fill(span, 0);
      stream_.upload(span.address, record_bytes);
    } else if (!kept_.copy_to(span, definition)) {
      make_contents({span, definition.type}, definition, loans);
    }
    if (is_restored(definition)) {
      slot.original = allocate(fmt::format("the copy that restores '{}'", definition.name), span.bytes);
      slot.original->read_only = true;
      stream_.copy(slot.original->span.address, span);
    }
  }
  slot.definition = definition;
  slot.patched_record = std::move(record_bytes);
  slot.initialised = true;
  descriptors_.refresh(definition.name);
}

Column Memory::column(const std::string& buffer) const {
  const auto found = slots_.find(buffer);
  if (found == slots_.end()) throw InputError("there is no buffer '{}'", buffer);
  Column column{found->second.block.span, found->second.definition.type};
  if (const auto place = moved_.find(buffer); place != moved_.end()) column.span.address = place->second;
  return column;
}

bool Memory::has_init(const std::string& buffer) const { return starts_defined(slots_.at(buffer).definition); }

std::optional<Bits> Memory::uniform_value(const std::string& buffer) const {
  const auto* fill = std::get_if<FillInit>(&slots_.at(buffer).definition.init);
  return fill != nullptr ? std::optional(fill->value) : std::nullopt;
}

std::optional<Column> Memory::initial_contents(const std::string& buffer) const {
  const Slot& slot = slots_.at(buffer);
  if (!slot.original && !slot.block.read_only) return std::nullopt;
  return Column{(slot.original ? *slot.original : slot.block).span, slot.definition.type};
}

void Memory::refresh_textures() const {
  for (const auto& [name, slot] : slots_) descriptors_.refresh(name);
}

driver::Span Memory::constant(const std::string& what, const std::function<std::string()>& make) {
  if (const auto found = constants_.find(what); found != constants_.end()) return found->second.span;
  const std::string bytes = make();
  Block block = allocate(what, bytes.size());
  block.read_only = true;
  stream_.upload(block.span.address, bytes);
  return (constants_[what] = std::move(block)).span;
}

void Memory::set_constant(const std::string& what, driver::Span contents) {
  Block block = allocate(what, contents.bytes);
  block.read_only = true;
  stream_.copy(block.span.address, contents);
  constants_[what] = std::move(block);
}

void Memory::release_constants(std::string_view start) {
  if (std::erase_if(constants_, [&](const auto& entry) { return entry.first.starts_with(start); }) > 0) sealed_ = false;
}

std::string Memory::patched(const Record& record) {
  std::string bytes = record.bytes;
  for (const Patch& patch : record.patches) {
    if (patch.offset > bytes.size() || patch.size() > bytes.size() - patch.offset) {
      throw InputError("a patch at byte {} lies outside its record of {} bytes", patch.offset, bytes.size());
    }
    const driver::Span target = patch.buffer.empty() ? driver::Span{} : column(patch.buffer).span;
    const Bits value = sizes_.bits(patch.value, patch.buffer.empty() ? patch.type : ElementType::kU64);
    const std::string written = patch.has_descriptor() ? descriptors_.bytes(patch, target, value)
                                                       : std::string(bytes_of(std::array{target.address + value}));
    bytes.replace(patch.offset, patch.size(), written, 0, patch.size());
  }
  return bytes;
}

bool Memory::needs_restore() const {
  return std::any_of(slots_.begin(), slots_.end(),
                     [](const auto& slot) { return is_restored(slot.second.definition); });
}

void Memory::restore() {
  for (const auto& [name, slot] : slots_) {
    if (slot.original) {
      stream_.copy(slot.block.span.address, slot.original->span);
    } else if (is_restored(slot.definition)) {
      stream_.fill(slot.block.span, uniform_byte(slot.definition).value_or(0));
    }
  }
}

std::vector<std::string> Memory::uninitialised(Role role) const {
  std::vector<std::string> names;
  for (const auto& [name, slot] : slots_) {
    if (slot.definition.role == role && !starts_defined(slot.definition)) names.push_back(name);
  }
  return names;
}

void Memory::each_block(const std::function<void(const std::string&, Block&)>& visit) {
  for (auto& [name, slot] : slots_) {
    visit(fmt::format("{} '{}'", slot.block.read_only ? "the input buffer" : "buffer", name), slot.block);
    if (slot.original) visit(fmt::format("the runner's copy of '{}'", name), *slot.original);
  }
  for (auto& [what, block] : constants_) visit(what, block);
}

void Memory::seal() {
  if (sealed_) return;
  std::vector<Watched> entries;
  each_block([&](const std::string&, Block& block) {
    entries.push_back({block.span, block.poisoned_guard_byte.value_or(block.guard_byte), block.read_only});
  });
  inspector_.watch(entries);
  const std::vector<Finding> findings = inspector_.inspect();
  auto finding = findings.begin();
  each_block([&](const std::string&, Block& block) {
    const std::uint64_t digest = (finding++)->sum;
    if (block.read_only && !block.sealed_digest) block.sealed_digest = digest;
  });
  sealed_ = true;
}

std::vector<std::string> Memory::repair() {
  if (!sealed_) return {};
  const std::vector<Finding> findings = inspector_.inspect();
  auto next = findings.begin();
  std::vector<std::string> damage;
  each_block([&](const std::string& what, Block& block) {
    const Finding& finding = *next++;
    const bool changed = block.read_only && finding.sum != block.sealed_digest;
    if (!finding.first && !changed) return;
    damage.push_back(finding.first ? damage_text(what, *finding.first) : "wrote to " + what);
    block.memory = {};
  });
  if (damage.empty()) return damage;

  const auto released = [](const Block& block) { return block.memory.address() == 0; };
  std::erase_if(constants_, [&](const auto& entry) { return released(entry.second); });
  std::erase_if(slots_, [&](const auto& entry) {
    return released(entry.second.block) || (entry.second.original && released(*entry.second.original));
  });
  bound_.reset();
  sealed_ = false;
  return damage;
}

void Memory::require_intact() {
  const std::vector<std::string> damage = repair();
  if (!damage.empty()) throw Rejection(Status::kWrongResult, "{}", fmt::join(damage, "; "));
}

}  // namespace ptxtune::worker
