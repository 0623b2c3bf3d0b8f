#pragma once

#include <map>
#include <string>

/// For a process that compiles one kernel after another. Each compilation frees nearly all that it allocates, and
/// chases pointers through it.
namespace ptxtune {

/// Saves faulting the memory in again.
void keep_freed_memory();

/// Adds what makes a new process ask for huge pages for its heap. A user's own setting wins.
std::map<std::string, std::string> with_huge_pages(std::map<std::string, std::string> environment);

}  // namespace ptxtune
