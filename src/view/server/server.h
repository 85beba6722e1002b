#pragma once

#include <memory>
#include <string>

#include "view/viewer.h"

struct event_base;
struct evhttp;
struct evhttp_request;

namespace warpglass::view {

// Serves one viewer on 127.0.0.1. A machine's other users can reach that too, so every path starts
// with a secret; and a request for any host but this one is refused, which stops DNS rebinding.
class Server {
 public:
  // Port 0 is any free one. `first_view` is the state in which the page opens. Throws Error if the
  // port is taken.
  Server(view::Viewer& viewer, uint16_t port, const std::string& first_view);

  [[nodiscard]] uint16_t port() const { return port_; }
  [[nodiscard]] std::string url() const;
  // Leads to url(), once. It is for a browser's command line, which other users can read.
  std::string one_time_url();

  // Until SIGINT or SIGTERM.
  void run();

 private:
  void handle(evhttp_request* request);

  view::Viewer& viewer_;
  std::string prefix_;
  std::string first_page_;
  std::string one_time_path_;
  std::unique_ptr<event_base, void (*)(event_base*)> events_;
  std::unique_ptr<evhttp, void (*)(evhttp*)> http_;
  uint16_t port_ = 0;
};

}  // namespace warpglass::view
