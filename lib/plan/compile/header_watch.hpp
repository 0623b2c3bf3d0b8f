#pragma once

#include <string>
#include <vector>

namespace ptxtune::compile {

/// Stands between NVRTC and the user's headers, for as long as it lives. NVRTC neither says which files it reads, nor
/// takes one with a byte-order mark. So this program has its own `fopen`, which notes each file and hands over such a
/// one decoded. Only the compiler's child process makes a watch, one at a time.
class HeaderWatch {
 public:
  /// Files below these folders are left alone.
  explicit HeaderWatch(std::vector<std::string> system_folders);
  HeaderWatch(const HeaderWatch&) = delete;
  HeaderWatch& operator=(const HeaderWatch&) = delete;
  ~HeaderWatch();

  /// Notes the file. Returns a descriptor to read in its place, or -1.
  int intercept(const std::string& path);
  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }

 private:
  std::vector<std::string> system_folders_;
  std::vector<std::string> files_;
};

}  // namespace ptxtune::compile
