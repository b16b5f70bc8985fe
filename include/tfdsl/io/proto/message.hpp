#pragma once

#include <concepts>
#include <filesystem>
#include <string>
#include <string_view>

#include "tfdsl/io/proto/wire.hpp"
#include "tfdsl/io/source.hpp"

#ifdef TFDSL_PRECOMPILED_FORMATS
namespace tfdsl::detail {
std::string read_file(const SourceFile& file, const io::Limits& limits);
void write_file(const char* op, const std::filesystem::path& path, std::string_view bytes);
}  // namespace tfdsl::detail
#else
#include "tfdsl/io/streams/whole_file.hpp"
#endif

namespace tfdsl {
namespace detail {

template <class X>
X read_message(ProtoInput input, const io::Limits& limits) {
  input.fill_limit = limits.max_fill_bytes;
  return ProtoReader::run(input, Proto<X>::read);
}

template <class X>
ProtoWriter write_message(const X& message) {
  ProtoWriter writer;
  Proto<X>::write(writer, message);
  return writer;
}

}  // namespace detail

namespace io {

/// `Example`, `SequenceExample` or one of their parts; `AttrValue`, `NameAttrList`, `NodeDef`,
/// `GraphDef` or `Summary`; a tensor or an `AnyTensor`, as a TensorProto; or a `PartialShape`, as a
/// TensorShapeProto.
template <class X>
concept ProtoMessage = detail::is_proto_message<X>;

/// The bytes of the message, which TensorFlow parses.
template <ProtoMessage X>
std::string to_proto(const X& message) {
  return detail::write_message(message).bytes;
}

/// From a string or a `Record`. Unknown fields are passed over. Throws `FormatError`.
template <ProtoMessage X, std::convertible_to<std::string_view> Message>
X from_proto(const Message& bytes, const Limits& limits = {}) {
  return detail::read_message<X>(detail::ProtoInput::of("from_proto", bytes), limits);
}

/// Replaces the file whole, or throws and leaves it as it was.
template <ProtoMessage X>
void save_proto(const std::filesystem::path& path, const X& message) {
  const detail::ProtoWriter writer = detail::write_message(message);
  if (writer.depth > max_nesting) {
    detail::fail<ValueError>(
        "save_proto: the message would not load: it is nested past the limit of {}", max_nesting);
  }
  detail::write_file("save_proto", path, writer.bytes);
}

/// From a file that holds one message.
template <ProtoMessage X>
X load_proto(const Source& source, const Limits& limits = {}) {
  const detail::SourceFile file("load_proto", source);
  const std::string bytes = detail::read_file(file, limits);
  return detail::read_message<X>({file.op(), bytes, &file.name()}, limits);
}

}  // namespace io
}  // namespace tfdsl
