# Third-party libraries. The deps:: targets are those found differently in the two link modes.
if(PORTABLE)
  set(Boost_USE_STATIC_LIBS ON)
  set(OPENSSL_USE_STATIC_LIBS ON)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  add_link_options(-static-pie)
  # A libstdc++ that was built for a glibc before 2.34 refers to these weakly, and a static link
  # would leave them null.
  foreach(name cond_broadcast cond_destroy cond_signal cond_wait create detach getspecific join
          key_create key_delete mutex_lock mutex_unlock once rwlock_rdlock rwlock_unlock
          rwlock_wrlock setspecific)
    add_link_options(LINKER:--require-defined=pthread_${name})
  endforeach()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    # Half a megabyte less to download and to read at each start.
    add_link_options(-Wl,-z,pack-relative-relocs)
  endif()
  add_compile_definitions(SLURMBOOT_PORTABLE)
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED COMPONENTS filesystem)
find_package(OpenSSL 3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_library(YAML_LIBRARY yaml-cpp REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

foreach(name yaml zstd spdlog curl)
  add_library(deps::${name} INTERFACE IMPORTED)
endforeach()
target_link_libraries(deps::yaml INTERFACE ${YAML_LIBRARY})
target_link_libraries(deps::zstd INTERFACE ${ZSTD_LIBRARY})

if(PORTABLE)
  # Debian has no static spdlog or fmt; base/log.cc compiles both from their headers.
  target_compile_definitions(deps::spdlog INTERFACE SPDLOG_FMT_EXTERNAL)

  # Debian's libcurl.a needs libraries that come only as shared objects.
  set(curl ${PROJECT_BINARY_DIR}/curl)
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/build-curl.sh ${curl}
                          -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE} COMMAND_ERROR_IS_FATAL ANY)
  target_include_directories(deps::curl INTERFACE ${curl}/include)
  target_link_libraries(deps::curl INTERFACE ${curl}/lib/libcurl.a OpenSSL::SSL)
else()
  find_package(spdlog REQUIRED)
  find_package(CURL REQUIRED)
  target_link_libraries(deps::spdlog INTERFACE spdlog::spdlog)
  target_link_libraries(deps::curl INTERFACE CURL::libcurl OpenSSL::SSL)
endif()
