// What the tests' programs do with the driver. Each is one file, which is compiled twice: to k.ptx, and for the host.
#pragma once
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <initializer_list>

static CUmodule module;

static void must(CUresult result) {
  if (result != CUDA_SUCCESS) exit(printf("CUDA error %d\n", result) > 0 ? 3 : 4);
}

static void start() {
  static char ptx[1 << 16];
  FILE* file = fopen("k.ptx", "r");
  if (file == nullptr || fread(ptx, 1, sizeof ptx - 1, file) == 0) exit(5);
  CUcontext context;
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&context, 0));
  must(cuCtxSetCurrent(context));
  must(cuModuleLoadData(&module, ptx));
}

static CUdeviceptr allocate(size_t bytes) {
  CUdeviceptr address;
  must(cuMemAlloc(&address, bytes));
  return address;
}

static void upload(CUdeviceptr target, const void* source, size_t bytes) {
  must(cuMemcpyHtoDAsync(target, source, bytes, nullptr));
  must(cuStreamSynchronize(nullptr));
}

template <typename T>
static CUdeviceptr uploaded(const T& data) {
  const CUdeviceptr address = allocate(sizeof data);
  upload(address, &data, sizeof data);
  return address;
}

template <typename T>
static void set_variable(const char* name, const T& data) {
  CUdeviceptr address;
  must(cuModuleGetGlobal(&address, nullptr, module, name));
  upload(address, &data, sizeof data);
}

template <typename T>
static void download(T& data, CUdeviceptr source) {
  must(cuMemcpyDtoHAsync(&data, source, sizeof data, nullptr));
  must(cuStreamSynchronize(nullptr));
}

template <typename... Arguments>
static void launch(const char* name, unsigned grid, unsigned block, Arguments... arguments) {
  CUfunction function;
  must(cuModuleGetFunction(&function, module, name));
  void* addresses[] = {&arguments...};
  must(cuLaunchKernel(function, grid, 1, 1, block, 1, 1, 0, nullptr, addresses, nullptr));
}
