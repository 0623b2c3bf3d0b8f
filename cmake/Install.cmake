# `cmake --install`, the packages and the wheel. The tree is relocatable: the planner finds share/ptxtune from its own path.
set(bin bin)
set(lib lib)
set(share share)
if(SKBUILD)  # pip puts these where a prefix has them.
  set(bin ${SKBUILD_SCRIPTS_DIR})
  set(lib ${SKBUILD_DATA_DIR}/lib)
  set(share ${SKBUILD_DATA_DIR}/share)
endif()
install(TARGETS ptxtune ptxtune-runner RUNTIME DESTINATION ${bin})
install(TARGETS ptxtune_recorder LIBRARY DESTINATION ${lib}/ptxtune)
install(DIRECTORY ptx plans schemas DESTINATION ${share}/ptxtune PATTERN __pycache__ EXCLUDE)
install(DIRECTORY examples DESTINATION ${share}/ptxtune USE_SOURCE_PERMISSIONS OPTIONAL PATTERN __pycache__ EXCLUDE)
foreach(script ifds_from_llvm world_views epistemic_program)
  install(PROGRAMS scripts/${script}.py DESTINATION ${share}/ptxtune/scripts OPTIONAL)
endforeach()
install(DIRECTORY docs DESTINATION ${share}/doc/ptxtune)
install(FILES README.md CHANGELOG.md DESTINATION ${share}/doc/ptxtune OPTIONAL)

# The notices of the libraries that are compiled in, as the distribution words them.
install(FILES lib/results/report/page/chartjs-licence.txt DESTINATION ${share}/doc/ptxtune/licences RENAME chart.js)
foreach(package libcli11-dev libfmt-dev libminizip-dev libspdlog-dev libssl-dev libtomlplusplus-dev libxxhash-dev
                nlohmann-json3-dev zlib1g-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${share}/doc/ptxtune/licences RENAME ${package} OPTIONAL)
endforeach()

# The programs write their own completion scripts, which therefore match their flags.
function(ptxtune_install_completions program shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completions/${shell}/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/completions/${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:${program}>\" --completions ${shell} OUTPUT_FILE \"${script}\"
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${share}/${folder})
endfunction()
foreach(program ptxtune ptxtune-runner)
  ptxtune_install_completions(${program} bash bash-completion/completions ${program})
  ptxtune_install_completions(${program} zsh zsh/vendor-completions _${program})
  ptxtune_install_completions(${program} fish fish/vendor_completions.d ${program}.fish)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The ptxtune project")
set(CPACK_PACKAGE_VENDOR "The ptxtune project")
set(CPACK_PACKAGE_DESCRIPTION "Compiles a CUDA kernel's configurations, checks and times each under a watchdog,
and reports the fastest correct one. Planning needs NVRTC 12 or 13; measuring
needs only the NVIDIA driver.")
set(CPACK_PACKAGE_FILE_NAME ptxtune-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
if(NOT CPACK_DEBIAN_PACKAGE_DEPENDS)  # dpkg-shlibdeps knows only this system's glibc.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, python3-numpy")
include(CPack)
