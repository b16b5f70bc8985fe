#pragma once

#include <filesystem>

/// For each case, `NAME.pb` with the graph, and `NAME.N.npz` with its inputs and outputs for a
/// batch of N.
void write_graphs(const std::filesystem::path& folder);
