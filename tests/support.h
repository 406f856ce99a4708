#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "base/error.h"
#include "manifest/parse.h"

namespace slurmboot {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// The message of the Error that `action` throws; empty if it throws none.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline std::string errors_in(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& error : diagnostics.errors()) text += error.text() + "\n";
  return text;
}

/// The cluster that a well-formed file describes.
inline Cluster cluster_from(const std::string& yaml) {
  Diagnostics diagnostics;
  Cluster cluster = parse_cluster(yaml, "c.yaml", diagnostics);
  EXPECT_EQ(errors_in(diagnostics), "");
  return cluster;
}

}  // namespace slurmboot
