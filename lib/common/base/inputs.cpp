#include "base/inputs.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <set>
#include <utility>

namespace ptxtune {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

struct Inputs {
  std::mutex mutex;
  Audience audience;
  std::set<FileIdentity> files;
};

Inputs& inputs() {
  static Inputs all;
  return all;
}

std::optional<struct stat> status_of_file(const std::filesystem::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? std::optional(status) : std::nullopt;
}

}  // namespace

Audience Audience::of(const std::filesystem::path& path) {
  Audience audience;
  const std::optional<struct stat> status = status_of_file(path);
  if (!status || (status->st_mode & S_IROTH) != 0) return audience;
  const bool has_group = (status->st_mode & S_IRGRP) != 0;
  audience.mode_ = has_group ? 0660 : 0600;
  if (has_group) audience.group_ = status->st_gid;
  return audience;
}

Audience Audience::of_inputs() {
  const std::scoped_lock lock(inputs().mutex);
  return inputs().audience;
}

Audience Audience::operator&(const Audience& other) const {
  Audience both;
  both.mode_ = group_ && other.group_ && group_ != other.group_ ? 0600 : mode_ & other.mode_;
  if ((both.mode_ & S_IRGRP) != 0) both.group_ = group_ ? group_ : other.group_;
  return both;
}

void Audience::impose_on(int fd) const {
  struct stat status {};
  if ((mode_ & S_IROTH) != 0 || ::fstat(fd, &status) != 0) return;
  const bool is_theirs = !group_ || status.st_gid == *group_ || ::fchown(fd, status.st_uid, *group_) == 0;
  ::fchmod(fd, status.st_mode & (is_theirs ? mode_ : 0600));
}

void note_input(const std::filesystem::path& path) {
  const std::optional<struct stat> status = status_of_file(path);
  if (!status) return;
  const Audience own = Audience::of(path);
  const std::scoped_lock lock(inputs().mutex);
  inputs().audience = inputs().audience & own;
  inputs().files.emplace(status->st_dev, status->st_ino);
}

bool is_input(const std::filesystem::path& path) {
  const std::optional<struct stat> status = status_of_file(path);
  const std::scoped_lock lock(inputs().mutex);
  return status && inputs().files.contains({status->st_dev, status->st_ino});
}

void forget_inputs() {
  const std::scoped_lock lock(inputs().mutex);
  inputs().audience = {};
  inputs().files.clear();
}

}  // namespace ptxtune
