#pragma once

// FarmHash's Fingerprint64 (Pike, 2014), which is fixed for good, so that hashed features can be
// shared with TensorFlow.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace tfdsl::detail {

class Fingerprint {
 public:
  using Word = std::uint64_t;

  static Word of(std::string_view bytes) {
    const Fingerprint text(bytes);
    if (bytes.size() <= 16) return text.up_to_16();
    return bytes.size() <= 64 ? text.up_to_64() : text.in_blocks();
  }

 private:
  static constexpr Word k0 = 0xC3A5'C85C'97CB'3127;
  static constexpr Word k1 = 0xB492'B66F'BE98'F273;
  static constexpr Word k2 = 0x9AE1'6A3B'2F90'404F;

  struct Pair {
    Word low = 0;
    Word high = 0;
  };

  explicit Fingerprint(std::string_view bytes)
      : bytes_(bytes), size_(bytes.size()), factor_(k2 + 2 * size_) {}

  /// Little-endian.
  [[nodiscard]] Word at(std::size_t position, std::size_t count = 8) const {
    Word word = 0;
    while (count-- > 0) word = word << 8U | static_cast<unsigned char>(bytes_[position + count]);
    return word;
  }

  static Word stir(Word x) { return x ^ x >> 47U; }

  static Word combine(Word u, Word v, Word factor) {
    return stir((v ^ stir((u ^ v) * factor)) * factor) * factor;
  }

  [[nodiscard]] Word up_to_16() const {
    if (size_ >= 8) {
      const Word a = at(0) + k2;
      const Word b = at(size_ - 8);
      return combine(std::rotr(b, 37) * factor_ + a, (std::rotr(a, 25) + b) * factor_, factor_);
    }
    if (size_ >= 4) return combine(size_ + (at(0, 4) << 3U), at(size_ - 4, 4), factor_);
    if (size_ == 0) return k2;
    const Word front = at(0, 1) + (at(size_ / 2, 1) << 8U);
    return stir(front * k2 ^ (size_ + (at(size_ - 1, 1) << 2U)) * k0) * k2;
  }

  [[nodiscard]] Word up_to_64() const {
    const auto spread = [](Word a, Word b, Word c, Word d) {
      return std::rotr(a + b, 43) + std::rotr(c, 30) + d;
    };
    const Word a = at(0) * (size_ <= 32 ? k1 : k2);
    const Word c = at(size_ - 8) * factor_;
    const Word y = spread(a, at(8), c, at(size_ - 16) * k2);
    const Word z = combine(y, a + std::rotr(at(8) + k2, 18) + c, factor_);
    if (size_ <= 32) return z;
    const Word e = at(16) * factor_;
    const Word g = (y + at(size_ - 32)) * factor_;
    return combine(spread(e, at(24), g, (z + at(size_ - 24)) * factor_),
                   e + std::rotr(at(24) + a, 18) + g, factor_);
  }

  [[nodiscard]] Pair of_32(std::size_t position, Word a, Word b) const {
    const Word first = a + at(position);
    const Word sum = first + at(position + 8) + at(position + 16);
    const Word last = at(position + 24);
    return {sum + last, std::rotr(b + first + last, 21) + std::rotr(sum, 44) + first};
  }

  [[nodiscard]] Word in_blocks() const {
    constexpr Word seed = 81;
    Word x = seed * k2 + at(0);
    Word y = seed * k1 + 113;
    Word z = stir(y * k2 + 113) * k2;
    Pair v;
    Pair w;
    const auto absorb = [&](std::size_t block, Word factor, Word weight) {
      x = std::rotr(x + y + v.low + at(block + 8), 37) * factor ^ w.high * weight;
      y = std::rotr(y + v.high + at(block + 48), 42) * factor + v.low * weight + at(block + 40);
      z = std::rotr(z + w.low, 33) * factor;
      v = of_32(block, v.high * factor, x + w.low);
      w = of_32(block + 32, z + w.high, y + at(block + 16));
      std::swap(z, x);
    };
    for (std::size_t block = 0; block + 64 < size_; block += 64) absorb(block, k1, 1);
    const Word factor = k1 + ((z & 0xFFU) << 1U);
    w.low += (size_ - 1) % 64;
    v.low += w.low;
    w.low += v.low;
    absorb(size_ - 64, factor, 9);
    return combine(combine(v.low, w.low, factor) + stir(y) * k0 + z,
                   combine(v.high, w.high, factor) + x, factor);
  }

  std::string_view bytes_;
  std::size_t size_;
  Word factor_;
};

}  // namespace tfdsl::detail
