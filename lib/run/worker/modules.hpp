#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "driver/function.hpp"
#include "driver/handles.hpp"
#include "formats/plan_files.hpp"
#include "ptx_reader/signature.hpp"
#include "worker/cubin_cache.hpp"

namespace ptxtune::worker {

struct LoadedModule {
  driver::Module module;
  ptx::Signatures signatures;  ///< Empty without PTX.
  Code code = Code::kPtx;
  bool keeps_lines = false;  ///< It asks L2 to evict some lines last.
};

/// The plan's code, each file loaded once.
class Modules {
 public:
  /// Makes the PTX that is loaded in place of a launch's code, if that has any.
  using Rewrite = std::function<std::string(const Launch& launch, std::string ptx)>;

  Modules(const PlanFolder& folder, const CubinCache& cache, Rewrite rewrite = {})
      : folder_(folder), cache_(cache), rewrite_(std::move(rewrite)) {}

  /// The launch's cubin if it has one that this GPU takes, else its PTX. Throws a Rejection where neither loads, and
  /// MachineError when the driver is too old for the PTX.
  const LoadedModule& get(const Launch& launch);
  /// The `__device__` variables of all that are loaded, as far as PTX shows them.
  [[nodiscard]] std::vector<driver::Span> variables() const;

  [[nodiscard]] std::size_t size() const { return loaded_.size(); }
  void clear() { loaded_.clear(); }

 private:
  const PlanFolder& folder_;
  const CubinCache& cache_;
  Rewrite rewrite_;
  std::map<std::pair<std::string, std::string>, LoadedModule> loaded_;  ///< By PTX and cubin.
};

}  // namespace ptxtune::worker
