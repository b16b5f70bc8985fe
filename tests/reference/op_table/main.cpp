#include "reference/op_table/row.hpp"

int main() {
  print_arithmetic();
  print_functions();
  print_array_ops();
  print_other_ops();
  print_ops_beyond_the_core();
  print_kernels();
}
