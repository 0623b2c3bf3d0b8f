#pragma once

#include <filesystem>

#include "spec/spec.hpp"

/// T1 problem files, in KTT's dialect and in Kernel Tuner's. Their Python expressions are parsed, never executed.
namespace ptxtune {

enum class T1Parts {
  kSpace,  ///< Enough to count and list configurations, whatever the kernel's language and arguments.
  kAll,
};

/// True for a JSON file with a `ConfigurationSpace`, even one that is malformed further on.
bool is_t1(const std::filesystem::path& path);

/// Throws InputError naming the field. The kernel's file need not exist yet.
spec::Spec read_t1(const std::filesystem::path& path, T1Parts parts = T1Parts::kAll);

}  // namespace ptxtune
