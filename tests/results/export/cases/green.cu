extern "C" __global__ void count(int* y) { *y = gridDim.x; }
