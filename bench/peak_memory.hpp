#pragma once

#include <fstream>
#include <string>

/// Not from `getrusage`, whose peak starts from that of the parent process.
inline std::string peak_kibibytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  return word;
}
