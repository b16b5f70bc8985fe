#pragma once

#include <algorithm>

#include "tfdsl/compile/scalar_program.hpp"
#include "tfdsl/compile/script.hpp"

namespace tfdsl::detail::plan {

/// Drops each call whose results nothing reads. A write may be of a part, so it keeps those before.
inline void drop_dead_work(Script& script, ScalarProgram& scalars) {
  Table<char> is_needed(script.slots.size());
  auto kept = script.instructions.rbegin();
  for (auto own = kept; own != script.instructions.rend(); ++own) {
    const auto is_used = [&](const Reference& each) {
      return each.is_written && is_needed[each.slot] != 0;
    };
    const bool checks = own->form() == CallForm::check || own->routine->decides;
    const bool stays = ScalarProgram::is_cut(*own)
                           ? scalars.prune(*own, is_needed)
                           : checks || std::ranges::any_of(own->references, is_used);
    if (!stays) continue;
    for (const Reference& each : own->references) is_needed[each.slot] = 1;
    *kept++ = *own;
  }
  script.instructions.erase(script.instructions.begin(), kept.base());
}

}  // namespace tfdsl::detail::plan
