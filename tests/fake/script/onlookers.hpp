#pragma once

/// How the fake NVML and CUPTI, which are libraries of their own, learn what the fake driver runs.
namespace ptxtune::fake {

/// Called after each kernel, with its own time.
using Onlooker = void (*)(const char* kernel, double ns);

/// Does nothing where the process has not loaded the driver.
void look_on(Onlooker onlooker);

}  // namespace ptxtune::fake
