# The required libraries at the versions that are tested, and how to fetch one.
#
#   cmake -P cmake/Pins.cmake   fetches all of them into third_party/, for a build without a network
set(pin_fmt https://github.com/fmtlib/fmt.git a33701196adfad74917046096bf5a2aa0ab0bb50)  # 9.1.0
set(pin_spdlog https://github.com/gabime/spdlog.git 76fb40d95455f249bd70824ecfcae7a8f0930fa3)  # 1.10.0
set(pin_json https://github.com/nlohmann/json.git bc889afb4c5bf1c0d8ee29ef35eaaf4c8bef8a5d)  # 3.11.2
set(pin_CLI11 https://github.com/CLIUtils/CLI11.git 70f8072f9dd2292fd0b9f9e5f58e279f60483ed3)  # 2.1.2
set(pin_rapidjson https://github.com/Tencent/rapidjson.git 24b5e7a8b27f42fa16b96fc70aade9106cf7102f)  # after 1.1.0
set(pin_boost_math https://github.com/boostorg/math.git e0fcd19f7227d81391770ea46015acc3c80af810)  # 1.90.0
set(pin_libcsv https://github.com/rgamble/libcsv.git b1d5212831842ee5869d99bc208a21837e4037d5)  # after 3.0.3
set(pin_libarchive https://github.com/libarchive/libarchive.git 27cbc7827172698143e440801fc0ba39ccb4f1f5)  # 3.8.9
set(pin_zlib https://github.com/madler/zlib.git 51b7f2abdade71cd9bb0e7a373ef2610ec6f9daf)  # 1.3.1

# Only for -DCOLLSCOPE_GLOO=ON. From May 2023 on, Gloo keeps listening after its ranks have joined.
set(pin_gloo https://github.com/pytorch/gloo.git 583545a1da8ac880919fc6511284d6a29be782d5)

# FetchContent can fetch a commit only with its whole history, which for json is hundreds of MiB.
function(fetch_pinned name directory)
  if(EXISTS ${directory})
    return()
  endif()
  list(GET pin_${name} 0 url)
  list(GET pin_${name} 1 commit)
  message(STATUS "Fetching ${url}")
  set(partial ${directory}.partial)
  file(REMOVE_RECURSE ${partial})
  file(MAKE_DIRECTORY ${partial})
  foreach(step "init" "fetch;--depth=1;${url};${commit}" "checkout;${commit}")
    execute_process(COMMAND git ${step} WORKING_DIRECTORY ${partial} TIMEOUT 300
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE cause)
    if(failed)
      file(REMOVE_RECURSE ${partial})
      message(FATAL_ERROR
        "Cannot fetch ${name} with git from ${url} (${failed}): ${cause}"
        "Install it, or run `cmake -P cmake/Pins.cmake` where there is a network and copy "
        "third_party/ here. See docs/install.md.")
    endif()
  endforeach()
  file(REMOVE_RECURSE ${partial}/.git)
  file(RENAME ${partial} ${directory})
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  foreach(name fmt spdlog json CLI11 rapidjson boost_math libcsv libarchive zlib gloo)
    fetch_pinned(${name} ${CMAKE_CURRENT_LIST_DIR}/../third_party/${name})
  endforeach()
endif()
