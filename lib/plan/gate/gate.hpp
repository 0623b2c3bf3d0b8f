#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ptx_reader/module.hpp"

/// The barrier gate: do all threads of a block meet at the same barriers in this launch?
///
/// Whether a barrier is safe often depends on the very block size that is being tuned, so each launch is judged. Cheap
/// steps come first, and each runs only if the one before left the question open:
///
/// 1. A module without a barrier is not parsed.
/// 2. lower.cpp inlines calls, up to 32 deep and 200,000 instructions. slice.cpp keeps only the barriers and what
///    decides who reaches them.
/// 3. uniformity.cpp tries to prove that those decisions are the same in all threads: once for any launch, and then
///    with this launch's indices and arguments. A proof can only say "clean".
/// 4. walk.cpp runs all threads through what is left, for a range of blocks at once. Values are linear in the block
///    index, plus a multiple of one quotient or buffer address. A range splits where a comparison changes its answer.
///
/// Only a walk refuses, and only on a path that no data can avoid, because a wrong refusal hides a kernel that might
/// have won. All else is a caveat. So is a walk past its limit in examine.cpp, which counts steps instead of seconds so
/// that a plan is the same on every machine. The other steps count theirs against allowance.hpp.
///
/// Loads are unknown, but equal in all threads where `const __restrict__` or `__constant__` data is read at one
/// address. An address lies between 2^16 and 2^61, and no more is known of it. Floats are only compared and converted
/// from integers; carries, saturation and the named modes of `prmt` are not modelled. tests/plan/gate/corpus shows the
/// rest.
namespace ptxtune::gate {

/// In rising order of gravity: a pipeline's verdict is the greatest of its launches'.
enum class Verdict { kClean, kCaveat, kRefused };

struct Finding {
  Verdict verdict = Verdict::kCaveat;
  std::string reason;
  bool operator==(const Finding&) const = default;
};

/// An argument's bytes, little-endian; nullopt where the planner cannot know one, as in a buffer's address.
/// Bytes past the end are unknown too, so an empty list is an unknown argument.
using Argument = std::vector<std::optional<std::uint8_t>>;

/// The argument that is the low `bytes` bytes of `bits`.
Argument known_argument(std::uint64_t bits, std::size_t bytes);

/// Eight bytes of an argument that point into a buffer. Its address is unknown, but cancels between two pointers.
struct Pointer {
  std::uint32_t argument = 0;
  std::uint64_t position = 0;  ///< In the argument.
  std::uint32_t buffer = 0;    ///< Any number, the same for all pointers into one buffer.
  std::uint64_t offset = 0;    ///< In the buffer.
};

struct Launch {
  std::string entry;
  ptx::Extent block{1, 1, 1};
  ptx::Extent grid{1, 1, 1};        ///< 0 in a dimension that the runner decides.
  std::vector<Argument> arguments;  ///< In parameter order; those past the end are unknown.
  std::vector<Pointer> pointers;
  std::optional<std::uint32_t> shared_bytes;  ///< Dynamic shared memory.
};

/// Judges launches of one module. The text is parsed once, and not at all if it has no barrier, so keep one Judge
/// for as long as its PTX is in use. Thread-safe. Reasons name source lines where the PTX has them (-lineinfo).
class Judge {
 public:
  explicit Judge(std::string ptx_text);
  Judge(Judge&&) noexcept;
  Judge& operator=(Judge&&) noexcept;
  ~Judge();

  /// Never throws for the PTX's sake: what cannot be read is a caveat.
  [[nodiscard]] Finding judge(const Launch& launch) const;

 private:
  class Analyses;
  std::unique_ptr<Analyses> analyses_;
};

}  // namespace ptxtune::gate
