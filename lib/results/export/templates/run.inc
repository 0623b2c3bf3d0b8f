%% run has three parts: working out every number, setting the state that a run starts from, and launching.
inline void measure_${kernel}(Call& call, [[maybe_unused]] const long long* at, [[maybe_unused]] std::size_t* bytes) {
  [[maybe_unused]] int* const bad = &call.faults;
${sizes}}

inline void run_${kernel}(Call& call, [[maybe_unused]] const long long* at, [[maybe_unused]] const CUdeviceptr* buffers) {
  [[maybe_unused]] int* const bad = &call.faults;
${measuring}${working}${setting}${launching}}

%% buffer_size
  bytes[${buffer}] = ${bytes};
%% measuring
  std::size_t bytes[${buffer_count}] = {};
  measure_${kernel}(call, at, bytes);
%% takes_part
  const bool takes_part_${launch} = ${holds};
%% if_taking_part
  if (takes_part_${launch}) {
${statements}  }
%% shape
  Shape shape_${launch}{};
%% shape_field
  shape_${launch}.${field} = ${value};
%% fill_sms
  call.fill_sms(${function}, shape_${launch});
%% fit_clusters
  call.fit_clusters(${function}, shape_${launch});
%% check_shape
  call.check(${function}, shape_${launch});
%% arguments
  void* arguments_${launch}[] = {${values}nullptr};
%% launch
  call.launch(${function}, shape_${launch}, arguments_${launch});
%% fill
  call.fill(buffers[${buffer}], ${byte}, bytes[${buffer}]);
%% fill_elements
  call.fill_elements(buffers[${buffer}], ${bits}, ${width}, bytes[${buffer}]);
%% check_contents
  if (bytes[${buffer}] < sizeof ${value}) *bad = 1;
%% set_contents
  call.write(buffers[${buffer}], ${value}, sizeof ${value});
  call.fill(buffers[${buffer}] + sizeof ${value}, 0, bytes[${buffer}] - sizeof ${value});
%% set_variable
  call.write(call.context.variables[${variable}].address, ${value}, sizeof ${value});
%% source of a variable that gets a buffer's contents
  std::size_t skipped_${variable} = 0;
%% check_source
  skipped_${variable} = ${offset};
  *bad |= skipped_${variable} > bytes[${buffer}] || bytes[${buffer}] - skipped_${variable} > call.context.variables[${variable}].bytes;
%% copy_source
  call.copy(call.context.variables[${variable}].address, buffers[${buffer}] + skipped_${variable}, bytes[${buffer}] - skipped_${variable});
%% value
  alignas(8) unsigned char ${value}[${bytes}] = {};
%% put_number
  put(${target}, ${number}, ${bytes});
%% put_address
  put(${target}, ${address});
%% put_tensor_map
  put_tensor_map(call, ${target}, {${address}, CU_TENSOR_MAP_DATA_TYPE_${type}, ${rank}, {${shape}}, {${strides}}, {${box}},
      ${interleave}, ${swizzle}, ${l2_promotion}, CU_TENSOR_MAP_FLOAT_OOB_FILL_${fill}, ${element_bytes}});
%% put_texture
  put_texture(call, ${target}, {${address}, ${width}, ${height}, ${row_bytes}, ${channels}, CU_AD_FORMAT_${format},
      {CU_TR_ADDRESS_MODE_${x_addressing}, CU_TR_ADDRESS_MODE_${y_addressing}}, CU_TR_FILTER_MODE_${filter},
      (${normalized} ? CU_TRSF_NORMALIZED_COORDINATES : 0) | (${as_integer} ? CU_TRSF_READ_AS_INTEGER : 0)});
