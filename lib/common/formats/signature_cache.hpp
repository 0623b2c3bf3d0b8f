#pragma once

#include <map>
#include <string>
#include <variant>

#include "formats/plan_files.hpp"
#include "ptx_reader/signature.hpp"

namespace ptxtune {

/// Reads each of a plan's PTX files once.
class SignatureCache {
 public:
  /// The file's signatures, or why it has none.
  using Entry = std::variant<ptx::Signatures, std::string>;

  explicit SignatureCache(const PlanFolder& folder) : folder_(folder) {}
  const Entry& of(const std::string& ptx);

 private:
  const PlanFolder& folder_;
  std::map<std::string, Entry> entries_;
};

}  // namespace ptxtune
