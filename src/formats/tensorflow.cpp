// TensorFlow's formats: protobuf messages, TFRecord and event files, and exported graphs.

#define TFDSL_COMPILING_FORMATS

#include "tfdsl/io/export_graph.hpp"
#include "tfdsl/io/proto/example.hpp"
#include "tfdsl/io/tensorboard.hpp"

// The definitions of their entry points.
#include "tfdsl/io/graph/trace_all.hpp"
#include "tfdsl/io/records/event_log.hpp"

namespace tfdsl::detail {

template AnyTensor read_message(ProtoInput, const io::Limits&);
template ProtoWriter write_message(const AnyTensor&);
template io::Example read_message(ProtoInput, const io::Limits&);
template ProtoWriter write_message(const io::Example&);
template io::SequenceExample read_message(ProtoInput, const io::Limits&);
template ProtoWriter write_message(const io::SequenceExample&);
template io::GraphDef read_message(ProtoInput, const io::Limits&);
template ProtoWriter write_message(const io::GraphDef&);
template io::Summary read_message(ProtoInput, const io::Limits&);
template ProtoWriter write_message(const io::Summary&);

}  // namespace tfdsl::detail
