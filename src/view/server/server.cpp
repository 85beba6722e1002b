#include "view/server/server.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netinet/in.h>
#include <sys/random.h>

#include <csignal>

#include "base/error.h"
#include "view/server/api.h"

namespace warpglass::view {
namespace {

constexpr int kForbidden = 403;
constexpr size_t kMaxHeaderBytes = 64 << 10;  // cookies of other programs on localhost come too

std::string secret_path() {
  std::array<uint64_t, 2> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0)
    fail("cannot make a token: {}", system_error_text());
  return fmt::format("/{:016x}{:016x}/", bits[0], bits[1]);
}

// Takes the same time wherever the two differ.
bool starts_with_secret(std::string_view path, std::string_view secret) {
  if (secret.empty() || path.size() < secret.size()) return false;
  int difference = 0;
  for (size_t at = 0; at < secret.size(); ++at) difference |= path[at] ^ secret[at];
  return difference == 0;
}

// Any port will do: ssh may forward another one.
bool is_for_this_host(evhttp_request* request) {
  const char* const host = evhttp_request_get_host(request);
  const std::string_view name = host != nullptr ? host : "";
  return name == "localhost" || name == "127.0.0.1" || name == "[::1]";
}

Query query_of(const evhttp_uri* uri) {
  Query query;
  evkeyvalq pairs{};
  const char* const text = evhttp_uri_get_query(uri);
  if (text == nullptr || evhttp_parse_query_str(text, &pairs) != 0) return query;
  for (const evkeyval* pair = pairs.tqh_first; pair != nullptr; pair = pair->next.tqe_next) {
    query[pair->key] = pair->value;
  }
  evhttp_clear_headers(&pairs);
  return query;
}

void reply(evhttp_request* request, int status, const char* type, ByteView body) {
  evkeyvalq* const headers = evhttp_request_get_output_headers(request);
  evhttp_add_header(headers, "Content-Type", type);
  evhttp_add_header(headers, "Cache-Control", "no-store");
  evhttp_add_header(headers, "Referrer-Policy", "no-referrer");
  evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
  evbuffer_add(evhttp_request_get_output_buffer(request), body.data(), body.size());
  evhttp_send_reply(request, status, nullptr, nullptr);
}

void reply_text(evhttp_request* request, int status, std::string_view text) {
  reply(request, status, "text/plain; charset=utf-8", view_of(text));
}

}  // namespace

Server::Server(view::Viewer& viewer, uint16_t port, const std::string& first_view)
    : viewer_(viewer),
      prefix_(secret_path()),
      first_page_(first_view.empty() ? prefix_ : prefix_ + '#' + first_view),
      events_(event_base_new(), event_base_free),
      http_(events_ ? evhttp_new(events_.get()) : nullptr, evhttp_free) {
  if (!http_) fail("cannot start the server: {}", system_error_text());
  event_set_log_callback([](int /*severity*/, const char* /*message*/) {});
  evhttp_set_allowed_methods(http_.get(), EVHTTP_REQ_GET);
  evhttp_set_max_headers_size(http_.get(), kMaxHeaderBytes);
  evhttp_set_max_body_size(http_.get(), 0);
  evhttp_set_gencb(
      http_.get(),
      [](evhttp_request* request, void* server) { static_cast<Server*>(server)->handle(request); },
      this);

  evhttp_bound_socket* const socket =
      evhttp_bind_socket_with_handle(http_.get(), "127.0.0.1", port);
  if (socket == nullptr) {
    fail("cannot listen on port {}: {}.\n  Without --port, a free one is chosen.", port,
         system_error_text());
  }
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(evhttp_bound_socket_get_fd(socket), reinterpret_cast<sockaddr*>(&address), &size);
  port_ = ntohs(address.sin_port);
}

std::string Server::url() const { return fmt::format("http://127.0.0.1:{}{}", port_, first_page_); }

std::string Server::one_time_url() {
  one_time_path_ = secret_path();
  return fmt::format("http://127.0.0.1:{}{}", port_, one_time_path_);
}

void Server::run() {
  std::signal(SIGPIPE, SIG_IGN);  // a browser may hang up in the middle of an answer
  const auto stop = [](evutil_socket_t /*signal*/, short /*what*/, void* events) {
    event_base_loopbreak(static_cast<event_base*>(events));
  };
  std::vector<std::unique_ptr<event, void (*)(event*)>> signals;
  for (const int signal : {SIGINT, SIGTERM}) {
    signals.emplace_back(evsignal_new(events_.get(), signal, stop, events_.get()), event_free);
    evsignal_add(signals.back().get(), nullptr);
  }
  event_base_dispatch(events_.get());
}

void Server::handle(evhttp_request* request) {
  if (!is_for_this_host(request))
    return reply_text(request, kForbidden, "This server answers only to localhost.");
  const evhttp_uri* const uri = evhttp_request_get_evhttp_uri(request);
  const char* const whole_path = evhttp_uri_get_path(uri);
  const std::string_view path = whole_path != nullptr ? whole_path : "";
  const bool lacks_slash =
      path.size() + 1 == prefix_.size() && starts_with_secret(std::string(path) + '/', prefix_);
  const bool is_one_time = starts_with_secret(path, one_time_path_);
  if (is_one_time) one_time_path_.clear();
  if (lacks_slash || is_one_time) {
    evhttp_add_header(evhttp_request_get_output_headers(request), "Location",
                      (is_one_time ? first_page_ : prefix_).c_str());
    return reply_text(request, HTTP_MOVETEMP, "");
  }
  if (!starts_with_secret(path, prefix_)) {
    return reply_text(request, kForbidden, "Use the whole address that `warpglass view` printed.");
  }
  try {
    const std::optional<Answer> found = answer(viewer_, path.substr(prefix_.size()), query_of(uri));
    if (!found) return reply_text(request, HTTP_NOTFOUND, "There is no such page.");
    reply(request, HTTP_OK, found->type, found->body);
  } catch (const Error& error) {
    reply_text(request, HTTP_BADREQUEST, error.what());
  } catch (const std::exception& error) {
    reply_text(request, HTTP_INTERNAL, error.what());
  }
}

}  // namespace warpglass::view
