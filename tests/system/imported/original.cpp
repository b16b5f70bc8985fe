// `export_original FILE` writes the model that the checks then import.

#include <tfdsl/io/save_onnx.hpp>

#include "checks.hpp"

int main(int count, char** words) {
  if (count != 2) return 2;
  tfdsl::io::save_onnx(words[1], checks::original(), checks::ids_of<checks::Original::Ids>(2, 5));
}
