#include "profile/ncu/import.h"

#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "profile/ncu/forms.h"
#include "profile/ncu/other_files.h"

namespace warpglass::profile {
namespace {

constexpr uint64_t kMaxNcuBytes = uint64_t{1} << 31;

// It is not opened by name, since that fails where it is a socket.
bool is_stdin(const std::filesystem::path& path) { return path == "-" || path == "/dev/stdin"; }

Bytes read_to_end(std::FILE* stream) {
  constexpr size_t kPieceBytes = size_t{1} << 16;
  if (stream == nullptr) fail("{}", system_error_text());
  Bytes bytes;
  Bytes piece(kPieceBytes);
  while (const size_t size = std::fread(piece.data(), 1, piece.size(), stream)) {
    if (bytes.size() + size > kMaxNcuBytes) fail("it has more than {} bytes", kMaxNcuBytes);
    append_bytes(bytes, ByteView(piece).first(size));
  }
  if (std::ferror(stream) != 0) fail("{}", system_error_text());
  return bytes;
}

Bytes read_pipe(const std::filesystem::path& path) {
  if (is_stdin(path)) return read_to_end(stdin);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  return read_to_end(pipe.get());
}

}  // namespace

std::optional<NcuImport> read_ncu_output(ByteView bytes) {
  const std::string text = decode_text(bytes);
  NcuLaunches launches;
  const std::array forms{new_csv_form(launches), new_transposed_form(launches),
                         new_text_form(launches)};
  NcuForm* current = nullptr;
  for (CsvCursor cursor(text); !cursor.at_end();) {
    const auto starting =
        std::ranges::find_if(forms, [&](const auto& form) { return form->starts_at(cursor); });
    if (starting != forms.end()) current = starting->get();
    if (starting != forms.end() || current == nullptr || cursor.line().starts_with("==")) {
      cursor.skip_line();
    } else {
      current->read_row(cursor);
    }
  }
  if (current != nullptr) current->end_of_file();

  NcuImport import = launches.finish();
  if (!import.measurements.launches.empty()) {
    if (const std::string errors = ncu_errors_in(text); !errors.empty()) {
      import.notes.push_back(
          fmt::format("Launches may be missing, since Nsight Compute reported {}.", errors));
    }
    return import;
  }
  if (const std::string kind = describe_other_file(text); !kind.empty()) throw Error(kind);
  if (current == nullptr) return std::nullopt;
  if (launches.size() == 0) fail("it has Nsight Compute's header, but no launch with a metric");
  fail(
      "its launches have no metrics, neither under \"Metric Name\" nor by names such as "
      "gpu__time_duration.sum");
}

bool may_be_ncu_output(const std::filesystem::path& path) {
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  return is_stdin(path) || is_regular_file(status) || is_fifo(status);
}

std::optional<NcuImport> import_ncu_output(const std::filesystem::path& path) {
  const bool is_pipe = is_stdin(path) || is_fifo(path);
  const Bytes file = is_pipe ? Bytes() : read_file(path, kMaxNcuBytes);
  try {
    return is_pipe ? read_ncu_output(read_pipe(path)) : read_ncu_output(file);
  } catch (const Error& error) {
    fail("cannot read {}: {}.", path == "-" ? "stdin" : path.string(), error.what());
  }
}

}  // namespace warpglass::profile
