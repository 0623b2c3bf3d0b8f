#pragma once

#include <future>
#include <map>
#include <mutex>

namespace ptxtune::program {

/// Makes each key's value once, on the first thread that asks. Others wait for it, or get its exception.
template <typename Key, typename Value>
class Memo {
 public:
  template <typename Make>
  Value get(const Key& key, const Make& make) {
    std::unique_lock lock(mutex_);
    if (const auto known = values_.find(key); known != values_.end()) {
      const std::shared_future<Value> value = known->second;
      lock.unlock();
      return value.get();
    }
    std::packaged_task<Value()> task(make);
    const std::shared_future<Value> value = values_[key] = task.get_future().share();
    lock.unlock();
    task();
    return value.get();
  }

  void forget(const Key& key) {
    const std::lock_guard lock(mutex_);
    values_.erase(key);
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::shared_future<Value>> values_;
};

}  // namespace ptxtune::program
