#include <tfdsl/layers.hpp>

#include "runner.hpp"

namespace conformance {
namespace {

void add_resolution_ops() {
  using X = F64<4>;
  constexpr static Window ceiled{.stride = 2, .padding = 1, .ceil_mode = true};
  add<X>("resize_nearest", "", OP(resize_nearest<4, 9>));
  add<X>("resize_nearest_exact", "", OP(resize_nearest<3, 9, Alignment::edges>));
  add<X>("upsample", "", nn::Upsample<PerAxis{2, 1}>{});
  add<X>("adaptive_avg_pool", "", nn::AdaptiveAvgPool<PerAxis{3, 5}>{});
  add<X>("adaptive_max_pool", "", nn::AdaptiveMaxPool<PerAxis{3, 5}>{});
  add<X>("ceiled_max_pool", "", nn::MaxPool<3, ceiled>{});
  add<X>("ceiled_avg_pool", "", nn::AvgPool<3, ceiled>{});
  add<X>("dilated_max_pool", "",
         nn::MaxPool<2, Window{.stride = 1, .padding = 1, .dilation = 2}>{});
  add<X>("instance_norm", "", OP(instance_norm));
  add<X, F64<1>, F64<1>>("instance_norm", "", OP(instance_norm));
  add<X>("pixel_shuffle", "", nn::PixelShuffle<2>{});
  add<X>("pixel_unshuffle", "", OP(pixel_unshuffle<2>));
  for (std::size_t i = 0; i < 12; ++i) {
    const GridOptions options{i >= 6, static_cast<Outside>(i % 3), i % 2 == 1};
    add<X, X>(
        "grid_sample",
        fmt::format(R"("mode":"{}","padding_mode":"{}","align_corners":{})",
                    options.nearest ? "nearest" : "bilinear",
                    std::array{"zeros", "border", "reflection"}[i % 3], options.align_corners),
        [=](auto images, auto grid) { return grid_sample(images, grid, options); });
  }
}

/// An LSTM's cells start at twice `hidden`.
template <class Layer, bool IsLstm>
void add_recurrent(int layers) {
  const auto run = [](auto weights, auto x, auto hidden, auto... lengths) {
    const Layer layer = unravel(weights, Layer());
    if constexpr (IsLstm) {
      const auto [y, last] = layer(x, lengths..., nn::LstmState<F64<3>>{hidden, hidden * 2});
      return std::tuple(y, last.hidden, last.cell);
    } else {
      const auto [y, last] = layer(x, lengths..., nn::GruState<F64<3>>{hidden});
      return std::tuple(y, last.hidden);
    }
  };
  const std::string text = fmt::format(R"("layers":{})", layers);
  add<F64<1>, F64<3>, F64<3>>(IsLstm ? "LSTM" : "GRU", text, run);
  add<F64<1>, F64<3>, F64<3>, I64<1>>(IsLstm ? "LSTM" : "GRU", text, run);
}

template <class... Options>
void add_decoder() {
  add<F64<1>, F64<3>, F64<3>, Bool<2>>(
      "decoder", fmt::format(R"("norm_first":{})", sizeof...(Options) == 0),
      [](auto weights, auto x, auto memory, auto counts) {
        const auto block =
            unravel(weights, nn::DecoderBlock<double, 4, 2, 5, Options..., Device>());
        return block(x, memory, counts, Mode::evaluation);
      });
}

/// The terms of a loss, their sum and their mean. The arguments after the inputs follow its name.
#define EVERY_WAY(loss, ...)                                                  \
  [](auto... x) {                                                             \
    return std::tuple(loss<Reduction::none>(x... __VA_OPT__(, ) __VA_ARGS__), \
                      loss<Reduction::sum>(x... __VA_OPT__(, ) __VA_ARGS__),  \
                      loss(x... __VA_OPT__(, ) __VA_ARGS__));                 \
  }

void add_losses() {
  using X = F64<2>;
  add<X, X>("l1_loss", "", EVERY_WAY(l1_loss));
  add<X, X>("huber_loss", "", EVERY_WAY(huber_loss, 1.5));
  add<X, X, X>("gaussian_nll_loss", "", EVERY_WAY(gaussian_nll_loss, 0.2));
  add<X, X, F64<1>>("binary_cross_entropy", "", EVERY_WAY(binary_cross_entropy));
  add<X, X, X, F64<1>>("binary_cross_entropy_with_logits", "",
                       EVERY_WAY(binary_cross_entropy_with_logits));
  add<X, X>("kl_divergence", "", EVERY_WAY(kl_divergence));
  add<X, X>("cosine_similarity", "", OP(cosine_similarity));
  add<X, X, F64<1>>("cosine_embedding_loss", "", EVERY_WAY(cosine_embedding_loss, -0.3));
  for (const CtcOptions options : {CtcOptions{}, {.blank = 3, .zero_infinity = true}}) {
    const auto ctc = [=](auto logits, auto... rest) {
      return EVERY_WAY(ctc_loss)(log_softmax(logits), rest..., options);
    };
    const std::string text = fmt::format(R"("blank":{})", options.blank);
    add<F32<3>, I64<2>, I64<1>, I64<1>>("ctc_loss", text, ctc);
    add<F64<3>, I64<2>, I64<1>, I64<1>>("ctc_loss", text, ctc);
  }
}

}  // namespace

void add_layers() {
  add_resolution_ops();
  add_recurrent<nn::StackedLstm<double, 2, 3, 1, Device>, true>(1);
  add_recurrent<nn::StackedLstm<double, 2, 3, 2, nn::Bidirectional, Device>, true>(2);
  add_recurrent<nn::StackedGru<double, 2, 3, 1, Device>, false>(1);
  add_recurrent<nn::StackedGru<double, 2, 3, 2, nn::Bidirectional, Device>, false>(2);
  add_decoder<>();
  add_decoder<nn::PostNorm>();
  add_losses();
}

}  // namespace conformance
