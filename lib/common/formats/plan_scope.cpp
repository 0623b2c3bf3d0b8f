#include "formats/plan_scope.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "expr/expression.hpp"
#include "formats/data.hpp"

namespace ptxtune {
namespace {

template <typename Map>
void append_names(std::vector<std::string>& names, const Map& map) {
  for (const auto& entry : map) names.emplace_back(entry.first);
}

}  // namespace

PlanScope::PlanScope(const Plan& plan, const PlanFolder& folder)
    : folder_(folder),
      sizes_{{"free_bytes", std::nullopt}, {"sm_count", std::nullopt}},
      shared_(index_of(plan.buffers)) {
  check_each("sizes", plan.sizes, [&](const NamedSize& size) {
    if (!sizes_.emplace(size.name, value_of(size.value)).second) throw InputError("the name '{}' is taken", size.name);
  });
}

PlanScope::BufferIndex PlanScope::index_of(const std::vector<Buffer>& buffers) {
  BufferIndex index;
  check_each("buffers", buffers, [&](const Buffer& buffer) {
    if (buffer.name.empty()) throw InputError("the name is empty");
    if (!index.emplace(buffer.name, &buffer).second) throw InputError("two buffers are named '{}'", buffer.name);
  });
  return index;
}

void PlanScope::enter(const Candidate& candidate) { own_ = index_of(candidate.buffers); }

std::optional<std::int64_t> PlanScope::value_of(const Quantity& quantity) const {
  if (const auto* number = std::get_if<std::int64_t>(&quantity)) return *number;
  const expr::Expression expression(std::get<std::string>(quantity));
  Constants values;
  for (const std::string& name : expression.names()) {
    const auto size = sizes_.find(name);
    if (size == sizes_.end()) {
      std::vector<std::string> known;
      append_names(known, sizes_);
      throw InputError("'{}' in '{}' is not among the plan's sizes{}", name, excerpt(expression.text()),
                       suggestion(name, known));
    }
    if (const auto value = size->second) values[name] = *value;
  }
  if (values.size() < expression.names().size()) return std::nullopt;
  return expression.integer(values);
}

const Buffer& PlanScope::buffer(const std::string& name) const {
  if (const auto own = own_.find(name); own != own_.end()) return *own->second;
  if (const auto shared = shared_.find(name); shared != shared_.end()) return *shared->second;
  std::vector<std::string> known;
  append_names(known, shared_);
  append_names(known, own_);
  throw InputError("there is no buffer '{}'{}", excerpt(name), suggestion(name, known));
}

void PlanScope::require_span(const std::string& name, std::uint64_t offset, std::uint64_t bytes) const {
  const Buffer& target = buffer(name);
  const auto len = value_of(target.len);
  if (!len) return;
  const __int128_t size = __int128_t{*len} * size_of(target.type);
  if (__int128_t{offset} + bytes > size) {
    throw InputError("{} bytes at offset {} do not fit in buffer '{}', which has {} bytes", bytes, offset, name, size);
  }
}

void PlanScope::require_file(const std::string& path) const {
  if (seen_files_.contains(path)) return;
  const fs::path file = folder_.resolve(path);
  std::error_code unreadable;
  if (!fs::is_regular_file(file, unreadable)) {
    throw InputError("the file {} is missing or is not a plain file; copy the plan's whole folder", file.string());
  }
  seen_files_.insert(path);
}

void PlanScope::require_elements(const FileInit& file, const Buffer& buffer, bool whole) const {
  const std::string& path = file.path;
  require_file(path);
  const auto [known, is_new] = file_lengths_.try_emplace({path, file.key, buffer.name, buffer.type});
  if (is_new)
    known->second = count_elements(folder_.resolve(path), buffer.type, planned_array(path, file.key, buffer.name));
  const auto len = value_of(buffer.len);
  if (whole && len && static_cast<std::uint64_t>(*len) != known->second) {
    throw InputError("{} holds {} {} elements, but buffer '{}' has {}", path, known->second, name_of(buffer.type),
                     buffer.name, *len);
  }
}

}  // namespace ptxtune
