#include "net/fetch/decompressor.hpp"

#include <brotli/decode.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <new>

#include "util/bytes.hpp"
#include "util/handles.hpp"

namespace serene {
namespace {

unsigned char* bytes_of(std::span<char> output) {
  return reinterpret_cast<unsigned char*>(output.data());
}

// Servers mix up the wrappers of gzip and deflate, and some leave out deflate's.
class Zlib final : public Decompressor {
 public:
  explicit Zlib(bool may_be_bare) : may_be_bare_{may_be_bare} {}
  ~Zlib() override { inflateEnd(&stream_); }

  Step step(std::string_view& input, std::span<char> output) override {
    if (stream_.state == nullptr) start(input.at(0));
    stream_.next_in = unsigned_data(input);
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = bytes_of(output);
    stream_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc{};
    input.remove_prefix(input.size() - stream_.avail_in);
    const auto written = output.size() - stream_.avail_out;
    if (status == Z_STREAM_END) return {State::ended, written};
    return {status == Z_OK || status == Z_BUF_ERROR ? State::going : State::corrupt, written};
  }

 private:
  void start(char first) {
    constexpr int either_wrapper = MAX_WBITS + 32;
    const bool wrapped = !may_be_bare_ || first == '\x1F' || (first & 0x0F) == Z_DEFLATED;
    if (inflateInit2(&stream_, wrapped ? either_wrapper : -MAX_WBITS) != Z_OK)
      throw std::bad_alloc{};
  }

  bool may_be_bare_;
  z_stream stream_{};
};

class Brotli final : public Decompressor {
 public:
  Step step(std::string_view& input, std::span<char> output) override {
    if (!state_) throw std::bad_alloc{};
    const auto* next_in = unsigned_data(input);
    auto* next_out = bytes_of(output);
    auto unread = input.size();
    auto room = output.size();
    const auto result =
        BrotliDecoderDecompressStream(state_.get(), &unread, &next_in, &room, &next_out, nullptr);
    input.remove_prefix(input.size() - unread);
    const auto written = output.size() - room;
    if (result == BROTLI_DECODER_RESULT_SUCCESS) return {State::ended, written};
    return {result == BROTLI_DECODER_RESULT_ERROR ? State::corrupt : State::going, written};
  }

 private:
  Owned<BrotliDecoderState, BrotliDecoderDestroyInstance> state_{
      BrotliDecoderCreateInstance(nullptr, nullptr, nullptr)};
};

// A stream is any number of frames, and ends where no other follows.
class Zstd final : public Decompressor {
 public:
  Step step(std::string_view& input, std::span<char> output) override {
    if (!stream_) throw std::bad_alloc{};
    ZSTD_inBuffer in{input.data(), input.size()};
    ZSTD_outBuffer out{output.data(), output.size()};
    const auto wanted = ZSTD_decompressStream(stream_.get(), &out, &in);
    input.remove_prefix(in.pos);
    if (ZSTD_isError(wanted) != 0) {
      const bool is_padding = whole_ && ZSTD_getErrorCode(wanted) == ZSTD_error_prefix_unknown;
      return {is_padding ? State::ended : State::corrupt};
    }
    whole_ = wanted == 0 || (whole_ && out.pos == 0);
    return {whole_ ? State::whole : State::going, out.pos};
  }

 private:
  Owned<ZSTD_DStream, ZSTD_freeDStream> stream_{ZSTD_createDStream()};
  bool whole_ = false;  // a frame has ended, and no other has given anything
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::of(std::string_view coding) {
  if (coding == "gzip" || coding == "x-gzip" || coding == "deflate")
    return std::make_unique<Zlib>(coding == "deflate");
  if (coding == "br") return std::make_unique<Brotli>();
  if (coding == "zstd") return std::make_unique<Zstd>();
  return nullptr;
}

}  // namespace serene
