#include "recorder/results.hpp"

#include <utility>

#include <algorithm>
#include "recorder/real.hpp"

namespace ptxtune::recorder {

void Results::before_copy(const Region& source, const recording::Read& read, CUstream stream) {
  // A program that allocates anew for each piece of work has no end of places. The latest are kept.
  constexpr std::size_t kMostPlaces = 1024;
  constexpr std::uint64_t kMostBytes = std::uint64_t{2} << 30U;
  Kept& kept = kept_[{read.memory, read.offset}];
  kept.result = {read.memory, kept.result.copies + 1};
  kept.turn = turns_++;
  bytes_ += read.bytes - kept.bytes.size();
  kept.bytes.resize(read.bytes);
  PTXTUNE_REAL(cuMemcpyDtoHAsync_v2)(kept.bytes.data(), source.start + read.offset, read.bytes, stream);
  PTXTUNE_REAL(cuStreamSynchronize)(stream);
  while (kept_.size() > kMostPlaces || (bytes_ > kMostBytes && kept_.size() > 1)) {
    const auto oldest = std::ranges::min_element(kept_, {}, [](const auto& one) { return one.second.turn; });
    bytes_ -= oldest->second.bytes.size();
    kept_.erase(oldest);
  }
}

void Results::write_to(TraceFile& trace) {
  std::map<std::uint64_t, recording::Result> in_turn;
  for (auto& [place, kept] : std::exchange(kept_, {})) {
    kept.result.digest = TraceFile::digest_of(kept.bytes);
    trace.save_contents(kept.result.digest, kept.bytes);
    in_turn[kept.turn] = std::move(kept.result);
  }
  bytes_ = 0;
  for (const auto& [turn, result] : in_turn) trace.add(result);
}

}  // namespace ptxtune::recorder
