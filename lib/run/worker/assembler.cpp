#include "worker/assembler.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <utility>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "input/text_file.hpp"
#include "worker/stagger.hpp"

namespace ptxtune::worker {

Assembler::Assembler(const driver::Device& device, const CubinCache& cache, std::function<void(const Assemble&)> done)
    : device_(device), cache_(cache), done_(std::move(done)) {}

void Assembler::add(Assemble order) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(order));
  if (++unfinished_ > threads_.size() && threads_.size() < core_count()) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  arrived_.notify_one();
}

void Assembler::work(const std::stop_token& stop) {
  const auto thread = static_cast<id_t>(thread_id());
  ::setpriority(PRIO_PROCESS, thread, ::getpriority(PRIO_PROCESS, thread) + 5);
  std::unique_lock lock(mutex_);
  while (arrived_.wait(lock, stop, [&] { return !waiting_.empty(); })) {
    const Assemble order = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    try {
      device_.attach_thread();
      const std::string ptx = read_code(order.path, kMaxJsonBytes);
      if (order.staggered.empty()) {
        std::ignore = cache_.image(ptx);
      } else if (may_race(ptx, order.staggered)) {
        std::ignore = cache_.image_of_copy(staggered(ptx, order.staggered));
      }
    } catch (const std::exception& error) {
      // The worker that loads this PTX meets the same failure, and makes it the candidate's verdict.
      log::debug("{}: {}", order.path, error.what());
    }
    done_(order);
    lock.lock();
    --unfinished_;
  }
}

}  // namespace ptxtune::worker
