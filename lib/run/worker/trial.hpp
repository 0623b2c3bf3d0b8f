#pragma once

#include "worker/probes.hpp"

/// Checks a kernel as a launcher's caller would use it. The job's candidate may be of any problem, as it brings its own
/// buffers. These runs are made, as far as the job's `placing` goes:
///
/// 1. With NaN in the guard bands, for a wrong result, a stray write, or a stray read that is used.
/// 2. With each buffer aligned to exactly what the job gives it.
/// 3. With each buffer's end, and then its start, as near to an unmapped page as that alignment allows.
namespace ptxtune::worker {

class Trial {
 public:
  Trial(const Job& job, Examiner& examiner, Placements& placements)
      : job_(job), examiner_(examiner), placements_(placements) {}

  /// Throws as a checking run does. `load` is for the buffers as they lie then.
  void run(const Subject& subject, const std::function<Pipeline()>& load);

 private:
  const Job& job_;
  Examiner& examiner_;
  Placements& placements_;
};

/// The `out` buffers with an `init` that have an element which a run leaves as it was, whatever that is.
std::vector<std::string> partly_written(Examiner& examiner, const Subject& subject);

}  // namespace ptxtune::worker
