#pragma once

namespace tfdsl::detail::cpu {

/// While it lives, this thread's arithmetic reads and writes 0 in place of a subnormal number. That
/// is on x86 alone, where they are slow.
class FlushedSubnormals {
 public:
  explicit FlushedSubnormals(bool is_wanted) : is_wanted_(is_wanted) {
    constexpr unsigned flush_to_zero = 0x8000;
    constexpr unsigned denormals_are_zero = 0x40;
    if (!is_wanted_) return;
    before_ = control();
    set_control(before_ | flush_to_zero | denormals_are_zero);
  }
  FlushedSubnormals(const FlushedSubnormals&) = delete;
  FlushedSubnormals& operator=(const FlushedSubnormals&) = delete;
  ~FlushedSubnormals() {
    if (is_wanted_) set_control(before_);
  }

 private:
#ifdef __SSE2__
  static unsigned control() { return __builtin_ia32_stmxcsr(); }
  static void set_control(unsigned bits) { __builtin_ia32_ldmxcsr(bits); }
#else
  static unsigned control() { return 0; }
  static void set_control(unsigned /*bits*/) {}
#endif

  bool is_wanted_;
  unsigned before_ = 0;
};

}  // namespace tfdsl::detail::cpu
